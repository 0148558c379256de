#include "cluster/allocation/allocation.h"
#include "cluster/allocation/balance.h"
#include "cluster/allocation/election.h"
#include "cluster/allocation/repair.h"

struct Allocator {
    Arena *arena;
    StrMap left_millis; /* By node id: since when it has been missed, or 0. */
};

typedef struct Planning {
    Allocator *allocator;
    Layout *layout;
    int64_t now_millis, due_millis;
    bool is_unsettled; /* Copies are yet to be placed, so the loads are not final. */
} Planning;

Allocator *allocator_create(Arena *arena)
{
    Allocator *allocator = arena_new(arena, Allocator);
    allocator->arena = arena;
    return allocator;
}

static bool is_overdue(Planning *planning, const IndexMeta *meta, Str node)
{
    Allocator *allocator = planning->allocator;
    int64_t *since = str_map_get(&allocator->left_millis, node);
    if (!since) {
        since = arena_new(allocator->arena, int64_t);
        str_map_put(allocator->arena, &allocator->left_millis,
                    arena_copy_str(allocator->arena, node), since);
    }
    *since = *since ? *since : planning->now_millis;
    int64_t due = *since + MIN(setting_int(&setting_node_left_delay, &meta->settings), INT32_MAX);
    if (due <= planning->now_millis)
        return true;
    planning->due_millis = MIN(planning->due_millis, due);
    planning->is_unsettled = true;
    return false;
}

static void elect(Planning *planning, ShardLayout *shard)
{
    if (!shard->primary)
        shard_elect(planning->layout, shard);
}

static void advance_moves(Planning *planning, ShardLayout *shard)
{
    if (shard->primary)
        shard_advance_moves(planning->layout, shard);
}

static void fit_copies(Planning *planning, ShardLayout *shard)
{
    if (!shard->primary)
        return;
    bool *overdue = NULL;
    for (size_t i = 0; i < shard->seats.len; i++) {
        const Seat *seat = &shard->seats.items[i];
        if (seat->host || !is_overdue(planning, shard->index->meta, seat->copy->node))
            continue;
        overdue = overdue ? overdue : arena_array(planning->layout->arena, bool, shard->seats.len);
        overdue[i] = true;
    }
    planning->is_unsettled |= !shard_fit_copies(planning->layout, shard, overdue);
}

static void evict(Planning *planning, ShardLayout *shard)
{
    if (shard->primary)
        planning->is_unsettled |= !shard_evict(planning->layout, shard);
}

/* A route at revision 0 is lost or not yet committed, and its shard may have data somewhere. */
static void each_shard(Planning *planning, void (*step)(Planning *, ShardLayout *))
{
    VEC_FOR_EACH(index, &planning->layout->indices)
        VEC_FOR_EACH(shard, index)
            if (shard->route->revision)
                step(planning, shard);
}

AllocationPlan allocation_plan(Allocator *allocator, const ClusterState *state,
                               const Settings *settings, int64_t now_millis, Arena *arena)
{
    Layout *layout = layout_create(state, settings, arena);
    Planning planning = {allocator, layout, now_millis, .due_millis = INT64_MAX};
    VEC_FOR_EACH(entry, &allocator->left_millis)
        if (layout_host(layout, entry->key))
            *(int64_t *)entry->value = 0;
    each_shard(&planning, elect);
    /* Writes wait for elections, so these share their commit with nothing that could conflict. */
    if (layout->edits.len)
        return (AllocationPlan){layout->edits, now_millis};
    each_shard(&planning, advance_moves);
    each_shard(&planning, fit_copies);
    if (layout->hosts.len > 1)
        each_shard(&planning, evict);
    if (!planning.is_unsettled)
        layout_balance(layout);
    return (AllocationPlan){layout->edits, planning.due_millis};
}

RouteEdits allocation_place_new(const ClusterState *state, const Settings *settings, Arena *arena)
{
    Layout *layout = layout_create(state, settings, arena);
    VEC_FOR_EACH(index, &layout->indices) {
        if (index->meta->revision)
            continue;
        VEC_FOR_EACH(shard, index) {
            layout_begin_edit(layout, shard)->index_uuid = index->meta->uuid;
            layout_end_edit(layout, shard);
            shard_elect(layout, shard);
        }
    }
    return layout->edits;
}
