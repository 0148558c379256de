/* `boosting`: the matches of one query, demoted where another matches too. */
#include "query/types/scoring/functions.h"

typedef struct BoostingQuery {
    Query base;
    const Query *positive, *negative;
    float negative_boost;
} BoostingQuery;

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("positive", option_query, BoostingQuery, positive),
        REQUIRED_OPTION("negative", option_query, BoostingQuery, negative),
        REQUIRED_OPTION("negative_boost", option_boost, BoostingQuery, negative_boost),
        {0},
    };
    return options_read(parser, body, options, query, err);
}

static Weight *bind(const Query *base, Binding binding, Error *err)
{
    const BoostingQuery *query = (const BoostingQuery *)base;
    Factor factor = {.filter = query_bind_inner(query->negative,
                                                binding_unreported(binding_unscored(binding)), err),
                     .weight = query->negative_boost};
    if (!factor.filter)
        return NULL;
    Formula formula = formula_of(NULL);
    formula.boost = binding.boost;
    vec_push(binding.shard->arena, &formula.factors, factor);
    return bind_formula(binding, query->positive, 1, formula, err);
}

const QueryType boosting_query_type = {"boosting", sizeof(BoostingQuery), parse, bind};
