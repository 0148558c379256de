/* `constant_score`: a filter whose matches all score the boost. */
#include "query/types/options.h"

typedef struct ConstantScoreQuery {
    Query base;
    const Query *filter;
} ConstantScoreQuery;

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("filter", option_query, ConstantScoreQuery, filter), {0}};
    return options_read(parser, body, options, query, err);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const Query *filter = ((const ConstantScoreQuery *)query)->filter;
    return weight_with_constant_score(query_bind_inner(filter, binding_unscored(binding), err),
                                      binding.boost);
}

const QueryType constant_score_query_type = {"constant_score", sizeof(ConstantScoreQuery), parse,
                                             bind};
