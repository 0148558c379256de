/* Other clusters, known by the aliases of `cluster.remote.*`. One is called like a node: set
 * `remote` in a PeerCall (node/transport/transport.h), whose action must be PEER_FOR_REMOTES.
 * Connections are kept warm, so a call costs one round trip, and replies are compressed. */
#pragma once
#include "node/transport/transport.h"

typedef struct RemoteCluster RemoteCluster;

/* A remote cluster as one request holds it, until its arena goes. The figures are those of the
 * moment at which it was taken. Its calls all go to one node while that node answers, unless a
 * load balancer stands between. */
struct Remote {
    Str alias;
    bool skip_unavailable;
    /* How long a call waits for its reply, or for each frame of a stream, before it fails with
     * ERR_TIMEOUT. The transport applies it. 0 for no limit. */
    int64_t deadline_millis;
    bool down;                /* Calls fail at once, with ERR_NODE_UNREACHABLE. */
    int64_t round_trip_nanos; /* Of the link alone. 0 until it has been measured. */
    int64_t bytes_per_second; /* Of replies, as their readers see them. 0 until a large one came. */

    RemoteCluster *cluster;
    unsigned turn; /* Picks the node. */
};

typedef struct RemoteList {
    Remote **items; /* Sorted by alias. */
    size_t len;
} RemoteList;

RemoteList remotes_hold_all(Node *node, Arena *arena);
/* Fails with a 404 for an unknown alias. */
Remote *remote_hold(Node *node, Str alias, Arena *arena, Error *err);
bool error_no_such_remote(Error *err, Str alias);

/* The expressions that one remote is to resolve, without its alias. Never empty. */
typedef struct RemoteIndices {
    Remote *remote;
    StrList expressions;
} RemoteIndices;

typedef struct ClusterIndices {
    /* Whether this cluster takes part. With no expression at all it does, and `local` is empty.
     * If there are only patterns that match no alias, no cluster does. */
    bool has_local;
    StrList local;
    struct {
        RemoteIndices *items; /* Sorted by alias. */
        size_t len;
    } remotes;
} ClusterIndices;

/* Sorts `logs,eu*:logs-*,eu1:-logs-old,-eu2:*,us:<logs-{now/d}>` by cluster. Expressions that name
 * no remote cost no lock and no allocation. The results point into `expressions`. */
bool remotes_split(Node *node, StrList expressions, Arena *arena, ClusterIndices *split,
                   Error *err);
