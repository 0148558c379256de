#include "node/search/point_in_time.h"
#include "base/clock.h"
#include "node/search/lookups.h"
#include "query/matcher.h"

static bool may_match(const ShardSnapshot *shard, const Query *filter, Task *task, bool *may,
                      Error *err)
{
    ShardContext context =
        snapshot_context(shard, 0, clock_epoch_millis(), task, arena_create_child(task->arena));
    const Weight *weight = query_bind(filter, &context, false, err);
    bool ok = weight != NULL;
    *may = false;
    for (size_t i = 0; ok && !*may && i < shard->view->len; i++) {
        Matcher *matcher = weight_matcher(weight, &shard->view->items[i], context.arena, err);
        ok = matcher != NULL;
        *may = ok && matcher_next_window(matcher, 0) != NO_WINDOW;
    }
    arena_free(context.arena);
    return ok;
}

const Pin *point_in_time_open(Node *node, const SearchTarget *target, const Query *index_filter,
                              int64_t keep_alive_millis, Task *task, Error *err)
{
    Pin *pin = pin_create(node, PIN_POINT_IN_TIME, task->arena);
    Snapshot all;
    if (!pin_check_keep_alive(node, keep_alive_millis, err) ||
        !snapshot_take_lasting(node, target, NULL, task, pin->arena, &all, err))
        return NULL;
    LookupList lookups = lookups_take(task->arena);
    if (!lookups_fetch(node, &lookups, &all, task, task->arena, err))
        return NULL;
    VEC_FOR_EACH(shard, &all) {
        bool wanted = true;
        if (shard->failure && !target->allow_partial) {
            *err = *shard->failure;
            return NULL;
        }
        if (index_filter && shard->view && !may_match(shard, index_filter, task, &wanted, err))
            return NULL;
        if (wanted)
            vec_push(pin->arena, &pin->snapshot, *shard);
    }
    if (!pin_open(node, pin, err))
        return NULL;
    pin_unclaim(node, pin, keep_alive_millis);
    return pin;
}

bool point_in_time_use(Node *node, const PointInTime *point, Arena *arena, Snapshot *snapshot,
                       Error *err)
{
    if (!pin_check_keep_alive(node, point->keep_alive_millis, err))
        return false;
    Pin *pin = pin_claim(node, PIN_POINT_IN_TIME, point->id, arena, err);
    if (!pin)
        return false;
    *snapshot = pin->snapshot;
    pin_unclaim(node, pin, point->keep_alive_millis);
    return true;
}
