/* The cluster's metadata: read from a store, changed through it, and published as states.
 *
 *   cluster         the cluster's id
 *   index/NAME      an IndexMeta
 *   KIND/NAME       a Definition, such as script/NAME
 *   tombstone/UUID  the name of a deleted index whose files may still exist
 *   batch           the new values of several keys, until each has been written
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

/* Stores the edits as one, and publishes `next`, the current state with those edits. After a
 * failure that clears `certain`, the next start may find them made: so an index that they delete
 * leaves the state all the same, and its files and those of a new one must stay. */
bool cluster_commit_indices(Cluster *cluster, IndexEdits edits, DefinitionEdits definitions,
                            ClusterState *next, bool *certain, Error *err);

/* Stores the JSON text `body` and publishes it, or removes the definition if its `ptr` is NULL. */
bool cluster_commit_definition(Cluster *cluster, DefinitionKind kind, Str name, Str body,
                               Error *err);

/* The ids of deleted indices. At a start, only a tombstone permits removing an index's files. */
bool cluster_tombstones(Cluster *cluster, Arena *arena, StrList *uuids, Error *err);
/* For files that are not yet an index's. Safe from any thread. */
bool cluster_put_tombstone(Cluster *cluster, const IndexMeta *meta, Error *err);
/* Once the files are gone. Safe from any thread. */
bool cluster_drop_tombstone(Cluster *cluster, Str uuid, Error *err);
