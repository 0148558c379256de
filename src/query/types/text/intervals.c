/* `intervals`: rules on the order and nearness of terms. */
#include "query/field/values.h"
#include "query/interval/weight.h"
#include "query/text/graph.h"
#include "query/types/text/options.h"

typedef enum SourceKind {
    SOURCE_MATCH,
    SOURCE_ALL_OF,
    SOURCE_ANY_OF,
    SOURCE_PREFIX,
    SOURCE_WILDCARD,
    SOURCE_REGEXP,
    SOURCE_FUZZY,
    SOURCE_RANGE,
} SourceKind;

typedef VEC(const struct Source *) SourceList;

typedef struct Filter {
    RuleKind kind;
    const struct Source *source; /* NULL for no filter. */
} Filter;

typedef struct Source {
    SourceKind kind;
    Str text, use_field;
    Str gt, gte, lt, lte;
    int max_gaps;
    bool ordered;
    TextOptions options;
    SourceList parts;
    Filter filter;
} Source;

typedef struct IntervalsQuery {
    Query base;
    Str field;
    const Source *source;
} IntervalsQuery;

static const Source *parse_source(QueryParser *parser, const Json *member, Error *err);

static const Source *parse_lone_source(QueryParser *parser, const Json *object, Error *err)
{
    if (object->type == JSON_OBJECT && object->len == 1)
        return parse_source(parser, object + 1, err);
    error_set(err, ERR_PARSING, "[intervals] expected an object with one rule");
    return NULL;
}

static bool option_sources(OptionInput in, Error *err)
{
    if (!json_expect(in.value, JSON_ARRAY, err))
        return false;
    JSON_FOR_EACH(element, in.value) {
        const Source *part = parse_lone_source(in.parser, element, err);
        if (!part)
            return false;
        vec_push(in.parser->arena, (SourceList *)in.target, part);
    }
    return true;
}

static bool option_filter(OptionInput in, Error *err)
{
    /* In the order of their kinds. */
    static const char *const names[] = {"containing",       "contained_by",   "overlapping",
                                        "before",           "after",          "not_containing",
                                        "not_contained_by", "not_overlapping"};
    if (in.value->type != JSON_OBJECT || in.value->len != 1)
        return error_set(err, ERR_PARSING, "[intervals] expected an object with one [filter]");
    Filter *filter = in.target;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (json_key_is(in.value + 1, names[i])) {
            *filter = (Filter){(RuleKind)(RULE_CONTAINING + i),
                               parse_lone_source(in.parser, in.value + 1, err)};
            return filter->source != NULL;
        }
    }
    return error_set(err, ERR_PARSING, "[intervals] query does not support the filter [%.*s]",
                     STR_ARG(in.value[1].key));
}

static bool option_gaps(OptionInput in, Error *err)
{
    return json_read_int(in.value, -1, INT32_MAX, in.target, err);
}

#define FIELD_OPTIONS                                            \
    OPTION("analyzer", option_string, Source, options.analyzer), \
        OPTION("use_field", option_string, Source, use_field)
#define ORDER_OPTIONS                                  \
    OPTION("max_gaps", option_gaps, Source, max_gaps), \
        OPTION("ordered", option_bool, Source, ordered)
#define FILTER_OPTION OPTION("filter", option_filter, Source, filter)

/* By kind. */
static const struct {
    const char *name;
    QueryOption options[8];
} source_types[] = {
    {"match",
     {REQUIRED_OPTION("query", option_string, Source, text), FIELD_OPTIONS, ORDER_OPTIONS,
      FILTER_OPTION}},
    {"all_of",
     {REQUIRED_OPTION("intervals", option_sources, Source, parts), ORDER_OPTIONS, FILTER_OPTION}},
    {"any_of", {REQUIRED_OPTION("intervals", option_sources, Source, parts), FILTER_OPTION}},
    {"prefix", {REQUIRED_OPTION("prefix", option_string, Source, text), FIELD_OPTIONS}},
    {"wildcard", {REQUIRED_OPTION("pattern", option_string, Source, text), FIELD_OPTIONS}},
    {"regexp", {REQUIRED_OPTION("pattern", option_string, Source, text), FIELD_OPTIONS}},
    {"fuzzy",
     {REQUIRED_OPTION("term", option_string, Source, text), FIELD_OPTIONS,
      OPTION("prefix_length", option_count, Source, options.fuzzy.prefix_length),
      OPTION("transpositions", option_bool, Source, options.fuzzy.transpositions),
      OPTION("fuzziness", option_fuzziness, Source, options.fuzzy.fuzziness)}},
    {"range",
     {OPTION("gt", option_string, Source, gt), OPTION("gte", option_string, Source, gte),
      OPTION("lt", option_string, Source, lt), OPTION("lte", option_string, Source, lte),
      FIELD_OPTIONS}},
};

