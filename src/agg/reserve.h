/* Memory whose size a request decides: it is reserved from the budget first, and can be refused. */
#pragma once
#include "base/vec.h"

#define AGG_MEMORY_LABEL "aggregations"

/* `items` is the address of the array's pointer. */
bool agg_grow(Arena *arena, void *items, size_t *capacity, size_t wanted, size_t item_size,
              Error *err);

/* Makes room for `wanted` items in a VEC. New room is zeroed. */
#define agg_reserve(arena, vec, wanted, err)                                                     \
    (LIKELY((size_t)(wanted) <= (vec)->capacity) ||                                              \
     agg_grow(arena, &(vec)->items, &(vec)->capacity, wanted, sizeof(__typeof__(*(vec)->items)), \
              err))

/* Zeroed; NULL when refused. */
#define agg_array(arena, Type, count, err) \
    ((Type *)arena_try_alloc(arena, sizeof(Type) * (size_t)(count), AGG_MEMORY_LABEL, err))
/* Not zeroed. */
#define agg_raw_array(arena, Type, count, err) \
    ((Type *)arena_try_alloc_raw(arena, sizeof(Type) * (size_t)(count), AGG_MEMORY_LABEL, err))
