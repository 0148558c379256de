#include "ingest/trace.h"
#include "ingest/metadata.h"

extern const ProcessorType pipeline_processor;

typedef struct Outcome {
    const Error *failure;
    bool ignored, wanted, shows_document;
} Outcome;

static const char *status_of(Outcome outcome, const IngestDoc *doc)
{
    if (outcome.failure)
        return outcome.ignored ? "error_ignored" : "error";
    return !outcome.wanted ? "skipped" : doc->dropped ? "dropped" : "success";
}

static void put_heading(const Processor *processor, Outcome outcome, const IngestRun *run)
{
    JsonWriter *out = run->trace->out;
    json_put_text(out, "processor_type", processor->type->name);
    json_put_text(out, "status", status_of(outcome, run->doc));
    if (processor->description.ptr)
        json_put_string(out, "description", processor->description);
    if (processor->tag.ptr)
        json_put_string(out, "tag", processor->tag);
    if (!processor->condition.script || (outcome.failure && !outcome.wanted))
        return;
    json_put_object(out, "if");
    json_put_string(out, "condition", processor->condition_text);
    json_put_bool(out, "result", outcome.wanted);
    json_end_object(out);
}

/* False if the document cannot be written, which then is the processor's failure. */
static bool report(const Processor *processor, Outcome outcome, IngestRun *run, Error *err)
{
    JsonWriter *out = run->trace->out;
    JsonMark start = json_mark(out);
    json_begin_object(out);
    put_heading(processor, outcome, run);
    if (outcome.failure && outcome.ignored)
        json_put_object(out, "ignored_error");
    if (outcome.failure)
        run->trace->put_error(out, outcome.failure);
    if (outcome.failure && outcome.ignored)
        json_end_object(out);
    if (outcome.failure ? outcome.ignored : outcome.shows_document && !run->doc->dropped) {
        json_put_object(out, "doc");
        if (!ingest_put_outcome(run->doc, out, err)) {
            json_rewind(out, start);
            report(processor, (Outcome){.failure = err, .wanted = outcome.wanted}, run, err);
            return false;
        }
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

bool trace_unrun(const Processor *processor, IngestRun *run, const Error *failure, Error *err)
{
    Outcome outcome = {.failure = failure, .ignored = processor->ignore_failure};
    return report(processor, outcome, run, err) && !failure;
}

bool trace_run(const Processor *processor, IngestRun *run, Error *err)
{
    JsonWriter *out = run->trace->out;
    JsonMark start = json_mark(out);
    bool calls = processor->type == &pipeline_processor;
    if (calls)
        report(processor, (Outcome){.wanted = true}, run, err);
    size_t announced = out->buf.len;
    run->missed_call = false;
    bool ok = processor->type->run(processor->config, run, err);
    bool missed = calls && run->missed_call;
    run->missed_call = false;
    /* The processors of a called pipeline speak for it, unless the call itself was at fault. */
    if (calls && !missed && (ok || (out->buf.len > announced && err->kind != ERR_PIPELINE_CYCLE)))
        return ok;
    json_rewind(out, start);
    Outcome outcome = {.failure = ok && !missed ? NULL : err,
                       .ignored = ok || processor->ignore_failure,
                       .wanted = true,
                       .shows_document = true};
    return report(processor, outcome, run, err) && ok;
}
