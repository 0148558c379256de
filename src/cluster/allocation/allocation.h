/* Decides where the copies of shards go, and which copy leads. It reads a state and proposes edits;
 * the leader commits them. */
#pragma once
#include "cluster/state.h"

/* What the leader remembers between plans. It goes with the arena. */
typedef struct Allocator Allocator;

Allocator *allocator_create(Arena *arena);

typedef struct AllocationPlan {
    RouteEdits edits;   /* Each holds by itself. The most urgent come first. */
    int64_t due_millis; /* When to plan again if nothing changes; INT64_MAX for never. */
} AllocationPlan;

/* `settings` are the cluster's. Times are those of clock_millis. */
AllocationPlan allocation_plan(Allocator *allocator, const ClusterState *state,
                               const Settings *settings, int64_t now_millis, Arena *arena);

/* The first routes of the indices that have none yet. No copy is in sync. */
RouteEdits allocation_place_new(const ClusterState *state, const Settings *settings, Arena *arena);
