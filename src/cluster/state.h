/* The cluster's metadata at one moment. Immutable, and shared by reference count. */
#pragma once
#include "cluster/definition.h"
#include "cluster/index_meta.h"
#include "cluster/members.h"

typedef struct IndexGroups IndexGroups;

typedef struct ClusterState {
    _Atomic uint32_t references;
    Definitions *definitions[DEFINITION_KIND_COUNT];
    IndexGroups *_Atomic groups; /* Read with cluster_state_groups. */
    Members *members;
    int64_t revision;    /* Of the store, when it was published. */
    RouteTable **routes; /* For each index. NULL for one that is not yet committed. */
    size_t len;
    IndexMeta *items[]; /* Sorted by name. */
} ClusterState;

typedef VEC(const IndexMeta *) IndexMetaList;

typedef struct IndexEdit {
    Str name;
    const IndexMeta *before; /* NULL for a new index. */
    IndexMeta *after;        /* NULL for a deleted one. */
} IndexEdit;

/* Sorted by name. */
typedef VEC(IndexEdit) IndexEdits;

/* A copy of `base` (NULL for none) with the edits made. */
ClusterState *cluster_state_edited(const ClusterState *base, IndexEdits edits);
/* Of a state that is not yet shared. */
bool cluster_state_define(ClusterState *state, DefinitionEdits edits, Error *err);
void cluster_state_release(ClusterState *state);
/* The position of the first index whose name is not before `name`. */
size_t cluster_state_lower_bound(const ClusterState *state, Str name);
/* The index's position, or SIZE_MAX. */
size_t cluster_state_position(const ClusterState *state, Str name);
/* Of the index at `position`. */
static inline const ShardRoute *cluster_state_route(const ClusterState *state, size_t position,
                                                    int number)
{
    return route_table_at(state->routes[position], number);
}
/* NULL when there is no such index. */
const IndexMeta *cluster_state_index(const ClusterState *state, Str name);
