#include "query/types/text/pattern.h"

#define SHARED_OPTIONS                                  \
    OPTION("value", option_value, PatternQuery, value), \
        OPTION("rewrite", option_rewrite, PatternQuery, pattern.rewrite)
#define CASE_OPTION OPTION("case_insensitive", option_bool, PatternQuery, pattern.ignore_case)

static bool read_pattern(QueryParser *parser, const Json *body, const QueryOption *options,
                         PatternKind kind, PatternQuery *given, Error *err)
{
    given->pattern = (Pattern){.kind = kind, .fuzzy = FUZZY_DEFAULTS};
    if (!options_read_for_field(parser, body, options, &given->base, &given->field, err))
        return false;
    if (!given->value)
        return error_set(err, ERR_PARSING, "[%s] requires [value]", given->base.type->name);
    given->pattern.text = given->value->text;
    return true;
}

static bool parse_plain(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    /* Each query's own name is another name for its value. */
    const QueryOption options[] = {SHARED_OPTIONS,
                                   CASE_OPTION,
                                   OPTION(query->type->name, option_value, PatternQuery, value),
                                   {0}};
    PatternKind kind = query->type == &prefix_query_type ? PATTERN_PREFIX : PATTERN_WILDCARD;
    return read_pattern(parser, body, options, kind, (PatternQuery *)query, err);
}

static bool parse_regexp(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        SHARED_OPTIONS,
        CASE_OPTION,
        OPTION("flags", option_string, PatternQuery, flags),
        OPTION("flags_value", option_count, PatternQuery, flags_value),
        OPTION("max_determinized_states", option_positive, PatternQuery, max_states),
        {0},
    };
    PatternQuery *given = (PatternQuery *)query;
    given->flags_value = REGEXP_ALL;
    given->max_states = AUTOMATON_MAX_STATES;
    if (!read_pattern(parser, body, options, PATTERN_REGEXP, given, err))
        return false;
    given->pattern.regexp =
        (RegexpOptions){(unsigned)given->flags_value, false, (uint32_t)given->max_states};
    return !given->flags.ptr || regexp_read_flags(given->flags, &given->pattern.regexp.flags, err);
}

static bool parse_fuzzy(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        SHARED_OPTIONS,
        OPTION("fuzziness", option_fuzziness, PatternQuery, pattern.fuzzy.fuzziness),
        OPTION("prefix_length", option_count, PatternQuery, pattern.fuzzy.prefix_length),
        OPTION("max_expansions", option_positive, PatternQuery, pattern.fuzzy.max_expansions),
        OPTION("transpositions", option_bool, PatternQuery, pattern.fuzzy.transpositions),
        {0},
    };
    return read_pattern(parser, body, options, PATTERN_FUZZY, (PatternQuery *)query, err);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const PatternQuery *given = (const PatternQuery *)query;
    return bind_named_pattern(binding, given->field, given->pattern, err);
}

const PatternQuery *query_as_pattern(const Query *query)
{
    return query->type->bind == bind ? (const PatternQuery *)query : NULL;
}

const QueryType prefix_query_type = {"prefix", sizeof(PatternQuery), parse_plain, bind};
const QueryType wildcard_query_type = {"wildcard", sizeof(PatternQuery), parse_plain, bind};
const QueryType regexp_query_type = {"regexp", sizeof(PatternQuery), parse_regexp, bind};
const QueryType fuzzy_query_type = {"fuzzy", sizeof(PatternQuery), parse_fuzzy, bind};
