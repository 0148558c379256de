/* `field()`, `$()` and `metadata()` where a script writes a document. */
#include "base/clock.h"
#include "script/library/library.h"
#include "script/run/access.h"
#include "script/run/arithmetic.h"
#include "script/run/containers.h"
#include "script/run/evaluate.h"
#include "script/run/text.h"

typedef struct SourceField {
    ScriptMap *root;
    ScriptValue path;
} SourceField;

/* Where a field's value is, or would go. `map` is NULL if the way to it is missing. */
typedef struct Place {
    ScriptMap *map;
    ScriptValue key;
    MapEntry *entry;
} Place;

/* A dot steps into an object, unless a key has the whole rest of the path. */
static Place locate(const Call *call, bool creates)
{
    const SourceField *field = call->self.object;
    Place place = {.map = field->root, .key = field->path};
    while (!(place.entry = map_find(call->run, place.map, place.key))) {
        size_t dot = str_find(script_str(place.key), '.');
        if (dot == STR_NOT_FOUND)
            break;
        ScriptValue name = string_slice(place.key, 0, dot);
        const MapEntry *step = map_find(call->run, place.map, name);
        if ((step ? step->value.type != SCRIPT_MAP : !creates) ||
            run_spend(call->run, dot).type == THROWN)
            return (Place){0};
        ScriptValue inner = step ? step->value : script_new_map(call->run);
        if (!step)
            map_put(call->run, place.map, name, inner);
        place = (Place){.map = inner.map, .key = string_slice(place.key, dot + 1, place.key.len)};
    }
    return place;
}

static ScriptValue context_map(ScriptRun *run)
{
    ScriptValue ctx = run->variables[SCRIPT_VARIABLE_CTX];
    return ctx.type == SCRIPT_MAP ? ctx : throw_cannot_cast(run, ctx, "Map");
}

static ScriptValue open_field(const Call *call)
{
    ScriptRun *run = call->run;
    ScriptValue root = call->self.type == SCRIPT_MAP ? call->self : TRY(context_map(run));
    if (call->self.type != SCRIPT_MAP && run->script->context == SCRIPT_FOR_UPDATE)
        root = script_map_get(run, root, STR("_source"));
    if (root.type != SCRIPT_MAP)
        return throw_cannot_cast(run, root, "Map");
    return run_object(run, SCRIPT_SOURCE_FIELD, SourceField, root.map, call->args[0]);
}

/* The list that the field holds, or else a new one of its value. */
static ScriptValue values_of(const Call *call)
{
    const MapEntry *entry = locate(call, false).entry;
    if (entry && entry->value.type == SCRIPT_LIST)
        return entry->value;
    ScriptValue values = list_new(call->run, 1);
    if (entry)
        list_add(call->run, values.list, entry->value);
    return values;
}

ScriptValue source_field_values(ScriptRun *run, ScriptValue field)
{
    return values_of(&(Call){.run = run, .self = field});
}

static ScriptValue get(const Call *call)
{
    if (call->count == 1) {
        const MapEntry *entry = locate(call, false).entry;
        return entry ? entry->value : call->args[0];
    }
    const ScriptList *values = values_of(call).list;
    int64_t index = call->args[0].integer;
    return (uint64_t)index < values->len ? values->items[index] : call->args[1];
}

static ScriptValue get_by_name(const Call *call)
{
    return get(&(Call){
        .run = call->run, .self = TRY(open_field(call)), .args = call->args + 1, .count = 1});
}

static ScriptValue exists(const Call *call)
{
    return script_boolean(locate(call, false).entry != NULL);
}

static ScriptValue size(const Call *call)
{
    uint32_t len = values_of(call).list->len;
    return call->variant ? script_boolean(len == 0) : script_int((int32_t)len);
}

static ScriptValue store(const Call *call, ScriptValue value)
{
    Place place = locate(call, true);
    if (!place.map)
        return run_throw(call->run, "IllegalArgument",
                         "a value that is no object is in the way of [%.*s]",
                         STR_ARG(script_str(((const SourceField *)call->self.object)->path)));
    TRY(map_put(call->run, place.map, place.key, value));
    return call->self;
}

static ScriptValue set(const Call *call)
{
    return store(call, call->args[0]);
}

static ScriptValue append_value(const Call *call, ScriptValue value)
{
    ScriptValue values = values_of(call);
    list_add(call->run, values.list, value);
    return store(call, values);
}

static ScriptValue append(const Call *call)
{
    return append_value(call, call->args[0]);
}

static ScriptValue add_document(const Call *call)
{
    ScriptValue document = script_new_map(call->run);
    TRY(exists(call).integer ? append_value(call, document) : store(call, document));
    return document;
}

static ScriptValue remove_field(const Call *call)
{
    Place place = locate(call, false);
    if (place.entry)
        map_remove(call->run, place.map, place.entry);
    return script_null();
}

static ScriptValue transform(const Call *call)
{
    const MapEntry *entry = locate(call, false).entry;
    if (!entry)
        return call->self;
    ScriptValue value = entry->value;
    if (value.type != SCRIPT_LIST)
        return store(call, TRY(call_with(call->run, call->args[0], value)));
    COLLECTION_FOR_EACH(item, call->run, value)
    TRY(element_write(call->run, value, script_int((int32_t)item.cursor - 1),
                      TRY(call_with(call->run, call->args[0], item.value))));
    return call->self;
}

