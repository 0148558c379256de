/* What other handlers need of `_nodes`. */
#pragma once
#include "rest/call.h"

/* Whether any of the node filters, or their absence, selects this node. */
bool rest_selects_node(const RestCall *call, StrList filters);
/* The members that say who a node is, inside an open object. */
void rest_put_node(const Node *node, JsonWriter *out);
