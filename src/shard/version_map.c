#include "shard/version_map.h"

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

const VersionEntry *version_map_find(VersionMap *map, Str id)
{
    if (!map->arena)
        return NULL;
    for (VersionEntry *entry = map->first_unhashed; entry; entry = entry->next)
        str_map_put(map->arena, &map->table, (Str){entry->id, entry->id_len}, entry);
    map->first_unhashed = NULL;
    return str_map_get(&map->table, id);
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

const VersionEntry *tombstones_find(Tombstones *tombstones, Str id, int64_t since_millis)
{
    const VersionEntry *entry = version_map_find(&tombstones->young, id);
    if (!entry)
        entry = version_map_find(&tombstones->old, id);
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
