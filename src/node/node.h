/* One running server: its data folder, metadata, indices and budgets.
 *
 *   DATA/node               its id
 *   DATA/meta/              the metadata store
 *   DATA/security/keys      what opens stored secrets
 *   DATA/indices/UUID/N/    shard N of an index */
#pragma once
#include "base/backlog.h"
#include "base/file.h"
#include "base/random.h"
#include "cluster/cluster.h"
#include "node/live_settings.h"
#include "node/memory/limits.h"
#include "node/write/id_claims.h"
#include "shard/shard.h"
#include <pthread.h>

typedef struct AsyncStore AsyncStore;
typedef struct Index Index;
typedef struct Logins Logins;
typedef struct Backups Backups;
typedef struct DiskWatch DiskWatch;
typedef struct KeyRing KeyRing;
typedef struct LifecycleRunner LifecycleRunner;
typedef struct Pins Pins;
typedef struct Reminders Reminders;
typedef struct Remotes Remotes;
typedef struct Steward Steward;
typedef struct Tasks Tasks;
typedef struct Transport Transport;

typedef struct Node {
    Arena *arena;
    Settings settings; /* As it started. */
    LiveSettings live;
    char id[UUID_LEN + 1];
    char session[UUID_LEN + 1]; /* New for each run. */
    Str name;
    Str cluster_name;
    const char *data_path;
    File data_lock;
    KeyRing *keys;

    Budget total_budget;
    Budget request_budget;
    Budget body_budget;
    NodeMemory memory;

    Cluster *cluster;
    Transport *transport;
    Remotes *remotes;
    IdClaims id_claims;
    ShardRuntime *shard_runtime;
    Pins *pins;
    Reminders *reminders;
    Tasks *tasks;
    AsyncStore *async_searches;
    LifecycleRunner *lifecycle;
    Logins *logins;
    Backups *backups;
    DiskWatch *disk_watch;
    Steward *steward;
    _Atomic bool leaving, stopping;

    /* For the copies of shards: see node/copy. */
    Backlog reconciling, recovering;
    Errands shipping, closing;
    _Atomic bool copies_want_retry;
    _Atomic int64_t recovery_paid_nanos; /* Until when the bytes sent so far use up the rate. */

    pthread_mutex_t indices_lock;
    VEC(Index *) indices; /* Sorted by name. */
} Node;

/* Validates `settings` (copied; Elasticsearch's names), locks the data folder, starts the CPU
 * slots and opens the copies of shards that are here. */
Node *node_start(const Settings *settings, Error *err);
/* Leaves the cluster and ends long waits, so that running requests finish soon. */
void node_interrupt(Node *node);
/* Flushes and closes everything. No request may be running. */
void node_stop(Node *node);

const Settings *node_settings(const Node *node);
