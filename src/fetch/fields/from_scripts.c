#include "fetch/fields/from_scripts.h"

struct ScriptFields {
    const ScriptFieldList *list;
    const ViewSegment *segment; /* The one that the runs have entered. */
    DocScriptRun **runs;
};

static bool read_field(const Json *definition, ScriptField *field, Error *err)
{
    if (!json_expect(definition, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, definition) {
        bool ok;
        if (json_key_is(member, "script"))
            ok = script_spec_parse(member, &field->script, err);
        else if (json_key_is(member, "ignore_failure"))
            ok = json_read_bool(member, &field->ignore_failure, err);
        else
            ok = error_set(err, ERR_PARSING, "Unknown key for a %s in [%.*s].",
                           json_token_name(member), STR_ARG(member->key));
        if (!ok)
            return false;
    }
    return json_get(definition, "script") ||
           error_set(err, ERR_PARSING, "script field [%.*s] needs a [script]",
                     STR_ARG(field->name));
}

bool script_fields_read(Arena *arena, const Json *object, ScriptFieldList *list, Error *err)
{
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(definition, object) {
        ScriptField field = {.name = definition->key};
        if (!read_field(definition, &field, err))
            return false;
        vec_push(arena, list, field);
    }
    return true;
}

ScriptFields *script_fields_bind(const ScriptFieldList *list, const ShardContext *shard, Error *err)
{
    ScriptFields *fields = arena_new(shard->arena, ScriptFields);
    fields->list = list;
    fields->runs = arena_array(shard->arena, DocScriptRun *, list->len);
    for (size_t i = 0; i < list->len; i++) {
        const DocScript *script =
            doc_script_bind(&list->items[i].script, SCRIPT_FOR_FIELD, shard, err);
        if (!script)
            return NULL;
        fields->runs[i] = doc_script_open(script, shard->arena);
    }
    return fields;
}

static bool write_result(DocScriptRun *run, const FetchedDoc *doc, JsonWriter *out, size_t *count,
                         Error *err)
{
    ScriptValue result;
    const ScriptList *values;
    if (!doc_script_value(run, doc->doc, 0, script_null(), &result, err) ||
        !script_elements(doc_script_run(run), result, &values, err))
        return false;
    VEC_FOR_EACH(value, values)
        if (!script_write_json(doc_script_run(run), *value, out, err))
            return false;
    *count = values->len;
    return true;
}

bool script_fields_write(ScriptFields *fields, FetchedDoc *doc, FieldsOutput *output, Error *err)
{
    /* An inner hit shows its scripts only its own object. */
    const Json *own_source = NULL;
    if (doc->shard->level.len && !(own_source = fetched_source_json(doc, err)))
        return false;
    for (size_t i = 0; i < fields->list->len; i++) {
        const ScriptField *field = &fields->list->items[i];
        if (fields->segment != doc->segment)
            doc_script_enter(fields->runs[i], doc->segment);
        doc_script_use_source(fields->runs[i], own_source);
        if (!fields_output_open(output, field->name))
            continue;
        size_t count = 0;
        if (!write_result(fields->runs[i], doc, output->out, &count, err) &&
            (!field->ignore_failure || err->kind != ERR_SCRIPT))
            return false;
        fields_output_close(output, count);
    }
    fields->segment = doc->segment;
    return true;
}
