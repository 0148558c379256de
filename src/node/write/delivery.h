/* Brings a bulk's items to their primaries, in rounds. A round writes to the primaries that are
 * there, here and on other nodes at once; between rounds it waits, holding nothing. All that a
 * shard gets in a round shares one fate, which keeps the order for each id across retries. */
#pragma once
#include "node/write/work.h"

/* Settles every pending item. */
void deliver_items(Works *works, Bulk *bulk, Task *task);
