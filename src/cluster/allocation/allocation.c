#include "cluster/allocation/allocation.h"
#include "base/map.h"

const Setting setting_node_left_delay = {.name = "index.unassigned.node_left.delayed_timeout",
                                         .type = SETTING_MILLIS,
                                         .fallback = "1m",
                                         .flags = SETTING_DYNAMIC};

struct Allocator {
    Arena *arena;
    StrMap left_millis; /* By node id: since when it has been missed, or 0. */
};

typedef struct Planning {
    Allocator *allocator;
    const Members *members;
    int64_t now_millis;
    Arena *arena;
    size_t *loads; /* The copies on each member. */
    AllocationPlan plan;
} Planning;

Allocator *allocator_create(Arena *arena)
{
    Allocator *allocator = arena_new(arena, Allocator);
    allocator->arena = arena;
    return allocator;
}

static Planning begin_planning(const ClusterState *state, Arena *arena)
{
    Planning planning = {.members = state->members, .arena = arena, .plan.due_millis = INT64_MAX};
    planning.loads = arena_array(arena, size_t, state->members->len);
    for (size_t at = 0; at < state->len; at++)
        for (int number = 0; number < state->items[at]->shard_count; number++)
            VEC_FOR_EACH(copy, &cluster_state_route(state, at, number)->copies) {
                const Member *member = members_find(state->members, copy->node);
                if (member)
                    planning.loads[member - state->members->items]++;
            }
    return planning;
}

static bool add_copy(Planning *planning, ShardRoute *draft)
{
    const Members *members = planning->members;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < members->len; i++)
        if (!route_copy_on(draft, members->items[i].id) &&
            (best == SIZE_MAX || planning->loads[i] < planning->loads[best]))
            best = i;
    if (best == SIZE_MAX)
        return false;
    planning->loads[best]++;
    route_add_copy(draft, members->items[best].id, planning->arena);
    return true;
}

static bool is_overdue(Planning *planning, const IndexMeta *meta, Str node)
{
    Allocator *allocator = planning->allocator;
    int64_t *since = str_map_get(&allocator->left_millis, node);
    if (!since)
        str_map_put(allocator->arena, &allocator->left_millis,
                    arena_copy_str(allocator->arena, node),
                    since = arena_new(allocator->arena, int64_t));
    *since = *since ? *since : planning->now_millis;
    int64_t due = *since + MIN(setting_int(&setting_node_left_delay, &meta->settings), INT32_MAX);
    if (due > planning->now_millis)
        planning->plan.due_millis = MIN(planning->plan.due_millis, due);
    return due <= planning->now_millis;
}

static bool elect(Planning *planning, ShardRoute *draft)
{
    const Members *members = planning->members;
    if (route_count_in_sync(draft) == 0) {
        const Copy *primary = route_primary(draft);
        const Member *member = primary ? members_find(members, primary->node) : NULL;
        if (member && str_equals(member->session, draft->session))
            return false;
        draft->copies.len = 0;
        if (!add_copy(planning, draft))
            return false;
        route_promote(draft, draft->copies.items,
                      members_find(members, draft->copies.items->node)->session);
        return true;
    }
    VEC_FOR_EACH(copy, &draft->copies) {
        if (copy_is_active(copy, members)) {
            route_promote(draft, copy, members_find(members, copy->node)->session);
            return true;
        }
    }
    return false;
}

static bool fit_replicas(Planning *planning, const IndexMeta *meta, ShardRoute *draft)
{
    bool changed = false;
    size_t wanted = 1 + (size_t)meta->replica_count;
    for (size_t i = draft->copies.len; i-- > 0;) {
        const Copy *copy = &draft->copies.items[i];
        if (!str_equals(copy->id, draft->primary) &&
            (draft->copies.len > wanted || (!members_find(planning->members, copy->node) &&
                                            is_overdue(planning, meta, copy->node)))) {
            route_remove_copy(draft, copy);
            changed = true;
        }
    }
    while (draft->copies.len < wanted && add_copy(planning, draft))
        changed = true;
    return changed;
}

AllocationPlan allocation_plan(Allocator *allocator, const ClusterState *state,
                               const Settings *settings UNUSED, int64_t now_millis, Arena *arena)
{
    Planning planning = begin_planning(state, arena);
    planning.allocator = allocator;
    planning.now_millis = now_millis;
    VEC_FOR_EACH(entry, &allocator->left_millis)
        if (members_find(state->members, entry->key))
            *(int64_t *)entry->value = 0;
    for (size_t at = 0; at < state->len; at++) {
        const IndexMeta *meta = state->items[at];
        for (int number = 0; number < meta->shard_count; number++) {
            ShardRoute *draft = route_draft(cluster_state_route(state, at, number), arena);
            if (draft->revision &&
                (route_active_primary(draft, state->members) ? fit_replicas(&planning, meta, draft)
                                                             : elect(&planning, draft)))
                vec_push(arena, &planning.plan.edits, (RouteEdit){meta->name, number, draft});
        }
    }
    return planning.plan;
}

RouteEdits allocation_place_new(const ClusterState *state, const Settings *settings UNUSED,
                                Arena *arena)
{
    Planning planning = begin_planning(state, arena);
    for (size_t at = 0; at < state->len; at++) {
        const IndexMeta *meta = state->items[at];
        for (int number = 0; !meta->revision && number < meta->shard_count; number++) {
            ShardRoute *draft = route_draft(&(ShardRoute){.index_uuid = meta->uuid}, arena);
            if (elect(&planning, draft))
                fit_replicas(&planning, meta, draft);
            vec_push(arena, &planning.plan.edits, (RouteEdit){meta->name, number, draft});
        }
    }
    return planning.plan.edits;
}
