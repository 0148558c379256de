/* Writes that concern data streams. */
#pragma once
#include "node/write/bulk.h"

/* Points each item for a stream at a backing index, creating the stream, rolling it over lazily or
 * adding a past index as needed. Fails the items that a stream or a backing index refuses. */
void route_to_streams(Node *node, Bulk *bulk, Task *task);
