/* The cluster's metadata at one moment. Immutable, and shared by reference count. */
#pragma once
#include "cluster/definition.h"
#include "cluster/index_meta.h"

typedef struct IndexGroups IndexGroups;

typedef struct ClusterState {
    _Atomic uint32_t references;
    Definitions *definitions[DEFINITION_KIND_COUNT];
    IndexGroups *_Atomic groups; /* Read with cluster_state_groups. */
    size_t len;
    IndexMeta *items[]; /* Sorted by name. */
} ClusterState;

/* A copy of `base` (NULL for none) in which `name` stands for `meta`, or for nothing if NULL. */
ClusterState *cluster_state_with(const ClusterState *base, Str name, const IndexMeta *meta);
void cluster_state_release(ClusterState *state);
/* The position of the first index whose name is not before `name`. */
size_t cluster_state_lower_bound(const ClusterState *state, Str name);
/* The index's position, or SIZE_MAX. */
size_t cluster_state_position(const ClusterState *state, Str name);
/* NULL when there is no such index. */
const IndexMeta *cluster_state_index(const ClusterState *state, Str name);
