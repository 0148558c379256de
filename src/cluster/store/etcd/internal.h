/* What the parts of the etcd store share. */
#pragma once
#include "cluster/store/etcd/contents.h"
#include "cluster/store/etcd/mirror.h"
#include <pthread.h>

enum { LANE_COUNT = 4, WRITER_NAME_SIZE = 64 };

/* A writer: it makes one commit at a time, and has a receipt in etcd. */
typedef struct Lane {
    EtcdLink link;
    Str receipt_key;
    int64_t receipt_revision; /* As last known. */
    bool is_busy;
} Lane;

/* The receipt of the latest commit that this node has seen. */
typedef struct Witness {
    char key[WRITER_NAME_SIZE];
    int64_t revision;
} Witness;

typedef struct Lease {
    EtcdLink link;
    pthread_t thread;
    bool has_thread;
    int64_t wanted_millis, disk_timeout_millis;
    /* Under the store's lock. Times are by a clock that runs on while the machine sleeps. */
    int64_t id; /* 0 while there is none. */
    int64_t granted_millis, taken;
    int64_t renewal_sent, answered, reachable_since;
} Lease;

typedef struct EtcdFollower EtcdFollower;

typedef struct EtcdStore {
    Store base;
    Arena *arena;
    Gateway *gateway;
    Str cluster_name;
    Str epoch_value;
    EtcdFollower *follower;
    Lease lease;

    pthread_mutex_t lock;
    pthread_cond_t changed; /* Anything below, or the lease. */
    Lane lanes[LANE_COUNT];
    int64_t last_commit_millis;
    Witness witness;
    int64_t mirrored, delivered; /* Revisions; both 0 until there is a watcher. */
    bool has_left, has_halted;
    Error halt;
} EtcdStore;

/* commit.c */
bool etcd_commit(Store *base, const StoreCommit *commit, int64_t *revision, Error *err);

/* lease.c */
bool lease_start(EtcdStore *store, int64_t deadline, Error *err);
/* Call once `has_left` is set. */
void lease_stop(EtcdStore *store);
StoreStatus etcd_status(Store *base);

/* follower.c. It takes over the mirror, and `arena`, which holds `contents`. */
EtcdFollower *etcd_follower_create(EtcdStore *store, Mirror *mirror, const Contents *contents,
                                   Arena *arena);
bool etcd_follower_start(EtcdFollower *follower, StoreWatcher watcher, void *context, Error *err);
void etcd_follower_free(EtcdFollower *follower);
/* Records the contents that it was created with. */
bool etcd_follower_save(EtcdFollower *follower, Error *err);
