/* The cluster's metadata: read from a store, changed through it, and published as states.
 *
 *   cluster         the cluster's id
 *   index/NAME      an IndexMeta
 *   KIND/NAME       a Definition, such as script/NAME
 *   tombstone/UUID  the name of a deleted index whose files may still exist
 *
 * Any thread may read. One at a time may change. */
#pragma once
#include "cluster/state.h"
#include "cluster/store/store.h"

typedef struct Cluster Cluster;

/* Takes over `store`, even on failure. */
Cluster *cluster_open(Store *store, Error *err);
void cluster_close(Cluster *cluster);
Str cluster_uuid(const Cluster *cluster);
/* The current state, held by `arena`. */
const ClusterState *cluster_state(Cluster *cluster, Arena *arena);

/* Stores `meta` and publishes it. After a failure the store may still hold it until the index's
 * next change. */
bool cluster_commit_index(Cluster *cluster, IndexMeta *meta, Error *err);
/* Leaves a tombstone. Also takes back a creation whose commit failed. The index leaves the state
 * even on failure, but then its files must stay, for the next start to decide. */
bool cluster_delete_index(Cluster *cluster, const IndexMeta *meta, Error *err);

/* Stores the JSON text `body` and publishes it, or removes the definition if its `ptr` is NULL. */
bool cluster_commit_definition(Cluster *cluster, DefinitionKind kind, Str name, Str body,
                               Error *err);

/* The ids of deleted indices. At a start, only a tombstone permits removing an index's files. */
bool cluster_tombstones(Cluster *cluster, Arena *arena, StrList *uuids, Error *err);
/* Once the files are gone. Safe from any thread. */
bool cluster_drop_tombstone(Cluster *cluster, Str uuid, Error *err);
