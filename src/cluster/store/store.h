/* Where the cluster's metadata lives: keys with revisions, changed by compare-and-swap.
 * A change is durable once it is reported. Safe from any thread. */
#pragma once
#include "base/vec.h"

typedef struct StoreEntry {
    Str key;
    Str value;
    int64_t revision; /* 0 for an absent key. */
} StoreEntry;

typedef VEC(StoreEntry) StoreEntries;

typedef struct Store Store;

typedef struct StoreType {
    bool (*get)(Store *store, Str key, Arena *arena, StoreEntry *entry, Error *err);
    bool (*list)(Store *store, Str prefix, Arena *arena, StoreEntries *entries, Error *err);
    /* Writes `value`, or removes the key if its `ptr` is NULL, provided that the key is still at
     * `revision`, which then becomes the new one. Otherwise fails with ERR_VERSION_CONFLICT. After
     * any other failure the change may or may not have been made. */
    bool (*swap)(Store *store, Str key, Str value, int64_t *revision, Error *err);
    /* Writes or removes several keys, whatever their revisions. A failure or a crash may leave only
     * some of them changed. */
    bool (*overwrite_all)(Store *store, StoreEntries entries, Error *err);
    void (*close)(Store *store);
} StoreType;

struct Store {
    const StoreType *type;
};

/* The store of a single node: a folder with a file for each key. */
Store *file_store_open(const char *folder, Error *err);
