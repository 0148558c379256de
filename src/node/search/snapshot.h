/* The shards that a search reads, each at one moment. */
#pragma once
#include "node/indices.h"
#include "search/request.h"

/* Where a search runs. */
typedef struct SearchTarget {
    StrList indices;
    IndicesOptions options;
    StrList routing;
    Str preference;
    bool allow_partial;
    bool shares_statistics; /* `dfs_query_then_fetch` */
} SearchTarget;

typedef struct ShardSnapshot {
    const IndexMeta *meta;
    int number;
    int rank, peers;      /* Its place among the chosen shards of its index, and their number. */
    const Query *filter;  /* Of the aliases by which it was named; NULL for none. */
    const View *view;     /* NULL if the shard has failed, */
    const Error *failure; /* and then why. */
    SearchStats *stats;   /* NULL once the snapshot outlives its hold on the index. */
} ShardSnapshot;

/* By shard number and then by index name, which is the order in which hits break ties. */
typedef VEC(ShardSnapshot) Snapshot;

/* Takes the current views of the target's shards, held by `arena`. If nothing but the matches of
 * one query matters, `query` is that, and shards that its routing field rules out are left out. */
bool snapshot_take(Node *node, const SearchTarget *target, const Json *query, Task *task,
                   Arena *arena, Snapshot *snapshot, Error *err);
/* The same, but without keeping the indices open. */
bool snapshot_take_lasting(Node *node, const SearchTarget *target, const Json *query, Task *task,
                           Arena *arena, Snapshot *snapshot, Error *err);

ShardContext snapshot_context(const ShardSnapshot *shard, uint32_t position, int64_t now_millis,
                              Task *task, Arena *arena);
/* Whether the statistics of a shard that has a view leave room for a match of `filter`. */
bool snapshot_may_match(const ShardSnapshot *shard, const Query *filter, Task *task, bool *may,
                        Error *err);
