#include "shard/version_map.h"

enum { HASHED_TOGETHER = 16, FIRST_SLOTS = 4 * HASHED_TOGETHER };

VersionEntry *version_map_add(VersionMap *map, Str id, DocStamp stamp)
{
    if (!map->arena)
        map->arena = arena_create(NULL);
    VersionEntry *entry = arena_alloc_raw(map->arena, sizeof *entry + id.len);
    *entry = (VersionEntry){.stamp = stamp, .id_len = (uint32_t)id.len};
    memcpy(entry->id, id.ptr, id.len);
    if (map->first_unhashed)
        map->last_unhashed->next = entry;
    else
        map->first_unhashed = entry;
    map->last_unhashed = entry;
    return entry;
}

static Str id_of(const VersionEntry *entry)
{
    return (Str){entry->id, entry->id_len};
}

/* The id's slot, or the free one where it belongs. */
static inline size_t find_slot(const VersionMap *map, VersionKey key)
{
    size_t at = key.hash & map->mask;
    while (map->hashes[at] &&
           (map->hashes[at] != key.hash || !str_equals(id_of(map->entries[at]), key.id)))
        at = (at + 1) & map->mask;
    return at;
}

static void grow_table(VersionMap *map)
{
    VersionMap old = *map;
    size_t count = old.hashes ? 2 * (old.mask + 1) : FIRST_SLOTS;
    map->hashes =
        memset(arena_alloc_raw(map->arena, count * sizeof(uint32_t)), 0, count * sizeof(uint32_t));
    map->entries = arena_alloc_raw(map->arena, count * sizeof(VersionEntry *));
    map->mask = count - 1;
    for (size_t i = 0; old.hashes && i <= old.mask; i++) {
        if (!old.hashes[i])
            continue;
        size_t at = old.hashes[i] & map->mask;
        while (map->hashes[at])
            at = (at + 1) & map->mask;
        map->hashes[at] = old.hashes[i];
        map->entries[at] = old.entries[i];
    }
}

/* A few at a time, so that their cache misses overlap. */
static void hash_some(VersionMap *map)
{
    VersionKey keys[HASHED_TOGETHER];
    size_t count = 0;
    if (map->len + HASHED_TOGETHER > map->mask / 2)
        grow_table(map);
    for (const VersionEntry *entry = map->first_unhashed; entry && count < HASHED_TOGETHER;
         entry = entry->next, count++) {
        keys[count] = version_key(id_of(entry));
        version_map_prefetch(map, keys[count]);
    }
    for (size_t i = 0; i < count; i++, map->first_unhashed = map->first_unhashed->next) {
        size_t at = find_slot(map, keys[i]);
        map->len += !map->hashes[at];
        map->hashes[at] = keys[i].hash;
        map->entries[at] = map->first_unhashed;
    }
}

const VersionEntry *version_map_find(VersionMap *map, VersionKey key)
{
    while (UNLIKELY(map->first_unhashed))
        hash_some(map);
    if (!map->hashes)
        return NULL;
    size_t at = find_slot(map, key);
    return map->hashes[at] ? map->entries[at] : NULL;
}

size_t version_map_memory(const VersionMap *map)
{
    return map->arena ? arena_size(map->arena) : 0;
}

void version_map_clear(VersionMap *map)
{
    if (map->arena)
        arena_free(map->arena);
    *map = (VersionMap){0};
}

void tombstones_add(Tombstones *tombstones, Str id, DocStamp stamp, int64_t now_millis,
                    Budget *budget)
{
    if (!tombstones->young.arena)
        tombstones->young.arena = arena_create(budget);
    version_map_add(&tombstones->young, id, stamp)->deleted_millis = now_millis;
    tombstones->young_latest_millis = now_millis;
}

const VersionEntry *tombstones_find(Tombstones *tombstones, VersionKey key, int64_t since_millis)
{
    const VersionEntry *entry = version_map_find(&tombstones->young, key);
    if (!entry)
        entry = version_map_find(&tombstones->old, key);
    return entry && entry->deleted_millis > since_millis ? entry : NULL;
}

bool tombstones_expire(Tombstones *tombstones, int64_t since_millis)
{
    for (int generation = 0; generation < 2; generation++) {
        if (tombstones->old.arena && tombstones->old_latest_millis > since_millis)
            return true;
        version_map_clear(&tombstones->old);
        *tombstones = (Tombstones){.old = tombstones->young,
                                   .old_latest_millis = tombstones->young_latest_millis};
    }
    return false;
}

void tombstones_clear(Tombstones *tombstones)
{
    version_map_clear(&tombstones->young);
    version_map_clear(&tombstones->old);
}
