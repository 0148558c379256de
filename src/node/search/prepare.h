/* What a search needs from outside its shards, settled once before it goes to them. */
#pragma once
#include "node/search/holder/holder.h"

/* For an order that has its request: fixes `now`, fetches the look-ups and resolves
 * `indices_boost`. `arena` must live as long as the order and the request. */
bool search_prepare(Node *node, const SearchTarget *target, const Snapshot *snapshot, Task *task,
                    Arena *arena, SearchOrder *order, Error *err);