static ScriptValue deduplicate(const Call *call)
{
    ScriptValue values = values_of(call);
    return values.list->len < 2
               ? call->self
               : store(call, collection_copy(call->run, TRY(set_of(call->run, values))));
}

static ScriptValue remove_matching(const Call *call)
{
    const MapEntry *entry = locate(call, false).entry;
    bool is_list = entry && entry->value.type == SCRIPT_LIST;
    ScriptValue values = values_of(call), kept = list_new(call->run, values.list->len);
    COLLECTION_FOR_EACH(item, call->run, values)
    {
        ScriptValue verdict = TRY(call_with(call->run, call->args[0], item.value));
        if (verdict.type != SCRIPT_BOOLEAN)
            return throw_cannot_cast(call->run, verdict, "boolean");
        if (!verdict.integer)
            list_add(call->run, kept.list, item.value);
    }
    if (!is_list && kept.list->len == 0)
        remove_field(call);
    return is_list ? store(call, kept) : call->self;
}

/* The field then stands for its new place. Only the second variant replaces what is there. */
static ScriptValue move(const Call *call)
{
    SourceField *field = call->self.object;
    Call target = {.run = call->run, .self = call->args[0]};
    if (target.self.type == SCRIPT_STRING)
        target.self =
            run_object(call->run, SCRIPT_SOURCE_FIELD, SourceField, field->root, call->args[0]);
    if (target.self.type != SCRIPT_SOURCE_FIELD)
        return throw_cannot_cast(call->run, target.self, "String");
    const SourceField *destination = target.self.object;
    if (!call->variant && exists(&target).integer)
        return run_throw(call->run, "IllegalArgument",
                         "Cannot move to non-empty destination [%.*s]",
                         STR_ARG(script_str(destination->path)));
    Place from = locate(call, false);
    if (from.entry) {
        ScriptValue value = from.entry->value;
        map_remove(call->run, from.map, from.entry);
        if (store(&target, value).type == THROWN) {
            map_put(call->run, from.map, from.key, value);
            return SIGNAL(THROWN);
        }
    } else {
        remove_field(&target);
    }
    *field = *destination;
    return call->self;
}

static ScriptValue metadata(const Call *call)
{
    return object_value(SCRIPT_METADATA, TRY(context_map(call->run)).map);
}

enum { METADATA_NOW = 6 };
static const char *const metadata_keys[] = {"_index", "_id",           "_routing", "_version",
                                            "op",     "_version_type", "_now"};

static ScriptValue get_metadata(const Call *call)
{
    const char *key = metadata_keys[call->variant];
    const MapEntry *entry = map_find(call->run, call->self.map, script_string(str_from(key)));
    if (!entry && call->run->script->context == SCRIPT_FOR_UPDATE)
        return run_throw(call->run, "UnsupportedOperation", "%s is unavailable for insert",
                         key + (key[0] == '_'));
    if (!entry && call->variant == METADATA_NOW) {
        call->run->has_varied = true;
        return (ScriptValue){.type = SCRIPT_DATE, .integer = clock_epoch_millis()};
    }
    if (entry && call->variant == METADATA_NOW && entry->value.type == SCRIPT_LONG)
        return (ScriptValue){.type = SCRIPT_DATE, .integer = entry->value.integer};
    return entry ? entry->value : script_null();
}

static ScriptValue set_metadata(const Call *call)
{
    return map_put(call->run, call->self.map, script_string(str_from(metadata_keys[call->variant])),
                   call->args[0]);
}

const Method source_field_methods[] = {
    FUNCTION("field", CONTEXTS_WITH_CTX, "s", open_field),
    FUNCTION("$", CONTEXTS_WITH_CTX, "so", get_by_name),
    METHOD("field", ON(MAP), "s", open_field),
    METHOD("get", ON(SOURCE_FIELD), "o", get),
    METHOD("get", ON(SOURCE_FIELD), "io", get),
    METHOD("exists", ON(SOURCE_FIELD), "", exists),
    METHOD("size, isEmpty", ON(SOURCE_FIELD), "", size),
    METHOD("set", ON(SOURCE_FIELD), "o", set),
    METHOD("append", ON(SOURCE_FIELD), "o", append),
    METHOD("doc", ON(SOURCE_FIELD), "", add_document),
    METHOD("remove", ON(SOURCE_FIELD), "", remove_field),
    METHOD("transform", ON(SOURCE_FIELD), "f", transform),
    METHOD("deduplicate", ON(SOURCE_FIELD), "", deduplicate),
    METHOD("removeValuesIf", ON(SOURCE_FIELD), "f", remove_matching),
    METHOD("move, overwrite", ON(SOURCE_FIELD), "o", move),
    FUNCTION("metadata", CONTEXTS_WITH_CTX, "", metadata),
    METHOD("getIndex, getId, getRouting, getVersion, getOp, getVersionType, getNow", ON(METADATA),
           "", get_metadata),
    METHOD("setIndex, setId, setRouting, setVersion, setOp, setVersionType", ON(METADATA), "o",
           set_metadata),
    {0},
};
