#include "base/vec.h"
#include "ingest/processor.h"

typedef struct Processor Processor;
typedef VEC(Processor) Processors;

struct Processor {
    const ProcessorType *type;
    void *config;
    Str tag;
    IngestScript condition;
    bool ignore_failure;
    Processors on_failure;
};

struct Pipeline {
    Str name;
    Processors processors, on_failure;
};

typedef struct PipelineCall {
    const Pipeline *pipeline;
    const struct PipelineCall *outer;
} PipelineCall;

static bool compile_list(Processors *list, const Json *json, Arena *arena, Error *err);

static bool compile_handlers(Processors *list, const Json *owner, Arena *arena, Error *err)
{
    const Json *json = json_get(owner, "on_failure");
    return !json || (compile_list(list, json, arena, err) &&
                     (list->len ||
                      error_set(err, ERR_PARSE, "[on_failure] processors list cannot be empty")));
}

static bool compile_processor(Processor *processor, const Json *options, Arena *arena, Error *err)
{
    const ProcessorType *type = processor->type = processor_type_find(options->key);
    if (!type)
        return error_set(err, ERR_PARSE, "No processor type exists with name [%.*s]",
                         STR_ARG(options->key));
    /* A script may be given as its source alone. */
    bool is_source = options->type == JSON_STRING && json_key_is(options, "script");
    const Json *condition = json_get(options, "if");
    processor->config = arena_alloc(arena, type->config_size + 1);
    return (is_source || json_expect(options, JSON_OBJECT, err)) &&
           ingest_options_check(options->key, options, type->options,
                                "if ignore_failure on_failure tag description", err) &&
           ingest_option_string(options, "tag", &processor->tag, err) &&
           ingest_option_bool(options, "ignore_failure", &processor->ignore_failure, err) &&
           (!condition || ingest_script_compile(&processor->condition, condition, arena, err)) &&
           compile_handlers(&processor->on_failure, options, arena, err) &&
           (!type->compile || type->compile(processor->config, options, arena, err));
}

static bool compile_list(Processors *list, const Json *json, Arena *arena, Error *err)
{
    if (!json_expect(json, JSON_ARRAY, err))
        return false;
    JSON_FOR_EACH(entry, json) {
        if (entry->type != JSON_OBJECT)
            return error_set(err, ERR_PARSE, "[%.*s] must hold objects", STR_ARG(json->key));
        JSON_FOR_EACH(options, entry) {
            Processor processor = {0};
            if (!compile_processor(&processor, options, arena, err))
                return false;
            vec_push(arena, list, processor);
        }
    }
    return true;
}

const Pipeline *pipeline_compile(Str name, const Json *body, Arena *arena, Error *err)
{
    Pipeline *pipeline = arena_new(arena, Pipeline);
    pipeline->name = name;
    const Json *processors = ingest_option_required(body, "processors", err),
               *version = json_get(body, "version"), *meta = json_get(body, "_meta");
    Str description;
    bool deprecated;
    bool ok = processors &&
              ingest_options_check(name, body,
                                   "processors on_failure description version _meta deprecated",
                                   NULL, err) &&
              ingest_option_string(body, "description", &description, err) &&
              ingest_option_bool(body, "deprecated", &deprecated, err) &&
              (!version || json_expect(version, JSON_INT, err)) &&
              (!meta || json_expect(meta, JSON_OBJECT, err)) &&
              compile_list(&pipeline->processors, processors, arena, err) &&
              compile_handlers(&pipeline->on_failure, body, arena, err);
    return ok ? pipeline : NULL;
}

IngestRun *ingest_run_create(PipelineStore store, Task *task, Arena *arena)
{
    IngestRun run = {.doc = ingest_doc_create(task, arena), .store = store, .arena = arena};
    return arena_copy(arena, &run, sizeof run);
}

const Pipeline *ingest_run_find(IngestRun *run, Str name, Error *err)
{
    const Pipeline *pipeline = str_map_get(&run->compiled, name);
    if (pipeline)
        return pipeline;
    const Json *body = run->store.find(run->store.context, name);
    if (!body) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "pipeline with id [%.*s] does not exist",
                  STR_ARG(name));
        return NULL;
    }
    name = arena_copy_str(run->arena, name);
    if ((pipeline = pipeline_compile(name, body, run->arena, err)))
        str_map_put(run->arena, &run->compiled, name, (void *)pipeline);
    return pipeline;
}

