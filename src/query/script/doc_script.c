#include "query/script/doc_script.h"
#include "query/script/memo.h"

/* With fewer documents than this so far, planning a batch or keeping results does not pay. */
enum { PLAN_AFTER_DOCS = 32, REMEMBER_AFTER_DOCS = 256, BATCH_LEAST_DOCS = 2 };

struct DocScript {
    const Script *script;
    const Json *params;
    const ShardContext *shard;
};

struct DocScriptRun {
    SegmentDocs docs;
    uint64_t docs_seen;
    ScriptBatch *plan;
    ScriptMemo *memo; /* For a script that has no plan. */
    bool needs_score;
    uint16_t offset; /* These two make a batch of one document. */
    DocBatch single;
};

const DocScript *doc_script_bind(const ScriptSpec *spec, ScriptContext context,
                                 const ShardContext *shard, Error *err)
{
    DocScript bound = {script_compile(spec, context, shard->arena, err), spec->params, shard};
    return bound.script ? arena_copy(shard->arena, &bound, sizeof bound) : NULL;
}

bool doc_script_needs_score(const DocScript *script)
{
    return script_uses(script->script, SCRIPT_VARIABLE_SCORE);
}

DocScriptRun *doc_script_open(const DocScript *script, Arena *arena)
{
    DocScriptRun *run = arena_new(arena, DocScriptRun);
    run->needs_score = doc_script_needs_score(script);
    segment_docs_init(&run->docs, script->shard,
                      script_run_create(script->script, script->params, script->shard->task, arena),
                      arena);
    return run;
}

ScriptRun *doc_script_run(DocScriptRun *run)
{
    return run->docs.run;
}

void doc_script_keep_values(DocScriptRun *run)
{
    run->docs.keeps_values = true;
}

void doc_script_enter(DocScriptRun *run, const ViewSegment *segment)
{
    run->docs.segment = segment;
}

void doc_script_use_source(DocScriptRun *run, const Json *source)
{
    run->docs.given_source = source;
}

void doc_script_enter_batch(DocScriptRun *run, const DocBatch *batch)
{
    run->docs.batch = batch;
    run->docs.epoch++;
}

static bool run_row(DocScriptRun *run, uint32_t row, float score, ScriptValue value,
                    ScriptValue *result, Error *err)
{
    ScriptRun *script = run->docs.run;
    run->docs.row = row;
    (run->docs.keeps_values ? script_forget_document : script_reset)(script);
    script_set(script, SCRIPT_VARIABLE_SCORE, script_double(score));
    script_set(script, SCRIPT_VARIABLE_VALUE, value);
    return script_run(script, result, err);
}

static bool run_to_double(DocScriptRun *run, uint32_t row, float score, double *out, Error *err)
{
    ScriptValue result;
    return run_row(run, row, score, script_null(), &result, err) &&
           script_to_double(run->docs.run, result, out, err);
}

static bool run_unscored(void *run, uint32_t row, double *out, Error *err)
{
    return run_to_double(run, row, 0, out, err);
}

/* Counts the batch's documents. */
static bool plan_is_due(DocScriptRun *run, const DocBatch *batch)
{
    bool was_early = run->docs_seen < PLAN_AFTER_DOCS;
    run->docs_seen += batch->count;
    return was_early && run->docs_seen >= PLAN_AFTER_DOCS;
}

static bool run_batch(DocScriptRun *run, const DocBatch *batch, const float *scores, double *out,
                      Error *err)
{
    doc_script_enter_batch(run, batch);
    if (plan_is_due(run, batch)) {
        script_reset(run->docs.run);
        run->plan = script_batch_plan(run->docs.run);
    }
    if (!run->plan && run->docs_seen >= REMEMBER_AFTER_DOCS && !run->needs_score &&
        !run->docs.keeps_values) {
        run->memo = run->memo ? run->memo : script_memo_create(&run->docs);
        return script_memo_run(run->memo, run_unscored, run, out, err);
    }
    uint32_t faulty[WINDOW_DOCS];
    uint32_t left =
        run->plan ? script_batch_run(run->plan, batch->count, scores, out, faulty) : batch->count;
    for (uint32_t i = 0; i < left; i++) {
        uint32_t row = run->plan ? faulty[i] : i;
        if (!run_to_double(run, row, scores ? scores[row] : 0, &out[row], err))
            return false;
    }
    return true;
}

