/* A search over many shards, wherever they are, and the merge of what they found. */
#pragma once
#include "node/search/federation/search.h"

/* Ranks and aggregates, and readies the hits. When a copy fails, the search starts again without
 * it. A shard that no copy answers for is part of the outcome, not a failure of this call. */
bool node_search(Node *node, const Snapshot *snapshot, const SearchOrder *order, Task *task,
                 Arena *arena, SearchOutcome *outcome, Error *err);
/* The next hit of an outcome whose order asked for no JSON. Valid until the next call. */
bool search_read_hit(const SearchOutcome *outcome, StoredHit *stored, Error *err);

/* Refuses what a search that is no scroll cannot ask of this target. */
bool search_target_check(const SearchTarget *target, const SearchRequest *request, Error *err);

/* A search that is no scroll: on its point in time, or else on the target as it is now. */
typedef struct SearchRun {
    Node *node;
    SearchTarget target;
    const SearchRequest *request;
    Task *task;
    Arena *arena;
    FederatedSearch *federated;
} SearchRun;

/* Only sends it to other clusters, so that several searches can be under way on one thread. */
bool search_run_begin(SearchRun *run, Error *err);
bool search_run_end(SearchRun *run, SearchOutcome *outcome, Error *err);
/* Both at once. The outcome is held by `arena`. */
bool node_search_target(Node *node, const SearchTarget *target, const SearchRequest *request,
                        Task *task, Arena *arena, SearchOutcome *outcome, Error *err);
