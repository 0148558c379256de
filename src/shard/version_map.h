/* The latest write of each id, among some writes. Starts zeroed; needs a lock even for finding.
 *
 * Adding only links the entry to a list, and finding first hashes what is on that list. So a
 * stream of new documents that nobody looks up never pays for a table. */
#pragma once
#include "base/arena.h"
#include "base/hash.h"
#include "shard/part.h"

typedef struct VersionEntry {
    struct VersionEntry *next;
    DocStamp stamp;
    Part *part; /* NULL for a deletion. */
    union {
        uint64_t log_offset;    /* Of a document. */
        int64_t deleted_millis; /* Of a deletion. */
    };
    uint32_t doc;
    uint32_t id_len;
    char id[];
} VersionEntry;

typedef struct VersionMap {
    Arena *arena;
    /* A table at most half full. Looking for an absent id reads only the hashes; 0 is free. */
    uint32_t *hashes;
    VersionEntry **entries;
    size_t mask, len;
    VersionEntry *first_unhashed, *last_unhashed;
} VersionMap;

typedef struct VersionKey {
    Str id;
    uint32_t hash;
} VersionKey;

static inline VersionKey version_key(Str id)
{
    uint32_t hash = (uint32_t)hash_bytes(id.ptr, id.len, hash_table_seed());
    return (VersionKey){id, hash ? hash : 1};
}

static inline void version_map_prefetch(const VersionMap *map, VersionKey key)
{
    if (map->hashes)
        __builtin_prefetch(&map->hashes[key.hash & map->mask]);
}

/* The caller fills in the rest of the entry. */
VersionEntry *version_map_add(VersionMap *map, Str id, DocStamp stamp);
const VersionEntry *version_map_find(VersionMap *map, VersionKey key);
size_t version_map_memory(const VersionMap *map);
void version_map_clear(VersionMap *map);

/* Recent deletions, so that versions go on from where they were. Starts zeroed. */
typedef struct Tombstones {
    VersionMap young, old;
    int64_t young_latest_millis, old_latest_millis;
} Tombstones;

void tombstones_add(Tombstones *tombstones, Str id, DocStamp stamp, int64_t now_millis,
                    Budget *budget);
/* The id's latest deletion, if that came after `since_millis`. */
const VersionEntry *tombstones_find(Tombstones *tombstones, VersionKey key, int64_t since_millis);
/* Frees deletions from up to `since_millis`, a generation at a time. True if any are left. */
bool tombstones_expire(Tombstones *tombstones, int64_t since_millis);
void tombstones_clear(Tombstones *tombstones);
