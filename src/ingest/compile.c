/* A pipeline's JSON to its processors. */
#include "ingest/field.h"
#include "ingest/steps.h"

static const Json **culprit_of(Arena *arena)
{
    static const char key;
    return arena_local(arena, &key, sizeof(const Json *));
}

const Json *pipeline_culprit(Arena *arena)
{
    return *culprit_of(arena);
}

static bool compile_list(Processors *list, const Json *json, Arena *arena, Error *err)
{
    if (!json)
        return true;
    if (!json_expect(json, JSON_ARRAY, err))
        return false;
    JSON_FOR_EACH(entry, json) {
        if (entry->type != JSON_OBJECT)
            return error_set(err, ERR_PARSE, "[%.*s] must hold objects", STR_ARG(json->key));
        if (!processors_compile(list, entry, arena, err))
            return false;
    }
    return true;
}

static bool compile_condition(Processor *processor, const Json *json, Arena *arena, Error *err)
{
    if (!json)
        return true;
    const Json *source = json_get(json, "source");
    processor->condition_text = (source ? source : json)->text;
    return ingest_script_compile(&processor->condition, json, arena, err);
}

static bool compile_processor(Processor *processor, const Json *options, Arena *arena, Error *err)
{
    const ProcessorType *type = processor->type = processor_type_find(options->key);
    if (!type)
        return error_set(err, ERR_PARSE, "No processor type exists with name [%.*s]",
                         STR_ARG(options->key));
    /* A script may be given as its source alone. */
    bool is_source = options->type == JSON_STRING && json_key_is(options, "script");
    const Json *handlers = json_get(options, "on_failure");
    processor->config = arena_alloc(arena, type->config_size + 1);
    return (is_source || json_expect(options, JSON_OBJECT, err)) &&
           ingest_options_check(options->key, options, type->options,
                                "if ignore_failure on_failure tag description", err) &&
           ingest_option_string(options, "tag", &processor->tag, err) &&
           ingest_option_string(options, "description", &processor->description, err) &&
           ingest_option_bool(options, "ignore_failure", &processor->ignore_failure, err) &&
           compile_condition(processor, json_get(options, "if"), arena, err) &&
           compile_list(&processor->on_failure, handlers, arena, err) &&
           (!handlers || processor->on_failure.len ||
            error_set(err, ERR_PARSE, "[on_failure] processors list cannot be empty")) &&
           (!type->compile || type->compile(processor->config, options, arena, err));
}

bool processors_compile(Processors *list, const Json *entry, Arena *arena, Error *err)
{
    JSON_FOR_EACH(options, entry) {
        Processor processor = {0};
        if (!compile_processor(&processor, options, arena, err)) {
            if (!pipeline_culprit(arena))
                *culprit_of(arena) = options;
            return false;
        }
        vec_push(arena, list, processor);
    }
    return true;
}

const Pipeline *pipeline_compile(Str name, const Json *body, Arena *arena, Error *err)
{
    Pipeline *pipeline = arena_new(arena, Pipeline);
    pipeline->name = name;
    const Json *processors = ingest_option_required(body, "processors", err),
               *handlers = json_get(body, "on_failure"), *version = json_get(body, "version"),
               *meta = json_get(body, "_meta");
    Str description;
    bool deprecated;
    static const char *const access_patterns[] = {"classic", "flexible", NULL};
    int flexible = false;
    bool ok =
        processors &&
        ingest_options_check(
            name, body, "processors on_failure description version _meta",
            "deprecated field_access_pattern created_date_millis modified_date_millis", err) &&
        ingest_option_string(body, "description", &description, err) &&
        ingest_option_bool(body, "deprecated", &deprecated, err) &&
        ingest_option_choice(body, "field_access_pattern", access_patterns, &flexible, err) &&
        (!version || json_expect(version, JSON_INT, err)) &&
        (!meta || json_expect(meta, JSON_OBJECT, err)) &&
        compile_list(&pipeline->processors, processors, arena, err) &&
        compile_list(&pipeline->on_failure, handlers, arena, err) &&
        (!handlers || pipeline->on_failure.len ||
         error_set(err, ERR_PARSE, "pipeline [%.*s] cannot have an empty on_failure option defined",
                   STR_ARG(name)));
    pipeline->flexible = flexible;
    return ok ? pipeline : NULL;
}
