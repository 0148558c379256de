#include "node/search/paging/point_in_time.h"
#include "node/search/paging/pinning.h"

bool point_in_time_open(Node *node, const SearchTarget *target, const WrittenQuery *index_filter,
                        int64_t keep_alive_millis, Task *task, Snapshot *snapshot, Error *err)
{
    Pin *pin = pin_create(node, PIN_POINT_IN_TIME, task->arena);
    PinSpec spec = {.target = target,
                    .index_filter = index_filter,
                    .keep_alive_millis = keep_alive_millis,
                    .needs_all_shards = !target->allow_partial};
    if (!pin_check_keep_alive(node, keep_alive_millis, err) ||
        !pin_take(node, pin, &spec, task, snapshot, err))
        return false;
    pin_unclaim(node, pin, keep_alive_millis);
    return true;
}

bool point_in_time_use(Node *node, const PointInTime *point, Arena *arena, Snapshot *snapshot,
                       Error *err)
{
    return pin_check_keep_alive(node, point->keep_alive_millis, err) &&
           pin_find(node, PIN_POINT_IN_TIME, point->id, point->keep_alive_millis, arena, snapshot,
                    err);
}
