/* The kinds of option that processors share. */
#include "ingest/processor.h"

const Json *ingest_option_required(const Json *options, const char *name, Error *err)
{
    const Json *option = json_get(options, name);
    if (option && option->type != JSON_NULL)
        return option;
    error_set(err, ERR_PARSE, "[%s] required property is missing", name);
    return NULL;
}

bool ingest_option_template(const Json *options, const char *name, TextTemplate *template,
                            Arena *arena, Error *err)
{
    const Json *option = ingest_option_required(options, name, err);
    Str text;
    return option && json_read_string(option, &text, err) &&
           text_template_compile(template, text, arena, err);
}

bool ingest_option_bool(const Json *options, const char *name, bool *value, Error *err)
{
    const Json *option = json_get(options, name);
    return !option || json_read_bool(option, value, err);
}

bool ingest_option_string(const Json *options, const char *name, Str *value, Error *err)
{
    const Json *option = json_get(options, name);
    return !option || json_read_string(option, value, err);
}

bool ingest_options_check(Str owner, const Json *options, const char *known, const char *more,
                          Error *err)
{
    JSON_FOR_EACH(option, options)
        if (!str_is_listed(option->key, known) && !str_is_listed(option->key, more))
            return error_set(err, ERR_PARSE,
                             "[%.*s] doesn't support one or more provided configuration "
                             "parameters [%.*s]",
                             STR_ARG(owner), STR_ARG(option->key));
    return true;
}

bool ingest_script_compile(IngestScript *script, const Json *json, Arena *arena, Error *err)
{
    ScriptSpec spec;
    if (!script_spec_parse(json, &spec, err))
        return false;
    *script = (IngestScript){script_compile(&spec, SCRIPT_FOR_INGEST, arena, err), spec.params};
    return script->script != NULL;
}

bool ingest_script_run(const IngestScript *script, IngestDoc *doc, ScriptValue *result, Error *err)
{
    script_set(doc->values, SCRIPT_VARIABLE_CTX, doc->ctx);
    return script_host_run(doc->values, script->script, script->params, result, err);
}

bool value_option_compile(ValueOption *option, const Json *options, Arena *arena, Error *err)
{
    if (!ingest_option_string(options, "copy_from", &option->copy_from, err))
        return false;
    if (option->copy_from.ptr)
        return !json_get(options, "value") ||
               error_set(err, ERR_PARSE,
                         "[copy_from] cannot set both `copy_from` and `value` in the same "
                         "processor");
    const Json *value = ingest_option_required(options, "value", err);
    return value && value_template_compile(&option->value, value, arena, err);
}

bool value_option_get(const ValueOption *option, IngestDoc *doc, bool may_lack, ScriptValue *value,
                      Error *err)
{
    if (!option->copy_from.ptr)
        return value_template_render(&option->value, doc, value, err);
    const ScriptValue *found = ingest_require(doc, option->copy_from, err);
    *value = found ? *found : script_null();
    if (value->type <= SCRIPT_STRING)
        return found || may_lack;
    const Json *copy = ingest_doc_json(doc, *value, err);
    if (copy)
        *value = script_from_json(doc->values, copy);
    return copy != NULL;
}