/* Overload, cancellation and the limit on steps are not the pipeline's to handle. */
static bool may_handle(const IngestRun *run, const Error *err)
{
    return run->steps <= PIPELINE_MAX_STEPS && err->kind != ERR_CANCELLED &&
           (error_kind_status(err->kind) == 400 || err->kind == ERR_FAIL_PROCESSOR);
}

static const Processor *run_list(const Processors *list, IngestRun *run, Error *err);

static bool handle_failure(const Processors *handlers, const Processor *failed, IngestRun *run,
                           Error *err)
{
    if (handlers->len == 0 || !may_handle(run, err))
        return false;
    IngestDoc *doc = run->doc;
    static const Str keys[] = {
        STR_INIT("on_failure_message"), STR_INIT("on_failure_processor_type"),
        STR_INIT("on_failure_processor_tag"), STR_INIT("on_failure_pipeline")};
    const Str facts[] = {str_from(err->reason), str_from(failed->type->name), failed->tag,
                         run->call->pipeline->name};
    ScriptValue outer[COUNT_OF(keys)];
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        outer[i] = script_map_get(doc->values, doc->ingest, keys[i]);
        script_map_put(doc->values, doc->ingest, keys[i],
                       facts[i].ptr ? script_copy_string(doc->values, facts[i]) : script_null());
    }
    bool ok = !run_list(handlers, run, err);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (outer[i].type == SCRIPT_NULL)
            script_map_remove(doc->values, doc->ingest, keys[i]);
        else
            script_map_put(doc->values, doc->ingest, keys[i], outer[i]);
    }
    return ok;
}

static bool run_processor(const Processor *processor, IngestRun *run, Error *err)
{
    if (++run->steps > PIPELINE_MAX_STEPS || run->depth > PIPELINE_MAX_DEPTH)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a pipeline may run at most [%d] processors for a document, nested at "
                         "most [%d] deep",
                         PIPELINE_MAX_STEPS, PIPELINE_MAX_DEPTH);
    ScriptValue wanted = script_boolean(true);
    if (!task_check(run->doc->task, err) ||
        (processor->condition.script &&
         !ingest_script_run(&processor->condition, run->doc, &wanted, err)))
        return false;
    if (wanted.type != SCRIPT_BOOLEAN)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[if] must give a boolean");
    return !wanted.integer || processor->type->run(processor->config, run, err);
}

/* Returns the processor that failed, or NULL. */
static const Processor *run_list(const Processors *list, IngestRun *run, Error *err)
{
    const Processor *failed = NULL;
    run->depth++;
    for (size_t i = 0; i < list->len && !failed && !run->doc->dropped; i++) {
        const Processor *processor = &list->items[i];
        if (!run_processor(processor, run, err) &&
            !(processor->ignore_failure && may_handle(run, err)) &&
            (run->depth > PIPELINE_MAX_DEPTH ||
             !handle_failure(&processor->on_failure, processor, run, err)))
            failed = processor;
    }
    run->depth--;
    return failed;
}

bool pipeline_run(const Pipeline *pipeline, IngestRun *run, Error *err)
{
    for (const PipelineCall *call = run->call; call; call = call->outer)
        if (call->pipeline == pipeline)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "Cycle detected for pipeline: %.*s",
                             STR_ARG(pipeline->name));
    IngestDoc *doc = run->doc;
    PipelineCall call = {pipeline, run->call};
    if (!call.outer)
        run->steps = 0;
    run->call = &call;
    script_map_put(doc->values, doc->ingest, STR("pipeline"), script_string(pipeline->name));
    const Processor *failed = run_list(&pipeline->processors, run, err);
    bool ok = !failed || handle_failure(&pipeline->on_failure, failed, run, err);
    run->call = call.outer;
    if (call.outer)
        script_map_put(doc->values, doc->ingest, STR("pipeline"),
                       script_string(call.outer->pipeline->name));
    else
        script_map_remove(doc->values, doc->ingest, STR("pipeline"));
    return ok;
}
