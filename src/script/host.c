#include "script/host.h"
#include "script/run/containers.h"

ScriptRun *script_host_create(ScriptContext context, Task *task, Arena *arena)
{
    Script *empty = arena_new(arena, Script);
    empty->context = context;
    ScriptRun *host = script_run_create(empty, NULL, task, arena);
    host->host = (Hosting){.owns_new = true, .step_limit = UINT64_MAX, .byte_limit = SIZE_MAX};
    return host;
}

bool script_host_run(ScriptRun *host, const Script *script, const Json *params, ScriptValue *result,
                     Error *err)
{
    const Script *own = host->script;
    host->script = script;
    script_set(host, SCRIPT_VARIABLE_PARAMS,
               params ? script_from_json(host, params) : script_new_map(host));
    bool ok = script_run(host, result, err);
    host->script = own;
    return ok;
}

ScriptValue *script_map_find(ScriptRun *run, ScriptValue map, Str key)
{
    run_prepare(run);
    MapEntry *entry = map_find(run, map.map, script_string(key));
    return entry ? &entry->value : NULL;
}

void script_map_remove(ScriptRun *run, ScriptValue map, Str key)
{
    run_prepare(run);
    MapEntry *entry = map_find(run, map.map, script_string(key));
    if (entry)
        map_remove(run, map.map, entry);
}

void script_list_add(ScriptRun *run, ScriptValue list, ScriptValue item)
{
    list_add(run, list.list, item);
}

void script_list_remove(ScriptRun *run, ScriptValue list, uint32_t index)
{
    list_remove(run, list.list, index);
}

bool script_list_add_absent(ScriptRun *run, ScriptValue list, ScriptValue items, Error *err)
{
    enum { COMPARED_MAX = 8 }; /* With more items, hashing the list costs less than scanning it. */
    run_prepare(run);
    uint32_t count = items.list->len;
    ScriptMap *seen = count > COMPARED_MAX ? script_new_map(run).map : NULL;
    for (uint32_t i = 0; seen && i < list.list->len && !run->halted; i++)
        map_put(run, seen, list.list->items[i], list.list->items[i]);
    for (uint32_t at = 0; at < count && !run->halted; at++) {
        ScriptValue item = items.list->items[at];
        bool found = seen && map_find(run, seen, item);
        for (uint32_t i = 0; !seen && i < list.list->len && !found && !run->halted; i++)
            found = values_equal(run, list.list->items[i], item);
        if (!found && seen)
            map_put(run, seen, item, item);
        if (!found)
            list_add(run, list.list, item);
    }
    return run_spend(run, count).type != THROWN || run_report(run, err);
}
