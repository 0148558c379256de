/* Changing indices and definitions. One thread in the whole cluster does so at a time, under the
 * store's key `lock`, so what it has read of them stays true until it commits. */
#pragma once
#include "cluster/cluster.h"

/* Takes the lock, and brings this node's state up to date. If the store cannot be reached for a
 * while it returns all the same, and the commits fail. Call it without a CPU slot. */
void cluster_begin_editing(Cluster *cluster);
/* Returns the revision of the last commit, or 0 if there was none. */
int64_t cluster_end_editing(Cluster *cluster);
/* Gives back a lock that a failure left with this node. */
void cluster_free_stray_lock(Cluster *cluster);

typedef struct MetadataEdits {
    IndexEdits indices; /* A deleted one leaves a tombstone, and takes its routes along. */
    DefinitionEdits definitions;
    RouteEdits routes; /* Of the new indices. */
} MetadataEdits;

/* All or none. After ERR_NO_LEADER it is unknown which. */
bool cluster_commit_edits(Cluster *cluster, const MetadataEdits *edits, Error *err);
/* Stores the JSON text `body`, or removes the definition if its `ptr` is NULL. */
bool cluster_commit_definition(Cluster *cluster, DefinitionKind kind, Str name, Str body,
                               Error *err);

/* Only a tombstone permits removing the files of an index that the state lacks. */
bool cluster_state_has_tombstone(const ClusterState *state, Str uuid);
/* Forgets the oldest ones, once there are many. Needs no lock. */
bool cluster_prune_tombstones(Cluster *cluster, const ClusterState *state, Error *err);