bool doc_script_doubles(DocScriptRun *run, const DocBatch *batch, const float *scores, double *out,
                        Error *err)
{
    if (batch->count <= WINDOW_DOCS)
        return batch->count == 0 || run_batch(run, batch, scores, out, err);
    for (uint32_t start = 0; start < batch->count; start += WINDOW_DOCS) {
        DocBatch part = {.window = batch->window,
                         .count = MIN(batch->count - start, (uint32_t)WINDOW_DOCS),
                         .offsets = batch->offsets + start};
        if (!run_batch(run, &part, scores ? scores + start : NULL, out + start, err))
            return false;
    }
    return true;
}

SIMD_CLONES static uint64_t pack_truths(const double *truths)
{
    uint64_t word = 0;
    for (uint64_t i = 0; i < 64; i++)
        word |= (uint64_t)(truths[i] != 0) << i;
    return word;
}

bool doc_script_filter(DocScriptRun *run, uint32_t window, WindowBits *docs, Error *err)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    double truths[WINDOW_DOCS];
    DocBatch batch = {
        .window = window, .count = window_list(docs, offsets), .offsets = offsets, .bits = docs};
    batch.whole = batch.count == view_window_docs(run->docs.segment, window);
    if (!doc_script_doubles(run, &batch, NULL, truths, err))
        return false;
    uint64_t dense[WINDOW_WORDS + 1] = {0};
    for (uint32_t i = batch.count; i % 64; i++)
        truths[i] = 0;
    for (size_t i = 0; i < batch.count; i += 64)
        dense[i / 64] = pack_truths(truths + i);
    WindowBits places = *docs;
    window_and_spread(docs, &places, dense);
    return true;
}

bool doc_script_each(DocScriptRun *run, const DocBatch *batch, const float *scores,
                     DocScriptVisitor *visit, void *context, Error *err)
{
    doc_script_enter_batch(run, batch);
    for (uint32_t row = 0; row < batch->count; row++) {
        ScriptValue result;
        if (!run_row(run, row, scores ? scores[row] : 0, script_null(), &result, err) ||
            !visit(context, row, result, err))
            return false;
    }
    return true;
}

bool doc_script_apply(DocScriptRun *run, const DocBatch *batch, const float *scores, Error *err)
{
    doc_script_enter_batch(run, batch);
    if (plan_is_due(run, batch))
        run->plan = script_batch_plan(run->docs.run);
    uint32_t row = run->plan && batch->count >= BATCH_LEAST_DOCS
                       ? script_batch_apply(run->plan, batch->count, scores)
                       : 0;
    for (ScriptValue ignored; row < batch->count; row++)
        if (!run_row(run, row, scores[row], script_null(), &ignored, err))
            return false;
    return true;
}

bool doc_script_row(DocScriptRun *run, uint32_t row, float score, ScriptValue *result, Error *err)
{
    return run_row(run, row, score, script_null(), result, err);
}

size_t doc_script_input_count(const DocScriptRun *run)
{
    return run->needs_score ? SIZE_MAX : segment_docs_input_count(&run->docs);
}

ScriptColumn doc_script_input(DocScriptRun *run, size_t index)
{
    return run->docs.base.column(&run->docs.base, run->docs.fields.items[index].value);
}

bool doc_script_value(DocScriptRun *run, uint32_t doc, float score, ScriptValue value,
                      ScriptValue *result, Error *err)
{
    run->offset = (uint16_t)window_offset(doc);
    run->single = (DocBatch){.window = window_of(doc), .count = 1, .offsets = &run->offset};
    doc_script_enter_batch(run, &run->single);
    return run_row(run, 0, score, value, result, err);
}
