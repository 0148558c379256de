/* A search over many shards: which ones, their views, and the merge of what they found. */
#pragma once
#include "node/indices.h"
#include "search/response.h"

/* One shard at one moment. */
typedef struct ShardSnapshot {
    const IndexMeta *meta;
    int number;
    const View *view;     /* NULL if the shard has failed, */
    const Error *failure; /* and then why. */
    SearchStats *stats;   /* NULL once the snapshot outlives its hold on the index. */
} ShardSnapshot;

/* By shard number and then by index name, which is the order in which hits break ties. */
typedef VEC(ShardSnapshot) Snapshot;

/* Takes the current views of the shards that `routing` selects (all, if it is empty). They are held
 * by `arena`, and need no open index. */
Snapshot snapshot_take(IndexList indices, StrList routing, Arena *arena);

/* Ranks and aggregates. A shard's failure is part of the outcome, not a failure of this call. */
bool node_search(const Snapshot *snapshot, const SearchScope *scope, int64_t now_millis, Task *task,
                 Arena *arena, SearchOutcome *outcome, Error *err);
