/* `multi_match`: analyzed text in several fields. */
#include "query/types/text/options.h"

typedef struct MultiMatchQuery {
    Query base;
    const Json *text;
    StrList fields;
    TextType type;
    float tie_breaker;
    Choice lenient;
    TextOptions options;
} MultiMatchQuery;

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("query", option_value, MultiMatchQuery, text),
        OPTION("fields", option_fields, MultiMatchQuery, fields),
        OPTION("type", option_text_type, MultiMatchQuery, type),
        OPTION("tie_breaker", option_tie_breaker, MultiMatchQuery, tie_breaker),
        OPTION("lenient", option_choice, MultiMatchQuery, lenient),
        OPTION("operator", option_operator, MultiMatchQuery, options.require_all),
        OPTION("minimum_should_match", option_min_match, MultiMatchQuery, options.min_match),
        OPTION("analyzer", option_string, MultiMatchQuery, options.analyzer),
        OPTION("slop", option_count, MultiMatchQuery, options.slop),
        OPTION("zero_terms_query", option_zero_terms, MultiMatchQuery, options.blank_matches_all),
        WORD_OPTIONS("", MultiMatchQuery, options),
        FUZZINESS_OPTIONS(MultiMatchQuery, options),
        {0},
    };
    MultiMatchQuery *match = (MultiMatchQuery *)query;
    TextOptions *given = &match->options;
    *given = TEXT_DEFAULTS;
    match->tie_breaker = TIE_BREAKER_UNSET;
    if (!options_read(parser, body, options, query, err))
        return false;
    match->tie_breaker = text_type_apply(match->type, match->tie_breaker, given);
    if (given->fuzzy.fuzziness.given && (given->across || given->phrase))
        return error_set(err, ERR_PARSING, "Fuzziness not allowed for type [%s]",
                         text_type_names[match->type]);
    return !given->slop || match->type != TEXT_BOOL_PREFIX ||
           error_set(err, ERR_PARSING, "[slop] not allowed for type [bool_prefix]");
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const MultiMatchQuery *match = (const MultiMatchQuery *)query;
    TextOptions options = match->options;
    BoostedFields fields = {0};
    if (!text_check_analyzer(binding, &options, query->type->name, err) ||
        !fields_resolve(binding, match->fields, match->lenient, &fields, &options.lenient, err))
        return NULL;
    return bind_text_in_fields(binding, &fields, match->text, &options, match->tie_breaker, err);
}

const QueryType multi_match_query_type = {"multi_match", sizeof(MultiMatchQuery), parse, bind};
