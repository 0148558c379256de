/* `term`: one exact value. */
#include "query/field/pattern.h"
#include "query/field/values.h"
#include "query/types/options.h"

typedef struct TermQuery {
    Query base;
    Str field;
    const Json *value;
    bool ignore_case;
} TermQuery;

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("value", option_value, TermQuery, value),
        OPTION("case_insensitive", option_bool, TermQuery, ignore_case),
        {0},
    };
    return options_read_for_field(parser, body, options, query, &((TermQuery *)query)->field, err);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const TermQuery *term = (const TermQuery *)query;
    if (term->ignore_case)
        return bind_named_pattern(
            binding, term->field,
            (Pattern){.kind = PATTERN_EXACT, .text = term->value->text, .ignore_case = true}, err);
    if (is_index_field(term->field))
        return bind_index_name(binding, term->value->text);
    const Field *field;
    if (!bind_field(binding, term->field, &field, err))
        return NULL;
    if (!field)
        return weight_none(binding);
    return bind_outcome(binding, bind_value(binding, field, term->value, err), false, err);
}

const QueryType term_query_type = {"term", sizeof(TermQuery), parse, bind};
