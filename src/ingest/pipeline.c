/* Runs processors in turn, handles their failures, and keeps them within a document's limits. */
#include "ingest/functions.h"
#include "ingest/metadata.h"
#include "ingest/trace.h"

/* Each limit has a fixed part, and one for each byte of the source. */
enum {
    STEPS_BASE = 100000,
    STEPS_PER_BYTE = 10,
    WORK_BASE = 200000000,
    WORK_PER_BYTE = 1000,
    MEMORY_BASE = 256 << 20,
    MEMORY_PER_BYTE = 64,
};

typedef struct PipelineCall {
    const Pipeline *pipeline;
    const struct PipelineCall *outer;
} PipelineCall;

IngestRun *ingest_run_create(PipelineStore store, Task *task, Arena *arena)
{
    IngestRun run = {.doc = ingest_doc_create(task, arena), .store = store, .arena = arena};
    script_host_supply(run.doc->values, ingest_call_function, run.doc);
    return arena_copy(arena, &run, sizeof run);
}

bool ingest_run_load(IngestRun *run, const IngestAddress *address, Str source, Error *err)
{
    run->terminated = run->rerouted = run->notes_failures = false;
    run->handled_failure = STR_NONE;
    run->steps_left = STEPS_BASE + STEPS_PER_BYTE * (int64_t)source.len;
    run->scratch_limit = MEMORY_BASE + MEMORY_PER_BYTE * source.len;
    if (!ingest_doc_load(run->doc, address, source, err))
        return false;
    script_host_allow(run->doc->values, WORK_BASE + WORK_PER_BYTE * source.len, run->scratch_limit);
    return ingest_refuse_conditions(run->doc, err);
}

const Pipeline *ingest_run_find(IngestRun *run, Str name, Error *err)
{
    const Pipeline *found = str_map_get(&run->compiled, name);
    if (found)
        return found;
    const Json *body = run->store.find(run->store.context, name);
    if (!body) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "pipeline with id [%.*s] does not exist",
                  STR_ARG(name));
        return NULL;
    }
    name = arena_copy_str(run->arena, name);
    /* A pipeline that has stopped compiling is tried again for each document. */
    Arena *own = arena_create_child(run->arena);
    found = run->store.find_compiled ? run->store.find_compiled(run->store.context, name, own, err)
                                     : pipeline_compile(name, body, own, err);
    if (!found) {
        arena_free(own);
        return NULL;
    }
    Pipeline *counted = arena_copy(own, found, sizeof *found);
    if (run->store.open_tallies)
        counted->tallies =
            run->store.open_tallies(run->store.context, name, 1 + found->processors.len, own);
    str_map_put(run->arena, &run->compiled, name, counted);
    return counted;
}

Tally *pipeline_tally(const Pipeline *pipeline)
{
    return pipeline->tallies;
}

static bool check_limits(const IngestRun *run, Error *err)
{
    if (run->steps_left < 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a document may go through at most [%d] processors and [%d] more for each "
                         "of its bytes, nested at most [%d] deep",
                         STEPS_BASE, STEPS_PER_BYTE, PIPELINE_MAX_DEPTH);
    if (arena_size(run->doc->scratch) > run->scratch_limit)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "the pipelines take more memory than one document of this size may");
    return script_host_spend(run->doc->values, 0, err);
}

/* Overload, cancellation and the limits are not the pipeline's to handle. */
static bool may_handle(const IngestRun *run, Error *err)
{
    bool is_own_fault = error_kind_status(err->kind) == 400
                            ? err->kind != ERR_CANCELLED
                            : err->kind == ERR_FAIL_PROCESSOR || err->kind == ERR_PIPELINE_CYCLE ||
                                  err->kind == ERR_INTERNAL;
    return is_own_fault && check_limits(run, err);
}

static void note_failure(IngestRun *run, const Processor *failed, const Error *err)
{
    if (run->notes_failures && !run->handled_failure.ptr)
        run->handled_failure =
            arena_format(run->doc->scratch, "processor [%s] failed: %s%s%s", failed->type->name,
                         err->reason, err->cause_kind == ERR_NONE ? "" : ": ",
                         err->cause_kind == ERR_NONE ? "" : err->cause_reason);
}

static const Processor *run_list(const Processors *list, Tally *tallies, IngestRun *run,
                                 Error *err);

