/* One way to one remote cluster: its nodes, and which of them to call. Counted by reference, so it
 * outlasts a change of its settings for as long as requests hold it. Safe from any thread. */
#pragma once
#include "node/remote/remotes.h"
#include "node/remote/settings.h"
#include "node/transport/roster.h"

/* A node to call, or a seed to fall back on. */
typedef struct Gateway {
    Peer *peer;
    bool answered; /* The last time that it was greeted. */
} Gateway;

typedef struct Gateways {
    Gateway items[REMOTE_MAX_GATEWAYS + REMOTE_MAX_SEEDS];
    size_t len;
    size_t chosen; /* The first so many. The seeds follow, unless they are the chosen ones. */
} Gateways;

struct RemoteCluster {
    Arena *arena;
    _Atomic unsigned references;
    Node *node;
    Str alias;
    RemoteWay way;
    StrList seed_urls;
    Credentials credentials;
    Gauge gauge;
    Roster *roster;
    Task keeping; /* Its keeper's, which ends once this is cancelled. */
    _Atomic unsigned turns;
    _Atomic unsigned connecting; /* Links that its keeper is opening. */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    Gateways gateways; /* Only the keeper changes them. */
    bool was_tried;    /* The first attempt to connect is over. */
    Error last_failure;
};

/* The texts in `credentials` must outlive it. */
RemoteCluster *remote_cluster_create(Node *node, const RemoteConfig *config,
                                     const Credentials *credentials, Error *err);
RemoteCluster *remote_cluster_retain(RemoteCluster *cluster);
void remote_cluster_release(RemoteCluster *cluster);
/* Ends its keeper. Calls can still be made. */
void remote_cluster_retire(RemoteCluster *cluster);

/* Chooses gateways among `members`, or takes the seeds if there are none. Returns whether any is
 * new. */
bool remote_cluster_set_members(RemoteCluster *cluster, const PeerAddress *members, size_t count);
/* The best gateway that is not down and has no bit in `tried`, which gains one. The caller releases
 * it. */
Peer *remote_cluster_pick(RemoteCluster *cluster, unsigned turn, uint64_t *tried, Error *err);

typedef struct RemoteStatus {
    bool down;
    unsigned nodes, sockets; /* Those that are connected. */
} RemoteStatus;

RemoteStatus remote_cluster_status(RemoteCluster *cluster);
