/* `wrapper`: a query as JSON in base64. */
#include "codec/base64.h"
#include "query/types/options.h"

typedef struct WrapperQuery {
    Query base;
    const Query *query;
} WrapperQuery;

static bool option_encoded(OptionInput in, Error *err)
{
    Str encoded, text;
    return json_read_string(in.value, &encoded, err) &&
           base64_parse(encoded, in.parser->arena, &text, err) &&
           (in.value = json_parse(in.parser->arena, text, err)) && option_query(in, err);
}

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("query", option_encoded, WrapperQuery, query), {0}};
    return options_read(parser, body, options, query, err);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    return query_bind_inner(((const WrapperQuery *)query)->query, binding, err);
}

const QueryType wrapper_query_type = {"wrapper", sizeof(WrapperQuery), parse, bind};