static bool handle_failure(const Processors *handlers, const Processor *failed, IngestRun *run,
                           Error *err)
{
    if (handlers->len == 0 || !may_handle(run, err))
        return false;
    note_failure(run, failed, err);
    IngestDoc *doc = run->doc;
    static const Str keys[] = {
        STR_INIT("on_failure_message"), STR_INIT("on_failure_processor_type"),
        STR_INIT("on_failure_processor_tag"), STR_INIT("on_failure_pipeline")};
    const Str facts[] = {str_from(err->reason), str_from(failed->type->name), failed->tag,
                         run->call->pipeline->name};
    ScriptValue outer[COUNT_OF(keys)];
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        outer[i] = ingest_swap_fact(
            doc, keys[i], facts[i].ptr ? script_copy_string(doc->values, facts[i]) : script_null());
    bool ok = !run_list(handlers, NULL, run, err);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        ingest_restore_fact(doc, keys[i], outer[i]);
    return ok;
}

static bool test_condition(const Processor *processor, IngestDoc *doc, bool *wanted, Error *err)
{
    ScriptValue result;
    script_host_protect(doc->values);
    bool ok = ingest_script_run(&processor->condition, doc, &result, err);
    if (script_host_restore(doc->values) && ok)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[if] may not change the document");
    if (ok && result.type != SCRIPT_BOOLEAN)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[if] must give a boolean");
    *wanted = ok && result.integer;
    return ok;
}

static bool run_processor(const Processor *processor, Tally *tally, IngestRun *run, Error *err)
{
    run->steps_left = run->depth > PIPELINE_MAX_DEPTH ? -1 : run->steps_left - 1;
    bool wanted = true;
    if (!check_limits(run, err) || !task_check(run->doc->task, err) ||
        (processor->condition.script && !test_condition(processor, run->doc, &wanted, err))) {
        tally_end(tally, tally_start(tally), false);
        return run->trace && trace_unrun(processor, run, err, err);
    }
    if (UNLIKELY(run->trace))
        return wanted ? trace_run(processor, run, err) : trace_unrun(processor, run, NULL, err);
    if (!wanted)
        return true;
    int64_t start = tally_start(tally);
    bool ok = processor->type->run(processor->config, run, err);
    tally_end(tally, start, ok);
    return ok;
}

static bool recover(const Processor *failed, IngestRun *run, Error *err)
{
    if (!failed->ignore_failure)
        return handle_failure(&failed->on_failure, failed, run, err);
    if (!may_handle(run, err))
        return false;
    note_failure(run, failed, err);
    return true;
}

/* Returns the processor that failed, or NULL. */
static const Processor *run_list(const Processors *list, Tally *tallies, IngestRun *run, Error *err)
{
    const Processor *failed = NULL;
    run->depth++;
    for (size_t i = 0; i < list->len && !failed && !ingest_run_stopped(run); i++) {
        const Processor *processor = &list->items[i];
        if (!run_processor(processor, tallies ? &tallies[i] : NULL, run, err) &&
            !recover(processor, run, err))
            failed = processor;
    }
    run->depth--;
    return failed;
}

bool processors_run(const Processors *list, IngestRun *run, Error *err)
{
    const IngestTrace *trace = run->trace;
    run->trace = NULL;
    bool ok = !run_list(list, NULL, run, err);
    run->trace = trace;
    return ok;
}

bool pipeline_run(const Pipeline *pipeline, IngestRun *run, Error *err)
{
    for (const PipelineCall *call = run->call; call; call = call->outer)
        if (call->pipeline == pipeline)
            return error_set(err, ERR_PIPELINE_CYCLE, "Cycle detected for pipeline: %.*s",
                             STR_ARG(pipeline->name));
    PipelineCall call = {pipeline, run->call};
    run->call = &call;
    run->doc->flexible = pipeline->flexible;
    ScriptValue outer = ingest_swap_fact(run->doc, STR("pipeline"), script_string(pipeline->name));
    int64_t start = tally_start(pipeline->tallies);
    const Processor *failed =
        run_list(&pipeline->processors, pipeline->tallies ? pipeline->tallies + 1 : NULL, run, err);
    bool ok = !failed || handle_failure(&pipeline->on_failure, failed, run, err);
    tally_end(pipeline->tallies, start, ok);
    ingest_restore_fact(run->doc, STR("pipeline"), outer);
    run->call = call.outer;
    run->doc->flexible = call.outer && call.outer->pipeline->flexible;
    run->terminated = false;
    return ok;
}
