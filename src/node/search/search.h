/* A search over many shards, and the merge of what they found. */
#pragma once
#include "node/search/snapshot.h"
#include "search/response.h"

/* Ranks and aggregates. A shard's failure is part of the outcome, not a failure of this call. */
bool node_search(const Snapshot *snapshot, const SearchScope *scope, int64_t now_millis, Task *task,
                 Arena *arena, SearchOutcome *outcome, Error *err);
/* Refuses what a search that is no scroll cannot ask of this target. */
bool search_target_check(const SearchTarget *target, const SearchRequest *request, Error *err);
/* The whole of a search that is no scroll: on its point in time, or else on the target as it is
 * now. The outcome is held by `arena`. */
bool node_search_target(Node *node, const SearchTarget *target, const SearchRequest *request,
                        Task *task, Arena *arena, SearchOutcome *outcome, Error *err);
/* Narrows the snapshot's views to one slice. `snapshot` becomes a copy in `arena`. */
bool snapshot_slice(Snapshot *snapshot, const SearchRequest *request, Task *task, Arena *arena,
                    Error *err);
/* The same for any slicing: see slicing_apply. */
bool snapshot_cut(Snapshot *snapshot, const Slicing *slicing, bool shares_views, Task *task,
                  Arena *arena, Error *err);
