/* The first step of a bulk: each document goes through its pipelines. */
#pragma once
#include "node/write/bulk.h"

/* Rewrites items in place. Returns whether any pipeline ran. A dropped item is given a stand-in
 * error, so that the later steps leave it alone. */
bool run_pipelines(Node *node, Bulk *bulk, Task *task);
/* After those steps: turns the dropped items into noops. */
void settle_dropped(Bulk *bulk);
