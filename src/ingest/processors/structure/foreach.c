/* Runs a processor for each element of a list, or member of an object, which it sees and may change
 * as `_ingest._value` and `_ingest._key`. */
#include "ingest/field.h"
#include "ingest/metadata.h"
#include "ingest/steps.h"

typedef struct ForEach {
    FieldOptions field;
    Processors body;
} ForEach;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    ForEach *loop = config;
    if (!field_options_compile(config, options, arena, err))
        return false;
    const Json *body = ingest_option_required(options, "processor", err);
    return body && json_expect(body, JSON_OBJECT, err) &&
           (body->len == 1 ||
            error_set(err, ERR_PARSE, "[processor] Must specify exactly one processor type")) &&
           processors_compile(&loop->body, body, arena, err);
}

/* `key` is NULL for an element. */
static bool visit(const ForEach *loop, IngestRun *run, ScriptValue *key, ScriptValue *value,
                  Error *err)
{
    IngestDoc *doc = run->doc;
    ScriptValue outer_key = key ? ingest_swap_fact(doc, STR("_key"), *key) : script_null();
    ScriptValue outer_value = ingest_swap_fact(doc, STR("_value"), *value);
    bool ok = processors_run(&loop->body, run, err);
    *value = script_map_get(doc->values, doc->ingest, STR("_value"));
    ingest_restore_fact(doc, STR("_value"), outer_value);
    if (key) {
        *key = script_map_get(doc->values, doc->ingest, STR("_key"));
        ingest_restore_fact(doc, STR("_key"), outer_key);
    }
    return ok;
}

/* Both walk a copy, since the processor may change the field itself. */
static bool visit_elements(const ForEach *loop, IngestRun *run, ScriptValue *list, Error *err)
{
    *list = script_new_list(run->doc->values, list->list->items, list->list->len);
    VEC_FOR_EACH(item, list->list)
        if (!visit(loop, run, NULL, item, err))
            return false;
    return true;
}

static bool visit_members(const ForEach *loop, IngestRun *run, ScriptValue *map, Error *err)
{
    ScriptRun *values = run->doc->values;
    ScriptValue pairs = script_new_list(values, NULL, 0), key, value;
    for (uint32_t cursor = 0; script_map_next(*map, &cursor, &key, &value);) {
        script_list_add(values, pairs, key);
        script_list_add(values, pairs, value);
    }
    *map = script_new_map(values);
    for (uint32_t i = 0; i < pairs.list->len; i += 2) {
        ScriptValue *pair = &pairs.list->items[i];
        Str name;
        if (!visit(loop, run, &pair[0], &pair[1], err) || !script_text(values, pair[0], &name, err))
            return false;
        if (!value_is_empty(pair[0]))
            script_map_put(values, *map, name, pair[1]);
    }
    return true;
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const ForEach *loop = config;
    ScriptValue value;
    if (!ingest_read(run->doc, loop->field.source, loop->field.ignore_missing, &value, err))
        return false;
    if (value.type == SCRIPT_NULL)
        return true;
    if (value.type != SCRIPT_LIST && value.type != SCRIPT_MAP)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "field [%.*s] of type [%s] cannot be cast to a list or map",
                         STR_ARG(loop->field.source), script_type_name(value.type));
    return (value.type == SCRIPT_LIST ? visit_elements : visit_members)(loop, run, &value, err) &&
           ingest_set(run->doc, loop->field.source, value, err);
}

const ProcessorType foreach_processor = {"foreach", "field processor ignore_missing",
                                         sizeof(ForEach), compile, apply};
