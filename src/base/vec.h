/* A growing array of any type. It starts zeroed, and lives in an arena, or on the heap when the
 * arena is NULL (then free its `items`). */
#pragma once
#include "base/arena.h"

#define VEC(Type)        \
    struct {             \
        Type *items;     \
        size_t len;      \
        size_t capacity; \
    }

void *vec_grow(Arena *arena, void *items, size_t *capacity, size_t wanted, size_t item_size);

#define vec_reserve(arena, vec, wanted)                                                  \
    ((size_t)(wanted) > (vec)->capacity                                                  \
         ? (void)((vec)->items = vec_grow(arena, (vec)->items, &(vec)->capacity, wanted, \
                                          sizeof(*(vec)->items)))                        \
         : (void)0)

#define vec_push(arena, vec, ...)                 \
    do {                                          \
        vec_reserve(arena, vec, (vec)->len + 1);  \
        (vec)->items[(vec)->len] = (__VA_ARGS__); \
        (vec)->len++;                             \
    } while (0)

/* Also walks anything else with `items` and `len`. */
#define VEC_FOR_EACH(item, vec)                                                                    \
    for (__typeof__(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->len; \
         item++)
