/* Names that stand for several indices, of which at most one takes the writes. */
#pragma once
#include "cluster/state.h"

typedef struct GroupMember {
    size_t position; /* In the state. */
    const IndexMeta *index;
    const Alias *alias; /* How the index is seen under this name. */
} GroupMember;

typedef struct IndexGroup {
    Str name;
    bool hidden;
    const GroupMember *writer; /* NULL if there is none. */
    const GroupMember *items;  /* Sorted by name. */
    size_t len;
} IndexGroup;

/* Sorted by name. */
struct IndexGroups {
    IndexGroup *items;
    size_t len;
    Arena *arena;
};

/* Worked out on a state's first use, and freed with it. */
const IndexGroups *cluster_state_groups(const ClusterState *state);
/* NULL when there is none. */
const IndexGroup *cluster_state_group(const ClusterState *state, Str name);
/* Refuses a group with an index's name or two writers, or that only some members hide. */
bool cluster_state_check_groups(const ClusterState *state, Error *err);
