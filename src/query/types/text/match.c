/* `match`, `match_phrase` and their forms whose last word is a prefix: text in one field. */
#include "query/field/values.h"
#include "query/types/text/options.h"

typedef struct MatchQuery {
    Query base;
    Str field;
    const Json *text;
    TextOptions options;
} MatchQuery;

static bool parse_match(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("query", option_value, MatchQuery, text),
        OPTION("operator", option_operator, MatchQuery, options.require_all),
        OPTION("minimum_should_match", option_min_match, MatchQuery, options.min_match),
        OPTION("analyzer", option_string, MatchQuery, options.analyzer),
        OPTION("lenient", option_bool, MatchQuery, options.lenient),
        OPTION("zero_terms_query", option_zero_terms, MatchQuery, options.blank_matches_all),
        WORD_OPTIONS("", MatchQuery, options),
        FUZZINESS_OPTIONS(MatchQuery, options),
        {0},
    };
    MatchQuery *match = (MatchQuery *)query;
    match->options = TEXT_DEFAULTS;
    match->options.open_end = query->type == &match_bool_prefix_query_type;
    return options_read_for_field(parser, body, options, query, &match->field, err);
}

static bool parse_phrase(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    bool open_end = query->type == &match_phrase_prefix_query_type;
    const QueryOption options[] = {
        REQUIRED_OPTION("query", option_value, MatchQuery, text),
        OPTION("slop", option_count, MatchQuery, options.slop),
        OPTION("analyzer", option_string, MatchQuery, options.analyzer),
        OPTION("zero_terms_query", option_zero_terms, MatchQuery, options.blank_matches_all),
        OPTION(open_end ? "max_expansions" : NULL, option_count, MatchQuery,
               options.fuzzy.max_expansions),
        {0},
    };
    MatchQuery *match = (MatchQuery *)query;
    match->options = TEXT_DEFAULTS;
    match->options.phrase = true;
    match->options.open_end = open_end;
    return options_read_for_field(parser, body, options, query, &match->field, err);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const MatchQuery *match = (const MatchQuery *)query;
    if (!text_check_analyzer(binding, &match->options, query->type->name, err))
        return NULL;
    if (is_index_field(match->field))
        return bind_index_name(binding, match->text->text);
    const Field *field =
        mapping_resolve(binding.shard->mapping, match->field, binding.shard->arena);
    return field ? bind_text(binding, field, match->text, &match->options, err)
                 : weight_none(binding);
}

const QueryType match_query_type = {"match", sizeof(MatchQuery), parse_match, bind};
const QueryType match_phrase_query_type = {"match_phrase", sizeof(MatchQuery), parse_phrase, bind};
const QueryType match_bool_prefix_query_type = {"match_bool_prefix", sizeof(MatchQuery),
                                                parse_match, bind};
const QueryType match_phrase_prefix_query_type = {"match_phrase_prefix", sizeof(MatchQuery),
                                                  parse_phrase, bind};
