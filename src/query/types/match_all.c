/* `match_all`, and its opposite `match_none`. */
#include "query/types/options.h"

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {{0}};
    return options_read(parser, body, options, query, err);
}

static Weight *bind_all(UNUSED const Query *query, Binding binding, UNUSED Error *err)
{
    return weight_all(binding);
}

static Weight *bind_none(UNUSED const Query *query, Binding binding, UNUSED Error *err)
{
    return weight_none(binding);
}

const QueryType match_all_query_type = {"match_all", sizeof(Query), parse, bind_all};
const QueryType match_none_query_type = {"match_none", sizeof(Query), parse, bind_none};
