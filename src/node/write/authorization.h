/* Refuses the items that the thread's caller may not write, each on its own. */
#pragma once
#include "node/write/bulk.h"

void authorize_items(Node *node, Bulk *bulk, Arena *arena);
