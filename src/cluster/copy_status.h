/* A shard's route in the words of the REST API: one entry for each copy that it has or lacks. */
#pragma once
#include "cluster/index_meta.h"
#include "cluster/members.h"

/* A copy that has failed this often is given up. */
enum { COPY_FAILURES_MAX = 5 };

typedef enum CopyState {
    COPY_UNASSIGNED,
    COPY_INITIALIZING,
    COPY_STARTED,
    COPY_RELOCATING
} CopyState;

/* Why a copy does not serve. */
typedef enum CopyLack {
    LACK_NONE,
    LACK_INDEX_CREATED,
    LACK_REPLICA_ADDED,
    LACK_NODE_LEFT,
    LACK_ALLOCATION_FAILED,
    LACK_PRIMARY_FAILED,
    LACK_CLUSTER_RECOVERED,
} CopyLack;

typedef struct CopyStatus {
    CopyState state;
    CopyLack lack;
    bool primary;
    const Copy *copy;   /* NULL if the route has none for this place. */
    const Member *node; /* NULL while it is unassigned. */
    /* While it is relocating: the copy that will replace it, which has no entry of its own. */
    const Copy *incoming;
    const Member *target;
} CopyStatus;

typedef VEC(CopyStatus) CopyStatuses;

/* The primary comes first, and there are at least as many as the index asks for. They point into
 * `route` and `members`. */
CopyStatuses copy_statuses(const ShardRoute *route, const IndexMeta *meta, const Members *members,
                           Arena *arena);

static inline bool copy_serves(const CopyStatus *status)
{
    return status->state >= COPY_STARTED;
}

/* Such as `STARTED`. */
const char *copy_state_name(CopyState state);
/* Such as `NODE_LEFT`. NULL for LACK_NONE. */
const char *copy_lack_name(CopyLack lack);
/* Where a copy that does not serve will get its data: `EMPTY_STORE`, `EXISTING_STORE` or `PEER`. */
const char *copy_recovery_source(const CopyStatus *status);
