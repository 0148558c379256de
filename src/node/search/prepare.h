/* What a search needs from outside its shards, settled once before it goes to them. */
#pragma once
#include "node/search/holder/holder.h"

/* For an order that has its request: fixes `now` and the limits, and fetches the look-ups. Those
 * that name no index are for the indices of `snapshot`. `arena` must live as long as the order and
 * the request. */
bool search_settle(Node *node, const SearchTarget *target, const Snapshot *snapshot, Task *task,
                   Arena *arena, SearchOrder *order, Error *err);
/* The same, and resolves `indices_boost`: all that a search of this cluster alone needs. */
bool search_prepare(Node *node, const SearchTarget *target, const Snapshot *snapshot, Task *task,
                    Arena *arena, SearchOrder *order, Error *err);

/* The entries of `indices_boost` that are for one cluster, without its alias, which is empty for
 * this one. */
bool boosts_for_cluster(Node *node, const SearchRequest *request, Str alias, bool takes_unaliased,
                        Arena *arena, IndexBoosts *boosts, Error *err);
/* Fills the scope's `index_boosts`, which point into `boosts`. */
bool boosts_resolve(Node *node, IndexBoosts boosts, IndicesOptions options, Task *task,
                    Arena *arena, SearchScope *scope, Error *err);
