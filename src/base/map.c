#include "base/map.h"
#include "base/hash.h"

enum { FIRST_SLOT_COUNT = 16 };

static uint32_t hash_key(Str key)
{
    return (uint32_t)hash_bytes(key.ptr, key.len, hash_table_seed());
}

/* The slot that holds `key`, or the empty one where it belongs. */
static uint64_t *find_slot(const StrMap *map, Str key, uint32_t hash)
{
    size_t mask = map->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        uint64_t slot = map->slots[at];
        if (!slot || (slot >> 32 == hash && str_equals(map->items[(uint32_t)slot - 1].key, key)))
            return &map->slots[at];
    }
}

/* There is room for half as many items as slots. */
static void grow(Arena *arena, StrMap *map)
{
    size_t count = map->slot_count ? 2 * map->slot_count : FIRST_SLOT_COUNT;
    uint64_t *slots = arena_array(arena, uint64_t, count);
    for (size_t i = 0; i < map->slot_count; i++) {
        if (!map->slots[i])
            continue;
        size_t at = (map->slots[i] >> 32) & (count - 1);
        while (slots[at])
            at = (at + 1) & (count - 1);
        slots[at] = map->slots[i];
    }
    map->items = arena_grow(arena, map->items, map->len * sizeof(StrMapEntry),
                            count / 2 * sizeof(StrMapEntry));
    map->slots = slots;
    map->slot_count = count;
}

void *str_map_get(const StrMap *map, Str key)
{
    if (map->len == 0)
        return NULL;
    uint64_t slot = *find_slot(map, key, hash_key(key));
    return slot ? map->items[(uint32_t)slot - 1].value : NULL;
}

StrMapEntry *str_map_entry(Arena *arena, StrMap *map, Str key)
{
    uint32_t hash = hash_key(key);
    uint64_t *slot = map->slot_count ? find_slot(map, key, hash) : NULL;
    if (slot && *slot)
        return &map->items[(uint32_t)*slot - 1];
    if (!slot || map->len == map->slot_count / 2) {
        grow(arena, map);
        slot = find_slot(map, key, hash);
    }
    map->items[map->len++] = (StrMapEntry){key, NULL};
    *slot = (uint64_t)hash << 32 | map->len;
    return &map->items[map->len - 1];
}

void str_map_put(Arena *arena, StrMap *map, Str key, void *value)
{
    str_map_entry(arena, map, key)->value = value;
}
