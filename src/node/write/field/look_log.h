/* The ids that writers have lately announced on this node, each with the shard that it is going to.
 * A write names the mark of the log at which its writer first looked here, and is void if its id
 * has since been announced for another shard. Safe from any thread. */
#pragma once
#include "base/arena.h"

/* An id in one index, for this log and for claims. It means nothing on another node. */
uint64_t id_key_seed(Str index_uuid);
int64_t id_key(uint64_t seed, Str id);

/* Never 0. */
uint64_t look_log_mark(void);
void look_log_add(const int64_t *keys, const int *shards, size_t count);

/* Starts zeroed. */
typedef struct RecentLooks {
    uint64_t mark;
    bool forgotten; /* The log no longer reaches back to the mark, which voids every write. */
    int64_t *entries;
    size_t len;
} RecentLooks;

/* Those since `mark`, unless `looks` has them already. */
void look_log_read(uint64_t mark, Arena *arena, RecentLooks *looks);
bool looks_contest(const RecentLooks *looks, int64_t key, int shard);
