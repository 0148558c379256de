/* A search across clusters. Each cluster, this one included, is one holder with one open call. It
 * resolves its own names, fans out to its nodes, and answers with one partial that is not pruned.
 *
 *   search                        round trips
 *   ccs_minimize_roundtrips=true  1   its best from + size hits follow the partial
 *   false                         2   it is then told its winners; 1 if it has no hits
 *   unset                         1   if it has sent its winners by then (link_cost.h); else 2
 *   scroll, each page             1   whatever the parameter says
 *   point in time                 1   to open, 1 to close, and searches as above
 *   dfs_query_then_fetch          2   statistics, then as for `true`; 1 for a lone remote
 *   collapse with inner_hits      2   the groups, then their best hits; 3 with dfs
 *   a look-up of `alias:index`    1   more, first. Its failure always fails the search.
 *
 * Ties go by shard number, index name without the alias, and then alias, this cluster first.
 * Templates, look-ups with no alias, `now` (in index names too) and `search.max_buckets` are this
 * cluster's. Stored scripts that run on shards are the remote's. An `indices_boost` with no alias
 * is for this cluster or, if that is not searched, for every remote.
 *
 * A skippable remote that fails before the reply's first byte is left out and named in
 * `_clusters`, which `_count` and opening a point in time show too. After that byte its failure
 * aborts the reply. A scroll can leave a cluster out only from its start: a later page fails, and
 * may be asked for again. Clearing `_all` scrolls leaves those of remotes to expire. */
#pragma once
#include "node/search/federation/parties.h"
#include "search/response.h"

typedef struct FederatedSearch FederatedSearch;

/* Sends the calls, and waits for no reply. The order has been through search_settle. */
FederatedSearch *federated_search_begin(Federation *federation, const SearchOrder *order,
                                        Task *task, Arena *arena, Error *err);
/* As node_search. */
bool federated_search_end(FederatedSearch *search, SearchOutcome *outcome, Error *err);
