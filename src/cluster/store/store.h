/* Where the cluster's metadata lives: keys that change by atomic, guarded commits. Each commit has
 * the next revision, and is durable once it is reported. Safe from any thread. */
#pragma once
#include "base/settings.h"
#include "base/vec.h"

/* Of the keys and their values, in a journal and in etcd alike. */
enum { METADATA_FORMAT = 1 };

typedef struct StoreEntry {
    Str key;
    Str value;        /* A NULL `ptr` stands for an absent key, or a removal. */
    int64_t revision; /* Of the commit that wrote it. */
    bool leased;      /* It goes when this node's lease does. Read only by a commit. */
} StoreEntry;

typedef VEC(StoreEntry) StoreEntries;

/* The key is still at this revision; 0 if it must be absent. */
typedef struct StoreGuard {
    Str key;
    int64_t revision;
} StoreGuard;

typedef struct StoreCommit {
    VEC(StoreGuard) guards;
    StoreEntries entries; /* Of distinct keys. With none, a commit only learns the revision. */
} StoreCommit;

/* The changes of one or more whole commits, in their order. */
typedef struct StoreNews {
    StoreEntries entries;
    int64_t revision; /* The watcher is now up to date with this one. */
    bool is_whole;    /* These are all keys, and any other has gone. */
} StoreNews;

/* Called on one thread at a time, and must not call the store. */
typedef void (*StoreWatcher)(void *context, const StoreNews *news);

typedef struct StoreStatus {
    bool holds_lease;         /* It cannot have expired yet. */
    int64_t leases_taken;     /* Grows each time that it takes a new one. */
    int64_t reachable_millis; /* How long it has answered without a break; 0 while it does not. */
    int64_t lease_millis;     /* How long a lease outlives its last renewal. */
    const Error *halt;        /* Why it is not this cluster's store any more; NULL if it is. */
} StoreStatus;

typedef struct Store Store;

typedef struct StoreType {
    /* Gives the watcher all keys before it returns, and from then on every change. */
    bool (*watch)(Store *store, StoreWatcher watcher, void *context, Error *err);
    /* Fails with ERR_VERSION_CONFLICT if a guard does not hold. After ERR_NO_LEADER, the commit may
     * or may not be made, now or later; after any other failure it is not.
     *
     * On success and on a conflict, sets `revision` to one that the watcher will reach, and that
     * covers every commit so far. For a commit that changed a key, it is that commit's own. */
    bool (*commit)(Store *store, const StoreCommit *commit, int64_t *revision, Error *err);
    /* Cheap. The store renews its lease by itself, and takes a new one if that has expired. */
    StoreStatus (*status)(Store *store);
    /* Gives up the lease for good, and ends waits for the store. */
    void (*leave)(Store *store);
    void (*close)(Store *store);
} StoreType;

struct Store {
    const StoreType *type;
};
