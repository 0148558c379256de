#include "agg/reserve.h"

bool agg_grow(Arena *arena, void *items, size_t *capacity, size_t wanted, size_t item_size,
              Error *err)
{
    void *block;
    memcpy(&block, items, sizeof block);
    wanted = MAX(wanted, 2 * *capacity);
    block = arena_try_grow(arena, block, *capacity * item_size, wanted * item_size,
                           AGG_MEMORY_LABEL, err);
    if (!block)
        return false;
    memcpy(items, &block, sizeof block);
    *capacity = wanted;
    return true;
}
