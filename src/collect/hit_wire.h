/* Ranked hits between nodes. A hit's `shard` is a position in the whole search, so it means the
 * same on every node, and its `doc` means something only to the view that ranked it. */
#pragma once
#include "codec/transfer.h"
#include "collect/hit.h"

void transfer_sort_kinds(Transfer *t, SortKinds *kinds);
void transfer_sort_values(Transfer *t, SortValue *values, size_t count);
/* With `value_count` sort values, which reading allocates. Its shard is below `shard_count`. */
void transfer_hit(Transfer *t, Hit *hit, size_t value_count, uint32_t shard_count);
