#include "base/vec.h"
#include "base/memory.h"

void *vec_grow(Arena *arena, void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t old_size = *capacity * item_size, new_size;
    *capacity = MAX(MAX(2 * *capacity, wanted), 4);
    if (__builtin_mul_overflow(*capacity, item_size, &new_size))
        memory_exhausted(SIZE_MAX);
    if (arena)
        return arena_grow(arena, items, old_size, new_size);
    return memory_resize(items, new_size);
}
