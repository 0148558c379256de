#include "cluster/copy_status.h"

/* The copy that leads, or else the likeliest to. */
static const Copy *leading_copy(const ShardRoute *route, const Members *members)
{
    const Copy *best = route_primary(route);
    if (best && copy_is_active(best, members))
        return best;
    VEC_FOR_EACH(copy, &route->copies) {
        if (copy_is_active(copy, members))
            return copy;
        if (copy->in_sync && !(best && best->in_sync))
            best = copy;
    }
    return best;
}

static CopyLack lack_of_place(const ShardRoute *route)
{
    return route->term <= 1 ? LACK_INDEX_CREATED : LACK_REPLICA_ADDED;
}

static CopyStatus status_of(const ShardRoute *route, const Copy *copy, const CopyStatus *primary,
                            const Members *members)
{
    CopyStatus status = {.copy = copy, .primary = !primary};
    const Member *node = copy ? members_find(members, copy->node) : NULL;
    if (!copy) {
        status.lack = route->revision ? LACK_INDEX_CREATED : LACK_CLUSTER_RECOVERED;
    } else if (!node) {
        status.lack = LACK_NODE_LEFT;
    } else if (str_equals(copy->failed_session, node->session) ||
               (!copy->in_sync && copy->failures >= COPY_FAILURES_MAX)) {
        status.lack = LACK_ALLOCATION_FAILED;
    } else if (copy->in_sync && (primary || route_active_primary(route, members))) {
        status.state = COPY_STARTED;
    } else if (primary && primary->state == COPY_UNASSIGNED) {
        status.lack = LACK_PRIMARY_FAILED;
    } else {
        status.state = COPY_INITIALIZING;
        status.lack = copy->in_sync    ? LACK_CLUSTER_RECOVERED
                      : copy->failures ? LACK_ALLOCATION_FAILED
                      : primary        ? lack_of_place(route)
                                       : LACK_INDEX_CREATED;
    }
    status.node = status.state == COPY_UNASSIGNED ? NULL : node;
    return status;
}

/* Shows the copy as the target of the one that it replaces. */
static bool fold_into_source(CopyStatuses *statuses, const Copy *copy, const Members *members)
{
    const Member *target = members_find(members, copy->node);
    VEC_FOR_EACH(source, statuses) {
        if (target && source->state == COPY_STARTED &&
            str_equals(source->copy->id, copy->replaces)) {
            source->state = COPY_RELOCATING;
            source->incoming = copy;
            source->target = target;
            return true;
        }
    }
    return false;
}

/* A copy that is neither there nor wanted is not missed. */
static void drop_unwanted(CopyStatuses *statuses, size_t wanted)
{
    for (size_t i = statuses->len; i-- > 1 && statuses->len > wanted;)
        if (statuses->items[i].state == COPY_UNASSIGNED)
            statuses->items[i] = statuses->items[--statuses->len];
}

CopyStatuses copy_statuses(const ShardRoute *route, const IndexMeta *meta, const Members *members,
                           Arena *arena)
{
    size_t wanted = 1 + (size_t)meta->replica_count;
    CopyStatuses statuses = {.capacity = MAX(wanted, route->copies.len + 1)};
    statuses.items = arena_array(arena, CopyStatus, statuses.capacity);
    const Copy *leading = leading_copy(route, members);
    const CopyStatus *primary = statuses.items;
    statuses.items[statuses.len++] = status_of(route, leading, NULL, members);
    VEC_FOR_EACH(copy, &route->copies)
        if (copy != leading && !copy->replaces.len)
            statuses.items[statuses.len++] = status_of(route, copy, primary, members);
    VEC_FOR_EACH(copy, &route->copies)
        if (copy != leading && copy->replaces.len && !fold_into_source(&statuses, copy, members))
            statuses.items[statuses.len++] = status_of(route, copy, primary, members);
    drop_unwanted(&statuses, wanted);
    while (statuses.len < wanted)
        statuses.items[statuses.len++] = (CopyStatus){.lack = lack_of_place(route)};
    return statuses;
}

const char *copy_state_name(CopyState state)
{
    return (const char *const[]){"UNASSIGNED", "INITIALIZING", "STARTED", "RELOCATING"}[state];
}

const char *copy_lack_name(CopyLack lack)
{
    static const char *const names[] = {
        [LACK_INDEX_CREATED] = "INDEX_CREATED",   [LACK_REPLICA_ADDED] = "REPLICA_ADDED",
        [LACK_NODE_LEFT] = "NODE_LEFT",           [LACK_ALLOCATION_FAILED] = "ALLOCATION_FAILED",
        [LACK_PRIMARY_FAILED] = "PRIMARY_FAILED", [LACK_CLUSTER_RECOVERED] = "CLUSTER_RECOVERED"};
    return names[lack];
}

const char *copy_recovery_source(const CopyStatus *status)
{
    if (!status->primary || status->incoming)
        return "PEER";
    return status->copy && status->copy->in_sync ? "EXISTING_STORE" : "EMPTY_STORE";
}
