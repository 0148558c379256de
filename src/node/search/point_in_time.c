#include "node/search/point_in_time.h"
#include "node/search/lookups.h"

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
        if (index_filter && shard->view &&
            !snapshot_may_match(shard, index_filter, task, &wanted, err))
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
