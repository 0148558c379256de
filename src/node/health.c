#include "node/health.h"
#include "base/wait.h"
#include "node/index/internal.h"

enum { POLL_MILLIS = 50 };

/* The route learns of a failure a little later, or never if the disk is full. */
static void correct_own(Index *index, int number, CopyStatus *status)
{
    Arena *holder = arena_create(NULL);
    Error ignored;
    Shard *shard = index_open_shard(index, number, holder, &ignored);
    bool has_failed = shard && !shard_check(shard, &ignored);
    arena_free(holder);
    if (shard && !has_failed)
        return;
    pthread_mutex_lock(&index->lock);
    has_failed |= index->copies[number].failure != NULL;
    pthread_mutex_unlock(&index->lock);
    *status = (CopyStatus){.state = has_failed ? COPY_UNASSIGNED : COPY_INITIALIZING,
                           .lack = has_failed ? LACK_ALLOCATION_FAILED : LACK_INDEX_CREATED,
                           .primary = status->primary,
                           .copy = status->copy,
                           .node = has_failed ? NULL : status->node};
}

/* An index learns of a route before the state is published, and would run ahead of other APIs. */
static const ShardRoute *published_route(const ClusterState *state, Index *index, int number,
                                         Arena *arena)
{
    size_t position = cluster_state_position(state, index->name);
    return position != SIZE_MAX && str_equals(state->items[position]->uuid, index->uuid)
               ? cluster_state_route(state, position, number)
               : index_route(index, number, arena);
}

/* As copy_statuses, with what only this node knows of its own copy. Held by `arena`. */
static CopyStatuses index_copy_statuses(Index *index, int number, Arena *arena)
{
    const ClusterState *state = cluster_state(index->node->cluster, arena);
    CopyStatuses statuses = copy_statuses(published_route(state, index, number, arena),
                                          index_meta(index, arena), state->members, arena);
    VEC_FOR_EACH(status, &statuses)
        if (copy_serves(status) && str_is(status->node->id, index->node->id))
            correct_own(index, number, status);
    return statuses;
}

static void add_copy(Health *health, const CopyStatus *copy)
{
    bool serves = copy_serves(copy), is_unassigned = copy->state == COPY_UNASSIGNED;
    bool is_being_made = !is_unassigned && copy->lack == LACK_INDEX_CREATED;
    HealthStatus status = serves                            ? HEALTH_GREEN
                          : copy->primary && !is_being_made ? HEALTH_RED
                                                            : HEALTH_YELLOW;
    health->status = MAX(health->status, status);
    health->active += serves;
    health->active_primaries += serves && copy->primary;
    health->relocating += copy->state == COPY_RELOCATING;
    health->initializing += copy->state == COPY_INITIALIZING;
    health->unassigned += is_unassigned;
    health->unassigned_primaries += is_unassigned && copy->primary;
    health->delayed += copy->lack == LACK_NODE_LEFT && !copy->primary;
}

void health_add(Health *health, Index *index, int shard, Arena *arena)
{
    Arena *scratch = arena_create_child(arena);
    int end = shard == ALL_SHARDS ? index_shard_count(index) : shard + 1;
    for (int number = MAX(shard, 0); number < end; number++) {
        const ClusterState *state = cluster_state(index->node->cluster, scratch);
        health->handovers += published_route(state, index, number, scratch)->successor.len > 0;
        CopyStatuses statuses = index_copy_statuses(index, number, scratch);
        VEC_FOR_EACH(status, &statuses)
            add_copy(health, status);
        arena_reset(scratch);
    }
    arena_free(scratch);
}

Health health_of_cluster(Node *node, IndexList indices, Arena *arena)
{
    Health health = {.status = node_store_trouble(node).is_halted ? HEALTH_RED : HEALTH_GREEN};
    VEC_FOR_EACH(index, &indices)
        health_add(&health, *index, ALL_SHARDS, arena);
    return health;
}

double health_active_percent(const Health *health)
{
    int64_t copies = health->active + health->initializing + health->unassigned;
    return copies ? 100.0 * (double)health->active / (double)copies : 100.0;
}

StoreTrouble node_store_trouble(Node *node)
{
    StoreStatus status = cluster_store_status(node->cluster);
    if (status.halt)
        return (StoreTrouble){"halted", status.halt->reason, true};
    if (status.reachable_millis == 0)
        return (StoreTrouble){"unreachable", "etcd cannot be reached, so this may be out of date",
                              false};
    return (StoreTrouble){0};
}

HealthWait health_wait_begin(Node *node, int64_t timeout_millis)
{
    int64_t span = timeout_millis < 0 ? INT32_MAX : MIN(timeout_millis, INT32_MAX);
    return (HealthWait){node, clock_millis() + span, cluster_revision(node->cluster)};
}

bool health_wait_more(HealthWait *wait)
{
    int64_t left = wait->until_millis - clock_millis();
    if (left <= 0 || wait->node->leaving)
        return false;
    cluster_await_revision(wait->node->cluster, wait->seen_revision + 1, MIN(left, POLL_MILLIS));
    wait->seen_revision = cluster_revision(wait->node->cluster);
    return true;
}

const char *health_status_name(HealthStatus status)
{
    return (const char *const[]){"green", "yellow", "red"}[status];
}