static bool read_source(QueryParser *parser, const Json *body, Source *source, Error *err)
{
    if (parser->depth > QUERY_MAX_DEPTH)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[intervals] nests rules deeper than the limit of [%d]", QUERY_MAX_DEPTH);
    if (++parser->leaf_count > QUERY_MAX_CLAUSES)
        return clause_limit_error(err);
    if (!options_read_object(parser, body, source_types[source->kind].options, source, err))
        return false;
    return source->kind != SOURCE_RANGE ||
           (!source->gt.ptr != !source->gte.ptr && !source->lt.ptr != !source->lte.ptr) ||
           error_set(err, ERR_PARSING,
                     "[intervals] [range] needs one of [gte] and [gt], and one of [lte] and [lt]");
}

static const Source *parse_source(QueryParser *parser, const Json *member, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(source_types); i++) {
        if (!json_key_is(member, source_types[i].name))
            continue;
        Source *source = arena_new(parser->arena, Source);
        *source = (Source){.kind = (SourceKind)i, .max_gaps = -1, .options = TEXT_DEFAULTS};
        parser->depth++;
        bool read = read_source(parser, member, source, err);
        parser->depth--;
        return read ? source : NULL;
    }
    error_set(err, ERR_PARSING,
              "Unknown interval type [%.*s], expecting one of [match, any_of, all_of, prefix, "
              "wildcard, regexp, fuzzy, range]",
              STR_ARG(member->key));
    return NULL;
}

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    IntervalsQuery *intervals = (IntervalsQuery *)query;
    if (body->len != 1 || body[1].type != JSON_OBJECT)
        return error_set(err, ERR_PARSING, "[intervals] query needs one field, with an object");
    intervals->field = body[1].key;
    JSON_FOR_EACH(member, body + 1) {
        if (member->type == JSON_OBJECT && intervals->source)
            return error_set(err, ERR_PARSING,
                             "Only one interval rule can be specified, found another in [%.*s]",
                             STR_ARG(member->key));
        if (member->type == JSON_OBJECT ? !(intervals->source = parse_source(parser, member, err))
                                        : !options_read_common(parser, member, query, err))
            return false;
    }
    return intervals->source ||
           error_set(err, ERR_PARSING, "Missing intervals from interval query definition");
}

static const Rule *rule_of_tokens(RuleBuilder *builder, const Field *field, const TokenList *tokens,
                                  bool ordered, int max_gaps);

static const Rule *rule_of_section(RuleBuilder *builder, const Field *field, const Section *section)
{
    RuleList choices = {0};
    PathList paths = {0};
    if (!graph_paths(builder->binding, &section->tokens, &paths, builder->err))
        return NULL;
    VEC_FOR_EACH(path, &paths)
        if (!rule_list_add(builder, &choices,
                           path->len == 1 ? rule_of_term(builder, field, path->items->term)
                                          : rule_of_tokens(builder, field, path, true, 0)))
            return NULL;
    return rule_any(builder, choices);
}

static const Rule *rule_of_tokens(RuleBuilder *builder, const Field *field, const TokenList *tokens,
                                  bool ordered, int max_gaps)
{
    SectionList sections = graph_sections(builder->binding.shard->arena, tokens);
    RuleList words = {0};
    VEC_FOR_EACH(section, &sections) {
        const Rule *word = rule_of_section(builder, field, section);
        if (section->hole && tokens->len > 1)
            word = rule_of_part(builder, RULE_EXTENDED, word, (int32_t)section->hole);
        if (!rule_list_add(builder, &words, word))
            return NULL;
    }
    return rule_all(builder, words, ordered, max_gaps);
}

