/* What a search needs from outside its shards, settled once before it goes to them. */
#pragma once
#include "node/search/snapshot.h"
#include "search/shard_search.h"

/* Fetches the request's look-ups, resolves its `indices_boost` and, if the target asks for that,
 * sums the shards' term statistics. `arena` must live as long as `scope` and the request. */
bool search_prepare(Node *node, const SearchTarget *target, const Snapshot *snapshot,
                    int64_t now_millis, Task *task, Arena *arena, SearchScope *scope, Error *err);
