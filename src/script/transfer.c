/* Copies plain data from one run to another. */
#include "script/library/time.h"
#include "script/run/containers.h"

typedef struct Transfer {
    ScriptRun *to;
    const ScriptRun *from;
    Error *err;
} Transfer;

static bool copy_value(const Transfer *transfer, ScriptValue *value, unsigned depth);

static bool copy_list(const Transfer *transfer, ScriptValue *value, unsigned depth)
{
    const ScriptList *list = value->list;
    value->list = list_new(transfer->to, list->len).list;
    for (uint32_t i = 0; i < list->len; i++) {
        ScriptValue item = list->items[i];
        if (!copy_value(transfer, &item, depth))
            return false;
        list_add(transfer->to, value->list, item);
    }
    return true;
}

static bool copy_map(const Transfer *transfer, ScriptValue *value, unsigned depth)
{
    ScriptMap *map = value->map;
    value->map = script_new_map(transfer->to).map;
    uint32_t cursor = 0;
    for (const MapEntry *entry; (entry = map_next(map, &cursor));) {
        MapEntry copy = *entry;
        if (!copy_value(transfer, &copy.key, depth) || !copy_value(transfer, &copy.value, depth))
            return false;
        map_put(transfer->to, value->map, copy.key, copy.value);
    }
    value->map->sorted = map->sorted;
    return true;
}

static bool copy_value(const Transfer *transfer, ScriptValue *value, unsigned depth)
{
    ScriptRun *to = transfer->to;
    if (++depth > VALUE_MAX_DEPTH || to->bytes > to->byte_limit)
        return error_set(transfer->err, ERR_ILLEGAL_ARGUMENT,
                         "a script's state holds itself, or is too deep or too large");
    switch (value->type) {
    case SCRIPT_STRING:
        *value = script_copy_string(to, script_str(*value));
        return true;
    case SCRIPT_LIST:
    case SCRIPT_ARRAY:
        return task_check(to->task, transfer->err) && copy_list(transfer, value, depth);
    case SCRIPT_SET:
    case SCRIPT_MAP:
        return task_check(to->task, transfer->err) && copy_map(transfer, value, depth);
    case SCRIPT_DATE:
        value->zone = time_zone_value(to, time_zone_of(transfer->from, *value)).zone;
        return !to->halted || error_set(transfer->err, ERR_ILLEGAL_ARGUMENT, "%s", to->halt.reason);
    case SCRIPT_GEO_POINT:
        *value = script_point(to, *(const ScriptPoint *)value->object);
        return true;
    default:
        value->len = 0; /* A double's spelling stays behind. */
        return value->type <= SCRIPT_DOUBLE ||
               error_set(transfer->err, ERR_ILLEGAL_ARGUMENT,
                         "a script's state may hold only numbers, booleans, strings, dates, "
                         "points, lists, arrays, sets and maps");
    }
}

bool script_transfer(ScriptRun *to, const ScriptRun *from, ScriptValue *value, Error *err)
{
    run_prepare(to);
    return copy_value(&(Transfer){to, from, err}, value, 0);
}

ScriptValue script_new_list(ScriptRun *run, const ScriptValue *items, size_t count)
{
    ScriptValue list = list_new(run, count);
    for (size_t i = 0; i < count; i++)
        list_add(run, list.list, items[i]);
    return list;
}
