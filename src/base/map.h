/* A flat hash table from strings to pointers, in an arena. It starts zeroed and borrows its keys.
 * Entries stand in `items` in insertion order, so VEC_FOR_EACH walks them. */
#pragma once
#include "base/arena.h"

typedef struct StrMapEntry {
    Str key;
    void *value;
} StrMapEntry;

typedef struct StrMap {
    StrMapEntry *items;
    size_t len;
    uint64_t *slots; /* Part of the hash, and the entry's index plus one. */
    size_t slot_count;
} StrMap;

/* NULL when absent. */
void *str_map_get(const StrMap *map, Str key);
/* The entry for `key`, new with a NULL value if it was absent. Valid until the next insertion. */
StrMapEntry *str_map_entry(Arena *arena, StrMap *map, Str key);
void str_map_put(Arena *arena, StrMap *map, Str key, void *value);