static const Rule *rule_of_pattern(RuleBuilder *builder, const Field *field,
                                   const Analyzer *analyzer, const Source *source)
{
    static const PatternKind kinds[] = {[SOURCE_PREFIX] = PATTERN_PREFIX,
                                        [SOURCE_WILDCARD] = PATTERN_WILDCARD,
                                        [SOURCE_REGEXP] = PATTERN_REGEXP,
                                        [SOURCE_FUZZY] = PATTERN_FUZZY};
    Arena *arena = builder->binding.shard->arena;
    Error *err = builder->err;
    TermShape shape = {.range = {source->gt.ptr ? source->gt : source->gte,
                                 source->lt.ptr ? source->lt : source->lte, !source->gt.ptr,
                                 !source->lt.ptr}};
    if (source->kind == SOURCE_RANGE) {
        if (!analyzer_normalize(analyzer, arena, &shape.range.lower, err) ||
            !analyzer_normalize(analyzer, arena, &shape.range.upper, err))
            return NULL;
    } else {
        Pattern pattern = {.kind = kinds[source->kind],
                           .text = source->text,
                           .regexp = REGEXP_DEFAULTS,
                           .fuzzy = source->options.fuzzy};
        if (!analyzer_normalize(analyzer, arena, &pattern.text, err))
            return NULL;
        if (pattern.kind == PATTERN_PREFIX && field_indexes_prefix(field, pattern.text))
            return rule_of_term(builder, field->prefixes, pattern.text);
        if (!pattern_shape(builder->binding, pattern, &shape, err))
            return NULL;
    }
    ShardTermList terms = {0};
    return expand_shape(builder->binding, field, &shape, QUERY_MAX_CLAUSES, true, &terms, err)
               ? rule_of_terms(builder, terms)
               : NULL;
}

static bool check_field(const Field *field, Error *err)
{
    if (!field->analyzer)
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "Can only use interval queries on text fields - not on [%.*s] which is of type [%s]",
            STR_ARG(field->path), field_type_name(field));
    return field_check_positions(field, "an intervals query", err);
}

static const Rule *rule_of_leaf(RuleBuilder *builder, const Field *field, const Source *source)
{
    Binding binding = builder->binding;
    if (source->use_field.len &&
        !(field = mapping_resolve(binding.shard->mapping, source->use_field, binding.shard->arena)))
        return rule_of_terms(builder, (ShardTermList){0});
    if (!check_field(field, builder->err) ||
        !text_check_analyzer(binding, &source->options, "intervals", builder->err))
        return NULL;
    const Analyzer *analyzer = text_analyzer(binding, field, &source->options);
    if (source->kind != SOURCE_MATCH)
        return rule_of_pattern(builder, field, analyzer, source);
    TokenList tokens = {0};
    if (!analyzer_run(analyzer, binding.shard->arena, source->text, &tokens, builder->err))
        return NULL;
    return rule_of_tokens(builder, field, &tokens, source->ordered, source->max_gaps);
}

static const Rule *rule_of_source(RuleBuilder *builder, const Field *field, const Source *source)
{
    RuleList parts = {0};
    VEC_FOR_EACH(part, &source->parts)
        if (!rule_list_add(builder, &parts, rule_of_source(builder, field, *part)))
            return NULL;
    const Rule *rule = source->kind == SOURCE_ALL_OF
                           ? rule_all(builder, parts, source->ordered, source->max_gaps)
                       : source->kind == SOURCE_ANY_OF ? rule_any(builder, parts)
                                                       : rule_of_leaf(builder, field, source);
    if (!rule || !source->filter.source)
        return rule;
    return rule_filtered(builder, source->filter.kind, rule,
                         rule_of_source(builder, field, source->filter.source));
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const IntervalsQuery *intervals = (const IntervalsQuery *)query;
    const Field *field =
        mapping_resolve(binding.shard->mapping, intervals->field, binding.shard->arena);
    if (!field)
        return weight_none(binding);
    RuleBuilder builder = {.binding = binding, .err = err};
    const Rule *root = rule_of_source(&builder, field, intervals->source);
    return bind_outcome(binding, weight_of_intervals(&builder, root), false, err);
}

const QueryType intervals_query_type = {"intervals", sizeof(IntervalsQuery), parse, bind};
