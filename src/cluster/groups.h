/* Aliases and data streams: names for several indices, of which at most one takes the writes. */
#pragma once
#include "cluster/stream/stream.h"

typedef struct GroupMember {
    size_t position; /* In the state. */
    const IndexMeta *index;
    const Alias *alias; /* How the index is seen under this name. NULL under its stream's own. */
    const DataStream *stream; /* That the index backs, or NULL. */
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
    DataStreams streams;
    const DataStream **owners; /* For each index of the state. */
    Arena *arena;
};

/* Worked out on a state's first use, and freed with it. */
const IndexGroups *cluster_state_groups(const ClusterState *state);
/* NULL when there is none. */
const IndexGroup *cluster_state_group(const ClusterState *state, Str name);
/* Sorted by name. */
DataStreams cluster_state_streams(const ClusterState *state);
/* The stream of this name, and the one that this index backs. NULL when there is none. */
const DataStream *cluster_state_stream(const ClusterState *state, Str name);
const DataStream *cluster_state_owner(const ClusterState *state, Str index);
/* Those by which the index at `position` is reached: its own, or its stream's. */
const Aliases *cluster_state_aliases(const ClusterState *state, size_t position);
/* Refuses a group with an index's name or two writers, that only some members hide, or that mixes
 * streams and indices. */
bool cluster_state_check_groups(const ClusterState *state, Error *err);
