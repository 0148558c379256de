/* Maps and their entries. */
#include "script/library/library.h"
#include "script/run/access.h"
#include "script/run/arithmetic.h"
#include "script/run/containers.h"
#include "script/run/evaluate.h"

static ScriptValue put_each(ScriptRun *run, ScriptValue map, ScriptMap *from)
{
    uint32_t cursor = 0;
    for (const MapEntry *entry; (entry = map_next(from, &cursor));) {
        TRY(map_put(run, map.map, entry->key, entry->value));
        TRY(run_spend(run, 1));
    }
    run->steps += from->used;
    return map;
}

/* The argument is a map or a capacity. */
static ScriptValue new_map(const Call *call)
{
    ScriptValue map = script_new_map(call->run);
    map.map->sorted = call->variant;
    if (call->count == 0 || call->args[0].type == SCRIPT_INT)
        return map;
    return call->args[0].type == SCRIPT_MAP ? put_each(call->run, map, call->args[0].map)
                                            : throw_cannot_cast(call->run, call->args[0], "Map");
}

static ScriptValue clone(const Call *call)
{
    ScriptValue copy = script_new_map(call->run);
    copy.map->sorted = call->self.map->sorted;
    return put_each(call->run, copy, call->self.map);
}

static ScriptValue size(const Call *call)
{
    return script_int((int32_t)call->self.map->len);
}

static ScriptValue is_empty(const Call *call)
{
    return script_boolean(call->self.map->len == 0);
}

static ScriptValue get(const Call *call)
{
    return element_read(call->run, call->self, call->args[0]);
}

static MapEntry *find_key(const Call *call)
{
    return map_find(call->run, call->self.map, call->args[0]);
}

static ScriptValue get_or_default(const Call *call)
{
    const MapEntry *entry = find_key(call);
    return entry ? entry->value : call->args[1];
}

static ScriptValue contains_key(const Call *call)
{
    return script_boolean(find_key(call) != NULL);
}

static ScriptValue contains_value(const Call *call)
{
    COLLECTION_FOR_EACH(item, call->run, map_view(call->self.map, VIEW_VALUES))
    if (values_equal(call->run, item.value, call->args[0]))
        return script_boolean(true);
    return script_boolean(false);
}

static ScriptValue put(const Call *call)
{
    return map_put(call->run, call->self.map, call->args[0], call->args[1]);
}

static ScriptValue put_if_absent(const Call *call)
{
    ScriptValue old = TRY(get(call));
    return old.type == SCRIPT_NULL ? put(call) : old;
}

static ScriptValue replace(const Call *call)
{
    return find_key(call) ? put(call) : script_null();
}

static ScriptValue put_all(const Call *call)
{
    TRY(put_each(call->run, call->self, call->args[0].map));
    return script_null();
}

static ScriptValue remove_key(const Call *call)
{
    MapEntry *entry = find_key(call);
    if (!entry)
        return script_null();
    map_remove(call->run, call->self.map, entry);
    return entry->value;
}

static ScriptValue clear(const Call *call)
{
    COLLECTION_FOR_EACH(key, call->run, map_view(call->self.map, VIEW_KEYS))
    collection_remove(call->run, map_view(call->self.map, VIEW_KEYS), &key.cursor);
    return script_null();
}

static ScriptValue view(const Call *call)
{
    return map_view(call->self.map, call->variant);
}

/* A null removes the key. */
static ScriptValue store(const Call *call, ScriptValue value)
{
    TRY(value);
    TRY(value.type == SCRIPT_NULL ? remove_key(call)
                                  : map_put(call->run, call->self.map, call->args[0], value));
    return value;
}

static ScriptValue compute_if_absent(const Call *call)
{
    ScriptValue old = TRY(get(call));
    return old.type != SCRIPT_NULL
               ? old
               : store(call, call_with(call->run, call->args[1], call->args[0]));
}

static ScriptValue compute(const Call *call)
{
    ScriptValue old = TRY(get(call));
    if (call->variant && old.type == SCRIPT_NULL)
        return old;
    return store(call, call_with_pair(call->run, call->args[1], call->args[0], old));
}

static ScriptValue merge(const Call *call)
{
    ScriptValue old = TRY(get(call));
    return store(call, old.type == SCRIPT_NULL
                           ? call->args[1]
                           : call_with_pair(call->run, call->args[2], old, call->args[1]));
}

/* The variant stores each result. */
static ScriptValue for_each(const Call *call)
{
    uint32_t cursor = 0;
    call->run->steps += call->self.map->used;
    for (const MapEntry *entry; (entry = map_next(call->self.map, &cursor));) {
        ScriptValue key = entry->key,
                    result = TRY(call_with_pair(call->run, call->args[0], key, entry->value));
        if (call->variant)
            TRY(map_put(call->run, call->self.map, key, result));
    }
    return script_null();
}

static ScriptValue entry_part(const Call *call)
{
    const BoundEntry *entry = call->self.object;
    return call->variant ? entry->value : entry->key;
}

static ScriptValue set_value(const Call *call)
{
    BoundEntry *entry = call->self.object;
    entry->value = call->args[0];
    return map_put(call->run, entry->map, entry->key, entry->value);
}

const Method map_methods[] = {
    STATIC("HashMap LinkedHashMap", "new", "", new_map),
    STATIC("HashMap LinkedHashMap", "new", "o", new_map),
    STATIC("TreeMap", "new", "", new_map, true),
    STATIC("TreeMap", "new", "m", new_map, true),
    STATIC("Collections", "emptyMap", "", new_map),
    METHOD("clone", ON(MAP), "", clone),
    METHOD("size", ON(MAP), "", size, .result = SCRIPT_INT),
    METHOD("isEmpty", ON(MAP), "", is_empty, .result = SCRIPT_BOOLEAN),
    METHOD("get", ON(MAP) | ON(DOC), "o", get, .result = PURE),
    METHOD("getOrDefault", ON(MAP), "oo", get_or_default, .result = PURE),
    METHOD("containsKey", ON(MAP), "o", contains_key, .result = SCRIPT_BOOLEAN),
    METHOD("containsValue", ON(MAP), "o", contains_value, .result = SCRIPT_BOOLEAN),
    METHOD("put", ON(MAP), "oo", put),
    METHOD("putIfAbsent", ON(MAP), "oo", put_if_absent),
    METHOD("replace", ON(MAP), "oo", replace),
    METHOD("putAll", ON(MAP), "m", put_all),
    METHOD("remove", ON(MAP), "o", remove_key),
    METHOD("clear", ON(MAP), "", clear),
    METHOD("keySet, values, entrySet", ON(MAP), "", view),
    METHOD("computeIfAbsent", ON(MAP), "of", compute_if_absent),
    METHOD("compute, computeIfPresent", ON(MAP), "of", compute),
    METHOD("merge", ON(MAP), "oof", merge),
    METHOD("forEach each, replaceAll", ON(MAP), "f", for_each),
    METHOD("getKey, getValue", ON(ENTRY), "", entry_part),
    METHOD("setValue", ON(ENTRY), "o", set_value),
    {0},
};
