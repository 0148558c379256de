/* `prefix` and `wildcard`: terms of a given shape. */
#include "query/field/pattern.h"
#include "query/types/options.h"

typedef struct PatternQuery {
    Query base;
    Str field;
    const Json *value;
    bool ignore_case;
} PatternQuery;

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    /* Each query's own name is another name for its value. */
    const QueryOption options[] = {
        OPTION("value", option_value, PatternQuery, value),
        OPTION(query->type->name, option_value, PatternQuery, value),
        OPTION("case_insensitive", option_bool, PatternQuery, ignore_case),
        CHECKED_OPTION("rewrite", option_rewrite),
        {0},
    };
    PatternQuery *pattern = (PatternQuery *)query;
    return options_read_for_field(parser, body, options, query, &pattern->field, err) &&
           (pattern->value ||
            error_set(err, ERR_PARSING, "[%s] requires [value]", query->type->name));
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const PatternQuery *given = (const PatternQuery *)query;
    PatternKind kind = query->type == &prefix_query_type ? PATTERN_PREFIX : PATTERN_WILDCARD;
    return bind_named_pattern(binding, given->field,
                              (Pattern){kind, given->value->text, given->ignore_case}, err);
}

const QueryType prefix_query_type = {"prefix", sizeof(PatternQuery), parse, bind};
const QueryType wildcard_query_type = {"wildcard", sizeof(PatternQuery), parse, bind};
