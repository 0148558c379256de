#include "ingest/functions.h"
#include "ingest/metadata.h"
#include "json/lenient.h"

typedef struct Parse {
    FieldOptions field;
    bool to_root;
    int merges;
    unsigned allowed;
} Parse;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    static const char *const strategies[] = {"replace", "merge", NULL};
    const char *strategy = "add_to_root_conflict_strategy";
    Parse *parse = config;
    bool duplicates = false, strict = true;
    if (!field_options_compile(config, options, arena, err) ||
        !ingest_option_bool(options, "add_to_root", &parse->to_root, err) ||
        !ingest_option_bool(options, "allow_duplicate_keys", &duplicates, err) ||
        !ingest_option_bool(options, "strict_json_parsing", &strict, err) ||
        !ingest_option_choice(options, strategy, strategies, &parse->merges, err))
        return false;
    parse->allowed = (duplicates ? JSON_DUPLICATE_KEYS : 0) | (strict ? 0 : JSON_TRAILING_CONTENT);
    const char *misfit = parse->to_root ? "target_field" : strategy;
    return !json_get(options, misfit) ||
           error_set(err, ERR_PARSE, "[%s] cannot be set while `add_to_root` is %s", misfit,
                     parse->to_root ? "true" : "false");
}

bool json_processor_parse(IngestDoc *doc, ScriptValue *value, unsigned allowed, Error *err)
{
    Str text;
    if (!script_text(doc->values, *value, &text, err) ||
        !script_host_spend(doc->values, text.len, err))
        return false;
    *value = script_null();
    if (str_trim(text).len == 0)
        return true;
    const Json *json = json_parse_leniently(doc->scratch, text, allowed, err);
    if (json)
        *value = script_from_json(doc->values, json);
    return json != NULL;
}

/* No deeper than the parser has let `parsed` be. */
bool json_processor_add(IngestDoc *doc, ScriptValue map, ScriptValue parsed, bool merges,
                        Error *err)
{
    if (parsed.type != SCRIPT_MAP)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "cannot add non-map fields to root of document");
    ScriptValue key, value;
    for (uint32_t cursor = 0; script_map_next(parsed, &cursor, &key, &value);) {
        ScriptValue present = merges && value.type == SCRIPT_MAP
                                  ? script_map_get(doc->values, map, script_str(key))
                                  : script_null();
        if (present.type == SCRIPT_MAP)
            json_processor_add(doc, present, value, true, err);
        else
            script_map_put(doc->values, map, script_str(key), value);
    }
    return true;
}

/* Else the text of a log line could choose the index that it goes to, or replace any document. */
static bool check_no_metadata(ScriptValue parsed, Error *err)
{
    ScriptValue key, value;
    for (uint32_t cursor = 0;
         parsed.type == SCRIPT_MAP && script_map_next(parsed, &cursor, &key, &value);)
        if (ingest_is_metadata(script_str(key)))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "cannot add the metadata field [%.*s] to root of document",
                             STR_ARG(script_str(key)));
    return true;
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Parse *parse = config;
    IngestDoc *doc = run->doc;
    const ScriptValue *found = ingest_require(doc, parse->field.source, err);
    if (!found)
        return false;
    ScriptValue value = *found;
    if (!json_processor_parse(doc, &value, parse->allowed, err))
        return false;
    if (!parse->to_root)
        return ingest_set(doc, parse->field.target, value, err);
    return check_no_metadata(value, err) &&
           json_processor_add(doc, doc->ctx, value, parse->merges, err);
}

const ProcessorType json_processor = {"json",
                                      "field target_field add_to_root allow_duplicate_keys "
                                      "add_to_root_conflict_strategy strict_json_parsing",
                                      sizeof(Parse), compile, apply};
