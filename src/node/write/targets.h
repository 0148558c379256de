/* From the names in a bulk's items to indices and shards. */
#pragma once
#include "node/write/work.h"

/* Creates missing indices, generates ids, and gives each item its target or an error. It gets its
 * shard too, unless that takes parsing it, or looking for its id. */
void aim_items(Works *works, Bulk *bulk, Task *task);
