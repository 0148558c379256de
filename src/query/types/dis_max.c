/* `dis_max`: any of several queries, scored by the best. */
#include "query/types/options.h"
#include "query/weight/compound.h"

typedef struct DisMaxQuery {
    Query base;
    QueryList queries;
    float tie_breaker;
} DisMaxQuery;

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("queries", option_queries, DisMaxQuery, queries),
        OPTION("tie_breaker", option_tie_breaker, DisMaxQuery, tie_breaker),
        {0},
    };
    return options_read(parser, body, options, query, err);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const DisMaxQuery *best = (const DisMaxQuery *)query;
    WeightList parts = {0};
    VEC_FOR_EACH(inner, &best->queries) {
        Weight *weight = query_bind_inner(*inner, binding, err);
        if (!weight)
            return NULL;
        vec_push(binding.shard->arena, &parts, weight);
    }
    return weight_of_best(binding, &parts, best->tie_breaker);
}

const QueryType dis_max_query_type = {"dis_max", sizeof(DisMaxQuery), parse, bind};
