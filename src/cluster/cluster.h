/* The cluster's metadata as this node sees it. It follows the store (see cluster/keys.h) and
 * publishes states; even this node's own changes arrive that way. Safe from any thread. */
#pragma once
#include "cluster/state.h"
#include "cluster/store/store.h"

typedef struct Cluster Cluster;

/* Takes over `store`, even on failure. `session` names this run of this node. */
Cluster *cluster_open(Store *store, Str session, Error *err);
/* Gives up the lease, and ends every wait, now and later. */
void cluster_leave(Cluster *cluster);
void cluster_close(Cluster *cluster);
Str cluster_uuid(const Cluster *cluster);
StoreStatus cluster_store_status(Cluster *cluster);
/* The current state, held by `arena`. */
const ClusterState *cluster_state(Cluster *cluster, Arena *arena);

/* Called for each new state, one at a time. It must neither commit nor wait for a revision. */
typedef struct ClusterListener {
    /* Before anyone can read `next`. */
    void (*prepare)(void *context, const ClusterState *next);
    /* Before those who wait for its revision go on. `previous` is NULL the first time. */
    void (*follow)(void *context, const ClusterState *previous, const ClusterState *next);
    void *context;
} ClusterListener;

/* Tells it of the current state at once. A zeroed listener ends the listening. */
void cluster_listen(Cluster *cluster, ClusterListener listener);

/* That this node has followed. To wait for any change, wait for one more than this. */
int64_t cluster_revision(Cluster *cluster);
/* Waits without a CPU slot. False if the time runs out or the node has left. */
bool cluster_await_revision(Cluster *cluster, int64_t revision, int64_t timeout_millis);

/* These return once this node's state shows the change or, after ERR_VERSION_CONFLICT, what was in
 * its way. After ERR_NO_LEADER the change may be made all the same. */

bool cluster_commit_keys(Cluster *cluster, const StoreCommit *commit, Error *err);
/* All or none, provided that each route is still at its revision, and that the leader's key is at
 * `leader_revision` unless that is 0. */
bool cluster_commit_routes(Cluster *cluster, RouteEdits edits, int64_t leader_revision, Error *err);
