/* Work that a node's stop cuts short is no cancellation to its caller, who should try another. */
#pragma once
#include "node/node.h"

static inline bool error_node_stopping(const Node *node, Error *err)
{
    return error_set(err, ERR_NODE_LOST, "node [%s] is stopping", node->id);
}
