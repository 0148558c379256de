#include "script/script.h"

static ScriptStore stored_scripts;

void script_use_store(ScriptStore store)
{
    stored_scripts = store;
}

static bool read_member(const Json *member, ScriptSpec *spec, Error *err)
{
    if (json_key_is(member, "source") || json_key_is(member, "inline")) {
        /* A template's source may be an object, whose text is then the template. */
        spec->source = member->text;
        return member->type == JSON_OBJECT || json_read_string(member, &spec->source, err);
    }
    if (json_key_is(member, "id"))
        return json_read_string(member, &spec->id, err);
    if (json_key_is(member, "lang"))
        return json_read_string(member, &spec->lang, err);
    if (json_key_is(member, "params")) {
        spec->params = member;
        return json_expect(member, JSON_OBJECT, err);
    }
    if (!json_key_is(member, "options"))
        return error_set(err, ERR_CONTENT_PARSE, "[script] unknown field [%.*s]",
                         STR_ARG(member->key));
    return json_expect(member, JSON_OBJECT, err) &&
           (member->len == 0 || json_get(member, "content_type") ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "illegal compiler options [%.*s] specified",
                      STR_ARG(member->text)));
}

bool script_spec_parse(const Json *json, ScriptSpec *spec, Error *err)
{
    *spec = (ScriptSpec){0};
    if (json->type == JSON_STRING) {
        spec->source = json->text.ptr ? json->text : STR("");
        return true;
    }
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json)
        if (!read_member(member, spec, err))
            return false;
    if (!spec->source.ptr == !spec->id.ptr)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "must specify either [source] for an inline script or [id] for a stored "
                         "script");
    return !spec->id.ptr || !spec->lang.len ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "illegally specified <lang> for a stored script");
}

bool script_spec_resolve(ScriptSpec *spec, Arena *arena, Error *err)
{
    if (spec->source.ptr)
        return true;
    const Json *stored =
        stored_scripts.find ? stored_scripts.find(stored_scripts.context, spec->id, arena) : NULL;
    const Json *source = json_get(stored, "source"), *lang = json_get(stored, "lang");
    if (!source || !lang)
        return error_set(err, ERR_NOT_FOUND, "unable to find script [%.*s] in cluster state",
                         STR_ARG(spec->id));
    spec->source = source->text;
    spec->lang = lang->text;
    return true;
}

bool script_context_find(Str name, ScriptContext *context, Error *err)
{
    static const struct {
        const char *name;
        ScriptContext context;
    } known[] = {
        {"painless_test", SCRIPT_FOR_TEST},
        {"filter", SCRIPT_FOR_FILTER},
        {"score", SCRIPT_FOR_SCORE},
        {"number_sort", SCRIPT_FOR_SORT},
        {"string_sort", SCRIPT_FOR_SORT},
        {"field", SCRIPT_FOR_FIELD},
        {"terms_set", SCRIPT_FOR_TERMS_SET},
        {"aggs", SCRIPT_FOR_AGGREGATION},
        {"bucket_aggregation", SCRIPT_FOR_BUCKETS},
        {"aggregation_selector", SCRIPT_FOR_BUCKETS},
        {"moving-function", SCRIPT_FOR_WINDOW},
        {"aggs_init", SCRIPT_FOR_STATE},
        {"aggs_map", SCRIPT_FOR_STATE_MAP},
        {"aggs_combine", SCRIPT_FOR_STATE},
        {"aggs_reduce", SCRIPT_FOR_STATES},
        {"update", SCRIPT_FOR_UPDATE},
        {"update_by_query", SCRIPT_FOR_UPDATE},
        {"reindex", SCRIPT_FOR_UPDATE},
        {"ingest", SCRIPT_FOR_INGEST},
        {"processor_conditional", SCRIPT_FOR_INGEST},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (str_is(name, known[i].name)) {
            *context = known[i].context;
            return true;
        }
    }
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "script context [%.*s] is unknown or not supported",
                     STR_ARG(name));
}
