/* `script_score`: a query whose matches a script scores. */
#include "query/types/scoring/functions.h"

typedef struct ScriptScoreQuery {
    Query base;
    const Query *query;
    ScriptSpec script;
    float min_score;
} ScriptScoreQuery;

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("query", option_query, ScriptScoreQuery, query),
        REQUIRED_OPTION("script", option_script, ScriptScoreQuery, script),
        OPTION("min_score", option_float, ScriptScoreQuery, min_score),
        {0},
    };
    return options_read(parser, body, options, query, err);
}

static Weight *bind(const Query *base, Binding binding, Error *err)
{
    const ScriptScoreQuery *query = (const ScriptScoreQuery *)base;
    Factor factor = {.function = function_of_script(binding.shard, &query->script, err),
                     .weight = 1};
    if (!factor.function)
        return NULL;
    Formula formula = formula_of(NULL);
    formula.boost_mode = BOOST_REPLACE;
    formula.boost = binding.scored ? binding.boost : base->boost;
    formula.min_score = query->min_score;
    vec_push(binding.shard->arena, &formula.factors, factor);
    return bind_formula(binding, query->query, 1, formula, err);
}

const QueryType script_score_query_type = {"script_score", sizeof(ScriptScoreQuery), parse, bind};
