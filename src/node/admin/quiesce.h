/* Makes a block, or the closing of an index, take hold on every node. */
#pragma once
#include "cluster/state.h"
#include "node/transport/transport.h"

/* Leaves each index that refuses writes with none under way, and a closed one with no log or
 * search. Fails if a node that has one of their primaries cannot confirm that. */
bool node_quiesce(Node *node, IndexMetaList indices, Error *err);

extern const PeerAction quiesce_action;
