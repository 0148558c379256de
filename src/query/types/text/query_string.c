/* `query_string`: a whole query in one line of text. */
#include "query/string/binder.h"
#include "query/types/text/options.h"

typedef struct QueryStringQuery {
    Query base;
    Str text, default_field;
    TextType type;
    SyntaxOptions options;
    const Syntax *root;
} QueryStringQuery;

/* Clients send the default. */
static bool option_increments(OptionInput in, Error *err)
{
    bool enabled = true;
    return json_read_bool(in.value, &enabled, err) &&
           (enabled ||
            option_unsupported(in.query_name, STR("enable_position_increments: false"), err));
}

static const QueryOption options[] = {
    REQUIRED_OPTION("query", option_string, QueryStringQuery, text),
    OPTION("default_field", option_string, QueryStringQuery, default_field),
    OPTION("type", option_text_type, QueryStringQuery, type),
    OPTION("fields", option_fields, QueryStringQuery, options.fields),
    OPTION("default_operator", option_operator, QueryStringQuery, options.words.require_all),
    OPTION("analyzer", option_string, QueryStringQuery, options.words.analyzer),
    OPTION("phrase_slop", option_count, QueryStringQuery, options.words.slop),
    OPTION("quote_analyzer", option_string, QueryStringQuery, options.quote_analyzer),
    OPTION("minimum_should_match", option_min_match, QueryStringQuery, options.min_match),
    OPTION("tie_breaker", option_tie_breaker, QueryStringQuery, options.tie_breaker),
    OPTION("lenient", option_choice, QueryStringQuery, options.lenient),
    OPTION("analyze_wildcard", option_bool, QueryStringQuery, options.analyze_wildcard),
    OPTION("allow_leading_wildcard", option_bool, QueryStringQuery, options.allow_leading_wildcard),
    OPTION("time_zone", option_string, QueryStringQuery, options.time_zone),
    OPTION("rewrite", option_rewrite, QueryStringQuery, options.rewrite),
    OPTION("quote_field_suffix", option_string, QueryStringQuery, options.quote_suffix),
    OPTION("max_determinized_states", option_positive, QueryStringQuery, options.max_states),
    OPTION("enable_position_increments", option_increments, QueryStringQuery, options),
    WORD_OPTIONS("fuzzy_", QueryStringQuery, options.words),
    FUZZINESS_OPTIONS(QueryStringQuery, options.words),
    {0},
};

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    QueryStringQuery *string = (QueryStringQuery *)query;
    SyntaxOptions *given = &string->options;
    given->tie_breaker = TIE_BREAKER_UNSET;
    given->allow_leading_wildcard = true;
    given->words = TEXT_DEFAULTS;
    given->max_states = AUTOMATON_MAX_STATES;
    if (!options_read(parser, body, options, query, err))
        return false;
    if (string->default_field.len && given->fields.len)
        return error_invalid_request(err, "cannot use [fields] parameter in conjunction with "
                                          "[default_field]");
    if (string->default_field.len)
        given->fields = (StrList){&string->default_field, 1};
    given->tie_breaker = text_type_apply(string->type, given->tie_breaker, &given->words);
    string->root = syntax_parse(parser->arena, string->text, &parser->leaf_count, err);
    return string->root != NULL;
}

const Setting setting_query_string_lenient = {.name = "index.query_string.lenient",
                                              .type = SETTING_BOOL,
                                              .fallback = "false",
                                              .flags = SETTING_DYNAMIC};

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const QueryStringQuery *string = (const QueryStringQuery *)query;
    SyntaxOptions own = string->options;
    if (own.lenient == CHOICE_UNSET &&
        setting_bool(&setting_query_string_lenient, binding.shard->settings))
        own.lenient = CHOICE_TRUE;
    return syntax_bind(string->root, &own, binding, err);
}

const QueryType query_string_query_type = {"query_string", sizeof(QueryStringQuery), parse, bind};
