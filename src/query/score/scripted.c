/* A script as a score function. */
#include "query/score/function.h"

typedef struct Scripted {
    ScoreFunction base;
    const DocScript *script;
    Str source;
} Scripted;

typedef struct ScriptedRun {
    FunctionRun base;
    DocScriptRun *script;
} ScriptedRun;

static void scripted_open(FunctionRun *base)
{
    ScriptedRun *run = (ScriptedRun *)base;
    run->script =
        doc_script_open(((const Scripted *)base->function)->script, base->workspace->arena);
    doc_script_enter(run->script, base->workspace->segment);
}

static bool scripted_evaluate(FunctionRun *run, const DocBatch *batch, const float *scores,
                              double *out, Error *err)
{
    if (!doc_script_doubles(((ScriptedRun *)run)->script, batch, scores, out, err))
        return false;
    uint32_t invalid = first_invalid_score(out, batch->count);
    return invalid == batch->count ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "script_score script returned an invalid score [%s] for doc [%u]. Must be a "
                     "non-negative score!",
                     double_text(out[invalid]).text,
                     window_base(batch->window) + batch->offsets[invalid]);
}

static double scripted_bound(UNUSED FunctionRun *run, UNUSED uint32_t window)
{
    return INFINITY;
}

static void scripted_describe(const ScoreFunction *function, Buf *out)
{
    buf_format(out, "script score function, computed with script:\"%.*s\"",
               STR_ARG(((const Scripted *)function)->source));
}

const ScoreFunction *function_of_script(const ShardContext *shard, const ScriptSpec *spec,
                                        Error *err)
{
    static const FunctionType type = {.run_size = sizeof(ScriptedRun),
                                      .open = scripted_open,
                                      .evaluate = scripted_evaluate,
                                      .bound = scripted_bound,
                                      .describe = scripted_describe};
    const DocScript *script = doc_script_bind(spec, SCRIPT_FOR_SCORE, shard, err);
    if (!script)
        return NULL;
    Scripted *scripted = arena_new(shard->arena, Scripted);
    *scripted = (Scripted){
        {&type, doc_script_needs_score(script)}, script, spec->id.ptr ? spec->id : spec->source};
    return &scripted->base;
}
