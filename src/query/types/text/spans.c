/* The span queries, which nest only in each other and become one tree of rules. */
#include "query/field/values.h"
#include "query/interval/weight.h"
#include "query/types/text/pattern.h"

typedef struct SpanQuery {
    Query base;
    RuleKind kind;
    Str field;
    const Json *value;
    const Query *first, *second;
    QueryList clauses;
    int amount, extra;
    bool in_order;
} SpanQuery;

static Weight *bind(const Query *query, Binding binding, Error *err);

static bool check_clauses(const SpanQuery *span, Error *err)
{
    VEC_FOR_EACH(clause, &span->clauses) {
        if ((*clause)->type->bind != bind ||
            ((*clause)->type == &span_gap_query_type && span->base.type != &span_near_query_type))
            return error_set(err, ERR_PARSING,
                             "[%s] clauses must be of type span query, found [%s]",
                             span->base.type->name, (*clause)->type->name);
        if ((*clause)->boost != 1)
            return error_set(err, ERR_PARSING, "[%s] clauses can't have non-default boost value",
                             span->base.type->name);
    }
    return span->clauses.len ||
           error_set(err, ERR_PARSING, "[%s] must include [clauses]", span->base.type->name);
}

static bool parse_compound(QueryParser *parser, const Json *body, const QueryOption *options,
                           RuleKind kind, Query *query, Error *err)
{
    SpanQuery *span = (SpanQuery *)query;
    span->kind = kind;
    span->in_order = true;
    if (!options_read(parser, body, options, query, err))
        return false;
    if (span->first)
        vec_push(parser->arena, &span->clauses, span->first);
    if (span->second)
        vec_push(parser->arena, &span->clauses, span->second);
    return check_clauses(span, err);
}

static bool parse_term(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {OPTION("value", option_value, SpanQuery, value),
                                          OPTION("term", option_value, SpanQuery, value),
                                          {0}};
    SpanQuery *span = (SpanQuery *)query;
    return options_read_for_field(parser, body, options, query, &span->field, err) &&
           (span->value || error_set(err, ERR_PARSING, "[span_term] requires [value]"));
}

static bool parse_gap(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {REQUIRED_OPTION("width", option_count, SpanQuery, amount),
                                          {0}};
    SpanQuery *span = (SpanQuery *)query;
    span->kind = RULE_SPAN_GAP;
    return options_read_for_field(parser, body, options, query, &span->field, err);
}

static bool parse_multi(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {REQUIRED_OPTION("match", option_query, SpanQuery, first),
                                          {0}};
    SpanQuery *span = (SpanQuery *)query;
    if (!options_read(parser, body, options, query, err))
        return false;
    const PatternQuery *pattern = query_as_pattern(span->first);
    if (!pattern)
        return error_set(err, ERR_PARSING,
                         "[span_multi] query does not support a [match] of type [%s]",
                         span->first->type->name);
    span->field = pattern->field;
    return true;
}

static bool parse_near(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {OPTION("clauses", option_queries, SpanQuery, clauses),
                                          OPTION("slop", option_count, SpanQuery, amount),
                                          OPTION("in_order", option_bool, SpanQuery, in_order),
                                          {0}};
    SpanQuery *span = (SpanQuery *)query;
    if (!parse_compound(parser, body, options, RULE_SPAN_ORDERED, query, err))
        return false;
    span->kind = span->in_order ? RULE_SPAN_ORDERED : RULE_SPAN_UNORDERED;
    VEC_FOR_EACH(clause, &span->clauses)
        if ((*clause)->type == &span_gap_query_type &&
            (!span->in_order || clause == span->clauses.items))
            return error_set(err, ERR_PARSING,
                             "[span_gap] must follow another clause of an ordered [span_near]");
    return true;
}

static bool parse_or(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {OPTION("clauses", option_queries, SpanQuery, clauses),
                                          {0}};
    return parse_compound(parser, body, options, RULE_SPAN_ANY, query, err);
}

static bool parse_first(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {REQUIRED_OPTION("match", option_query, SpanQuery, first),
                                          REQUIRED_OPTION("end", option_count, SpanQuery, amount),
                                          {0}};
    return parse_compound(parser, body, options, RULE_SPAN_FIRST, query, err);
}

static bool parse_not(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("include", option_query, SpanQuery, first),
        REQUIRED_OPTION("exclude", option_query, SpanQuery, second),
        OPTION("pre", option_count, SpanQuery, amount),
        OPTION("dist", option_count, SpanQuery, amount),
        OPTION("post", option_count, SpanQuery, extra),
        {0}};
    SpanQuery *span = (SpanQuery *)query;
    if (!parse_compound(parser, body, options, RULE_SPAN_NOT, query, err))
        return false;
    if (!json_get(body, "dist"))
        return true;
    span->extra = span->amount;
    return (!json_get(body, "pre") && !json_get(body, "post")) ||
           error_set(err, ERR_PARSING,
                     "span_not can either use [dist] or [pre] & [post] (or none)");
}

