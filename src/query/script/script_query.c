/* `script`: the documents for which a script gives true. */
#include "query/script/doc_script.h"
#include "query/types/options.h"

typedef struct ScriptQuery {
    Query base;
    ScriptSpec spec;
} ScriptQuery;

typedef struct ScriptWeight {
    Weight base;
    const DocScript *script;
} ScriptWeight;

typedef struct ScriptMatcher {
    Matcher base;
    const ShardContext *shard;
    DocScriptRun *run; /* NULL once it has failed. */
} ScriptMatcher;

static uint32_t next_window(Matcher *matcher, uint32_t from)
{
    return ((ScriptMatcher *)matcher)->run ? from : NO_WINDOW;
}

static void match(Matcher *base, uint32_t window, WindowBits *docs)
{
    ScriptMatcher *matcher = (ScriptMatcher *)base;
    Error err;
    if (matcher->run && !doc_script_filter(matcher->run, window, docs, &err)) {
        context_fail(matcher->shard, &err);
        matcher->run = NULL;
    }
    if (!matcher->run)
        window_clear(docs);
}

static Matcher *open(const Weight *weight, Workspace *workspace, UNUSED bool scored,
                     UNUSED Error *err)
{
    static const MatcherType type = {.next_window = next_window, .match = match};
    ScriptMatcher *matcher = matcher_create(workspace, &type, sizeof *matcher, UINT32_MAX);
    matcher->base.effort = RUNS_SCRIPT;
    matcher->shard = weight->shard;
    matcher->run = doc_script_open(((const ScriptWeight *)weight)->script, workspace->arena);
    doc_script_enter(matcher->run, workspace->segment);
    return &matcher->base;
}

static bool read_spec(OptionInput in, Error *err)
{
    return script_spec_parse(in.value, in.target, err);
}

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {REQUIRED_OPTION("script", read_spec, ScriptQuery, spec),
                                          {0}};
    return options_read(parser, body, options, query, err);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    static const WeightType type = {.open = open};
    const DocScript *script =
        doc_script_bind(&((const ScriptQuery *)query)->spec, SCRIPT_FOR_FILTER, binding.shard, err);
    if (!script || !binding_add_clauses(binding, 1, err))
        return NULL;
    ScriptWeight *weight = weight_create(binding, &type, sizeof *weight);
    weight->script = script;
    return &weight->base;
}

const QueryType script_query_type = {"script", sizeof(ScriptQuery), parse, bind};
