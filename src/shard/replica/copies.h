/* A shard as one of several copies. The primary's log is shipped in order, so each copy's log is a
 * prefix of one history. A run of operations is a wire string for each (shard/operation.h). */
#pragma once
#include "shard/history.h"
#include "shard/shard.h"

/* The last operation, and the terms of all. `history` may be NULL. */
int64_t shard_position(Shard *shard, History *history);
/* The last operation that the manifest holds. */
int64_t shard_flushed_position(Shard *shard);

/* From now on its own writes have this term, which is above any that it has. */
void shard_lead(Shard *shard, int64_t term);
/* Logs and applies a run that begins after its last operation, using every core. After a failure it
 * has some first part of the run. One thread at a time, and not beside shard_write. */
bool shard_follow(Shard *shard, const Mapping *mapping, Str run, Error *err);

/* What the other copies have. */
typedef struct Checkpoints {
    /* Every copy in sync has this operation. No manifest goes past it, so the rest can be undone.
     */
    int64_t global;
    /* The log is kept from `needed` on, and within a size from `wanted` on. */
    int64_t needed, wanted;
} Checkpoints;

#define CHECKPOINTS_ALONE ((Checkpoints){INT64_MAX, INT64_MAX, INT64_MAX})

Checkpoints shard_checkpoints(Shard *shard);
void shard_set_checkpoints(Shard *shard, Checkpoints checkpoints);