static bool parse_nesting(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    bool within = query->type == &span_within_query_type;
    const QueryOption options[] = {
        REQUIRED_OPTION(within ? "little" : "big", option_query, SpanQuery, first),
        REQUIRED_OPTION(within ? "big" : "little", option_query, SpanQuery, second),
        {0}};
    return parse_compound(parser, body, options, within ? RULE_SPAN_WITHIN : RULE_SPAN_CONTAINING,
                          query, err);
}

static bool parse_masking(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {REQUIRED_OPTION("query", option_query, SpanQuery, first),
                                          REQUIRED_OPTION("field", option_string, SpanQuery, field),
                                          {0}};
    return parse_compound(parser, body, options, RULE_SPAN_ANY, query, err);
}

static const Field *field_of(Binding binding, const SpanQuery *span)
{
    while (!span->field.ptr)
        span = (const SpanQuery *)span->clauses.items[0];
    return mapping_resolve(binding.shard->mapping, span->field, binding.shard->arena);
}

static const Rule *rule_of_leaf(RuleBuilder *builder, const SpanQuery *span)
{
    const Field *field = field_of(builder->binding, span);
    ShardTermList terms = {0};
    if (!field)
        return rule_of_terms(builder, terms);
    if (field->match_only) {
        error_set(
            builder->err, ERR_ILLEGAL_ARGUMENT,
            "Span queries require position data, but field [%.*s] is of type [match_only_text]",
            STR_ARG(field->path));
        return NULL;
    }
    if (!field_check_positions(field, span->base.type->name, builder->err))
        return NULL;
    if (span->value)
        return rule_of_term(builder, field, span->value->text);
    Pattern pattern = query_as_pattern(span->first)->pattern;
    if (pattern.kind == PATTERN_PREFIX && !pattern.ignore_case &&
        field_indexes_prefix(field, pattern.text))
        return rule_of_term(builder, field->prefixes, pattern.text);
    bool top = pattern.rewrite.method >= REWRITE_TOP_SCORED;
    TermShape shape;
    return pattern_shape(builder->binding, pattern, &shape, builder->err) &&
                   expand_shape(builder->binding, field, &shape,
                                top ? pattern.rewrite.size : QUERY_MAX_CLAUSES, !top, &terms,
                                builder->err)
               ? rule_of_terms(builder, terms)
               : NULL;
}

static const Rule *rule_of_span(RuleBuilder *builder, const SpanQuery *span)
{
    if (span->kind == RULE_TERMS)
        return rule_of_leaf(builder, span);
    Rule rule = {.kind = span->kind, .amount = span->amount, .extra = span->extra};
    const Field *field = NULL;
    VEC_FOR_EACH(clause, &span->clauses) {
        const SpanQuery *inner = (const SpanQuery *)*clause;
        const Field *own = field_of(builder->binding, inner);
        if (field && own && own->schema.id != field->schema.id) {
            error_set(builder->err, ERR_ILLEGAL_ARGUMENT, "Clauses must have same field.");
            return NULL;
        }
        field = own ? own : field;
        if (!rule_list_add(builder, &rule.parts, rule_of_span(builder, inner)))
            return NULL;
    }
    return rule.parts.len == 1 && rule.kind != RULE_SPAN_FIRST ? rule.parts.items[0]
                                                               : rule_create(builder, rule);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const SpanQuery *span = (const SpanQuery *)query;
    if (span->kind == RULE_SPAN_GAP) {
        error_set(err, ERR_PARSING, "[span_gap] may only stand in a [span_near]");
        return NULL;
    }
    if (query->type == &span_field_masking_query_type)
        return bind(span->first, binding, err);
    RuleBuilder builder = {.binding = binding, .err = err};
    Weight *weight =
        weight_of_spans(&builder, field_of(binding, span), rule_of_span(&builder, span));
    return bind_outcome(binding, weight, false, err);
}

const QueryType span_term_query_type = {"span_term", sizeof(SpanQuery), parse_term, bind};
const QueryType span_multi_query_type = {"span_multi", sizeof(SpanQuery), parse_multi, bind};
const QueryType span_gap_query_type = {"span_gap", sizeof(SpanQuery), parse_gap, bind};
const QueryType span_near_query_type = {"span_near", sizeof(SpanQuery), parse_near, bind};
const QueryType span_or_query_type = {"span_or", sizeof(SpanQuery), parse_or, bind};
const QueryType span_first_query_type = {"span_first", sizeof(SpanQuery), parse_first, bind};
const QueryType span_not_query_type = {"span_not", sizeof(SpanQuery), parse_not, bind};
const QueryType span_containing_query_type = {"span_containing", sizeof(SpanQuery), parse_nesting,
                                              bind};
const QueryType span_within_query_type = {"span_within", sizeof(SpanQuery), parse_nesting, bind};
const QueryType span_field_masking_query_type = {"span_field_masking", sizeof(SpanQuery),
                                                 parse_masking, bind};
