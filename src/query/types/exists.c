/* `exists`: any value in a field, in the fields of an object, or in those of a pattern. */
#include "query/field/values.h"
#include "query/types/options.h"

typedef struct ExistsQuery {
    Query base;
    Str field;
} ExistsQuery;

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {OPTION("field", option_string, ExistsQuery, field), {0}};
    return options_read(parser, body, options, query, err) &&
           (((ExistsQuery *)query)->field.len > 0 ||
            error_set(err, ERR_PARSING, "[exists] must be provided with a [field]"));
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    return bind_exists(binding, ((const ExistsQuery *)query)->field, err);
}

const QueryType exists_query_type = {"exists", sizeof(ExistsQuery), parse, bind};
