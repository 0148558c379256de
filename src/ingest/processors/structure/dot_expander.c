/* Turns a key with dots into objects. */
#include "base/vec.h"
#include "ingest/field.h"

typedef struct Expander {
    Str key, path;
    bool override;
} Expander;

static bool is_expandable(Str key)
{
    return str_find(key, '.') != STR_NOT_FOUND && key.ptr[0] != '.' &&
           key.ptr[key.len - 1] != '.' && !memmem(key.ptr, key.len, "..", 2);
}

static bool compile(void *config, const Json *options, Arena *arena UNUSED, Error *err)
{
    Expander *expander = config;
    return ingest_option_text(options, "field", &expander->key, err) &&
           (str_is(expander->key, "*") || is_expandable(expander->key) ||
            error_set(err, ERR_PARSE, "[field] must be a wildcard, or names with dots between")) &&
           ingest_option_string(options, "path", &expander->path, err) &&
           ingest_option_bool(options, "override", &expander->override, err);
}

static ScriptValue appended(ScriptRun *values, ScriptValue present, ScriptValue more)
{
    ScriptValue list = present.type == SCRIPT_LIST ? present : script_new_list(values, &present, 1);
    if (more.type != SCRIPT_LIST)
        script_list_add(values, list, more);
    for (uint32_t i = 0, len = more.type == SCRIPT_LIST ? more.list->len : 0; i < len; i++)
        script_list_add(values, list, more.list->items[i]);
    return list;
}

/* Makes the objects on the way to the last name of `key`, and leaves `holder` at the innermost. A
 * value in the way is met before anything is made. */
static bool descend(IngestDoc *doc, ScriptValue *holder, Str key, Str *name, Error *err)
{
    size_t depth = 0;
    *name = key;
    for (size_t dot; (dot = str_find(*name, '.')) != STR_NOT_FOUND; depth++) {
        Str step = str_slice(*name, 0, dot);
        *name = str_skip(*name, dot + 1);
        const ScriptValue *child = script_map_find(doc->values, *holder, step);
        if (depth == JSON_MAX_DEPTH)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "cannot expand a key of over [%d] names",
                             JSON_MAX_DEPTH);
        if (child && child->type != SCRIPT_MAP)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "cannot expand [%.*s], because [%.*s] is not an object field, but a "
                             "value field",
                             STR_ARG(key), (int)(key.len - name->len - 1), key.ptr);
        ScriptValue next = child ? *child : script_new_map(doc->values);
        if (!child)
            script_map_put(doc->values, *holder, step, next);
        *holder = next;
    }
    return true;
}

static bool expand(const Expander *expander, IngestDoc *doc, ScriptValue map, Str key, Error *err)
{
    const ScriptValue *found = script_map_find(doc->values, map, key);
    if (!found)
        return true;
    ScriptValue value = *found, holder = map;
    Str name;
    if (!descend(doc, &holder, key, &name, err))
        return false;
    const ScriptValue *present = script_map_find(doc->values, holder, name);
    if (present && !expander->override)
        value = appended(doc->values, *present, value);
    script_map_put(doc->values, holder, name, value);
    script_map_remove(doc->values, map, key);
    return true;
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Expander *expander = config;
    IngestDoc *doc = run->doc;
    ScriptValue map = doc->ctx, key, value;
    if (expander->path.ptr && !ingest_read_as(doc, expander->path, SCRIPT_MAP, false, &map, err))
        return false;
    if (!str_is(expander->key, "*"))
        return expand(expander, doc, map, expander->key, err);
    ScriptValue keys = script_new_list(doc->values, NULL, 0);
    uint32_t cursor = 0;
    while (script_map_next(map, &cursor, &key, &value))
        if (key.type == SCRIPT_STRING && is_expandable(script_str(key)))
            script_list_add(doc->values, keys, key);
    VEC_FOR_EACH(dotted, keys.list)
        if (!expand(expander, doc, map, script_str(*dotted), err))
            return false;
    return script_host_spend(doc->values, cursor, err);
}

const ProcessorType dot_expander_processor = {"dot_expander", "field path override",
                                              sizeof(Expander), compile, apply};
