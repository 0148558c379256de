#include "script/host_limits.h"
#include "script/run/containers.h"

void script_host_allow(ScriptRun *host, uint64_t steps, size_t bytes)
{
    host->host.step_limit = host->steps + steps;
    host->host.byte_limit = host->bytes + bytes;
}

bool script_host_spend(ScriptRun *host, uint64_t steps, Error *err)
{
    host->steps += steps;
    if (LIKELY(host->steps <= host->host.step_limit && host->bytes <= host->host.byte_limit))
        return true;
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "the pipelines take more %s than one document of this size may",
                     host->bytes > host->host.byte_limit ? "memory" : "work");
}

bool script_host_spend_on(ScriptRun *host, ScriptValue value, Error *err)
{
    return script_host_spend(host,
                             value.type == SCRIPT_STRING ? value.len
                             : value.type == SCRIPT_LIST ? value.list->len
                                                         : 1,
                             err);
}

/* A container as it was. The live one stops being `lasting`, so that it is saved only once. */
struct Undo {
    Undo *next;
    void *container;
    size_t size;
    union {
        ScriptList list;
        ScriptMap map;
    } before;
};

static void *duplicate(ScriptRun *run, const void *data, size_t size)
{
    return data ? memcpy(run_alloc(run, size), data, size) : NULL;
}

static Undo *push_undo(ScriptRun *run, void *container, size_t size)
{
    Undo *undo = run_alloc(run, sizeof *undo);
    *undo = (Undo){.next = run->host.undo, .container = container, .size = size};
    memcpy(&undo->before, container, size);
    return run->host.undo = undo;
}

void list_save(ScriptRun *run, ScriptList *list)
{
    ScriptList *before = &push_undo(run, list, sizeof *list)->before.list;
    before->items = duplicate(run, list->items, list->len * sizeof *list->items);
    before->capacity = list->len;
    list->lasting = false;
}

void map_save(ScriptRun *run, ScriptMap *map)
{
    ScriptMap *before = &push_undo(run, map, sizeof *map)->before.map;
    before->entries = duplicate(run, map->entries, map->capacity * sizeof *map->entries);
    before->slots = duplicate(run, map->slots, sizeof *map->slots * map->capacity * 2);
    map->lasting = false;
}

void script_host_protect(ScriptRun *host)
{
    host->host.protects = true;
    host->host.owns_new = false;
}

bool script_host_restore(ScriptRun *host)
{
    bool changed = host->host.undo != NULL;
    for (const Undo *undo = host->host.undo; undo; undo = undo->next)
        memcpy(undo->container, &undo->before, undo->size);
    host->host.undo = NULL;
    host->host.protects = false;
    host->host.owns_new = true;
    return changed;
}
