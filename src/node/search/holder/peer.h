/* The shards that another node of the cluster reads: one call for each step. */
#pragma once
#include "node/search/holder/messages.h"

/* Whatever the peer still keeps for this search alone is let go when `arena` is freed. */
Holder *peer_holder_create(Node *node, Snapshot shards, const SearchOrder *order, HolderTerms terms,
                           Task *task, Arena *arena);
