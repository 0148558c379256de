#include "query/string/binder.h"
#include "query/field/min_match.h"
#include "query/field/pattern.h"
#include "query/field/values.h"

typedef struct SyntaxBinder {
    const SyntaxOptions *options;
    TextOptions words, phrases;
    BoostedFields default_fields;
    bool defaults_to_all_fields;
    Error *err;
} SyntaxBinder;

static BoostedFields fields_of(const SyntaxBinder *binder, Binding binding, const Syntax *node)
{
    return node->field.ptr ? fields_matching(binding, node->field) : binder->default_fields;
}

static bool normalize(const SyntaxBinder *binder, Binding binding, const Field *field, Str *text)
{
    const Analyzer *analyzer = text_analyzer(binding, field, &binder->words);
    return !analyzer || analyzer_normalize(analyzer, binding.shard->arena, text, binder->err);
}

static Weight *bind_bounds(const SyntaxBinder *binder, Binding binding, const Field *field,
                           const Syntax *node)
{
    Json lower = json_of_string(field->schema.name, node->lower);
    Json upper = json_of_string(field->schema.name, node->upper);
    if (!normalize(binder, binding, field, &lower.text) ||
        !normalize(binder, binding, field, &upper.text))
        return NULL;
    RangeSpec spec = {.lower = node->lower.ptr ? &lower : NULL,
                      .upper = node->upper.ptr ? &upper : NULL,
                      .include_lower = node->include_lower,
                      .include_upper = node->include_upper};
    if (value_kind_is_date(field->format.kind))
        spec.time_zone = binder->options->time_zone;
    return bind_range(binding, field, spec, binder->err);
}

static Weight *bind_shape(const SyntaxBinder *binder, Binding binding, const Field *field,
                          const Syntax *node)
{
    const SyntaxOptions *options = binder->options;
    if (node->kind == SYNTAX_PREFIX)
        return bind_text_prefix(binding, field, node->text, &binder->words,
                                options->analyze_wildcard, options->rewrite, binder->err);
    Pattern pattern = {.kind = PATTERN_WILDCARD, .text = node->text, .rewrite = options->rewrite};
    if (node->kind == SYNTAX_FUZZY) {
        pattern = fuzzy_pattern(node->text, options->words.fuzzy);
        if (node->fuzziness.given)
            pattern.fuzzy.fuzziness = node->fuzziness;
    } else if (node->kind == SYNTAX_REGEXP) {
        pattern.kind = PATTERN_REGEXP;
        pattern.regexp = (RegexpOptions){REGEXP_ALL, false, (uint32_t)options->max_states};
        if (options->words.analyzer.len == 0)
            return bind_pattern(binding, field, pattern, binder->err);
    }
    return bind_normalized_pattern(binding, field, pattern, &binder->words, binder->err);
}

static bool is_star(const Syntax *node)
{
    return node->kind == SYNTAX_WILDCARD && str_is(node->text, "*");
}

static bool is_shape(const Syntax *node)
{
    return node->kind >= SYNTAX_PREFIX && node->kind <= SYNTAX_FUZZY;
}

/* A date, in the query's time zone, is the range from it to itself. */
static bool is_zoned_date(const SyntaxBinder *binder, const Field *field)
{
    return binder->options->time_zone.len && value_kind_is_date(field->format.kind);
}

static Weight *bind_in_field(const SyntaxBinder *binder, Binding binding, const Field *field,
                             const Syntax *node, Str min_match)
{
    if (!field_check_searchable(field, binder->err))
        return NULL;
    if (node->kind == SYNTAX_RANGE)
        return bind_bounds(binder, binding, field, node);
    if (is_star(node))
        return bind_range(binding, field, (RangeSpec){0}, binder->err);
    if (is_shape(node) && binding.shard->refuses_expensive &&
        !error_expensive(binder->err, "pattern"))
        return NULL;
    if (is_shape(node))
        return bind_shape(binder, binding, field, node);
    if (is_zoned_date(binder, field)) {
        Syntax range = {
            .lower = node->text, .upper = node->text, .include_lower = true, .include_upper = true};
        return bind_bounds(binder, binding, field, &range);
    }
    TextOptions options = node->kind == SYNTAX_PHRASE ? binder->phrases : binder->words;
    options.slop = node->slop >= 0 ? node->slop : options.slop;
    options.min_match = min_match;
    Json text = json_of_string(field->schema.name, node->text);
    return bind_text(binding, field, &text, &options, binder->err);
}

static Weight *bind_in_fields(const SyntaxBinder *binder, Binding binding, const Syntax *node,
                              Str min_match)
{
    BoostedFields fields = fields_of(binder, binding, node);
    if (fields.len == 0)
        return weight_none(binding);
    if (node->kind == SYNTAX_PHRASE)
        fields = fields_with_suffix(binding, &fields, binder->options->quote_suffix);
    if (binder->words.across && fields.len > 1 &&
        (node->kind == SYNTAX_WORD || node->kind == SYNTAX_WORDS)) {
        Json text = json_of_string(node->field, node->text);
        TextOptions options = binder->words;
        options.min_match = min_match;
        return bind_text_in_fields(binding, &fields, &text, &options, binder->options->tie_breaker,
                                   binder->err);
    }
    WeightList parts = {0};
    VEC_FOR_EACH(each, &fields) {
        Weight *part = bind_in_field(binder, binding_boosted(binding, each->boost), each->field,
                                     node, fields.len == 1 ? min_match : STR_NONE);
        /* Where a pattern can be looked for, only a limit refuses it, which must not be hidden. */
        bool at_limit =
            is_shape(node) && each->field->format.kind == VALUE_STRING && each->field->indexed;
        part = bind_outcome(binding, part, binder->words.lenient && !at_limit, binder->err);
        if (!part || !task_check(binding.shard->task, binder->err))
            return NULL;
        vec_push(binding.shard->arena, &parts, weight_seal_if_boosted(part, each->boost));
    }
    return weight_of_best(binding, &parts, binder->options->tie_breaker);
}

static Weight *bind_leaf(const SyntaxBinder *binder, Binding binding, const Syntax *node,
                         Str min_match)
{
    if (is_star(node)) {
        if (node->field.ptr ? str_is(node->field, "*") : binder->defaults_to_all_fields)
            return weight_all(binding);
        if (node->field.ptr)
            return bind_exists(binding, node->field, binder->err);
    } else if (node->kind == SYNTAX_WILDCARD && !binder->options->allow_leading_wildcard &&
               (node->text.ptr[0] == '*' || node->text.ptr[0] == '?')) {
        error_set(binder->err, ERR_QUERY_SHARD,
                  "Failed to parse query: '*' or '?' not allowed as first character in [%.*s]",
                  STR_ARG(node->text));
        return NULL;
    }
    if (node->kind == SYNTAX_RANGE || node->kind == SYNTAX_REGEXP || node->kind == SYNTAX_FUZZY)
        return bind_in_fields(binder, binding, node, min_match);
    bool is_exists = str_is(node->field, "_exists_");
    if (!is_exists && !is_index_field(node->field))
        return bind_in_fields(binder, binding, node, min_match);
    Str name = node->kind == SYNTAX_PREFIX
                   ? arena_format(binding.shard->arena, "%.*s*", STR_ARG(node->text))
                   : node->text;
    return is_exists ? bind_exists(binding, name, binder->err) : bind_index_name(binding, name);
}

static Weight *bind_group(const SyntaxBinder *binder, Binding binding, const Syntax *group,
                          Str min_match);

static Weight *bind_node(const SyntaxBinder *binder, Binding binding, const Syntax *node,
                         Str min_match)
{
    binding = binding_boosted(binding, node->boost);
    if (node->modifier == MODIFIER_PROHIBITED)
        binding = binding_unreported(binding_unscored(binding));
    Weight *weight =
        (node->kind == SYNTAX_GROUP ? bind_group : bind_leaf)(binder, binding, node, min_match);
    return weight_seal_if_boosted(weight, node->boost);
}

/* AND and OR have no precedence. Each only changes whether its two neighbours are required. */
static Occur occur_of(const SyntaxBinder *binder, const Syntax *node, ClauseList *earlier)
{
    bool require_all = binder->words.require_all;
    Clause *last = earlier->len ? &earlier->items[earlier->len - 1] : NULL;
    if (last && last->occur != OCCUR_MUST_NOT) {
        if (node->joiner == JOIN_AND)
            last->occur = OCCUR_MUST;
        else if (node->joiner == JOIN_OR && require_all)
            last->occur = OCCUR_SHOULD;
    }
    if (node->modifier == MODIFIER_PROHIBITED)
        return OCCUR_MUST_NOT;
    bool required = require_all ? node->joiner != JOIN_OR
                                : node->joiner == JOIN_AND || node->modifier == MODIFIER_REQUIRED;
    return required ? OCCUR_MUST : OCCUR_SHOULD;
}

static bool add_clauses(const SyntaxBinder *binder, Binding binding, const Syntax *node,
                        ClauseList *clauses)
{
    if (node->kind == SYNTAX_WORDS) {
        /* In one field, the words join the group one by one. */
        BoostedFields fields = fields_of(binder, binding, node);
        Json text = json_of_string(node->field, node->text);
        if (fields.len == 1 && fields.items[0].boost == 1 &&
            !is_zoned_date(binder, fields.items[0].field))
            return bind_words(binding, fields.items[0].field, &text, &binder->words, clauses,
                              binder->err);
    }
    Weight *weight = bind_node(binder, binding, node, STR_NONE);
    if (!weight)
        return false;
    Occur occur = occur_of(binder, node, clauses);
    if (!weight_is_blank(weight))
        vec_push(binding.shard->arena, clauses, (Clause){weight, occur});
    return true;
}

static Weight *bind_group(const SyntaxBinder *binder, Binding binding, const Syntax *group,
                          Str min_match)
{
    if (group->clauses.len == 1 && group->clauses.items[0]->modifier == MODIFIER_NONE)
        return bind_node(binder, binding, group->clauses.items[0], min_match);
    ClauseList clauses = {0};
    VEC_FOR_EACH(node, &group->clauses)
        if (!add_clauses(binder, binding, *node, &clauses))
            return NULL;
    return clauses.len ? weight_of_clauses_matching(binding, &clauses, min_match)
                       : weight_blank(binding);
}

Weight *syntax_bind(const Syntax *root, const SyntaxOptions *options, Binding binding, Error *err)
{
    SyntaxBinder binder = {.options = options, .words = options->words, .err = err};
    const ShardContext *shard = binding.shard;
    StrList specs = options->fields.len
                        ? options->fields
                        : setting_list(&setting_default_field, shard->settings, shard->arena);
    binder.defaults_to_all_fields = specs.len == 1 && str_is(specs.items[0], "*");
    if (!fields_resolve(binding, specs, options->lenient, &binder.default_fields,
                        &binder.words.lenient, err))
        return NULL;
    binder.words.fuzzy.fuzziness.given = false; /* It is only for words with `~`. */
    binder.phrases = binder.words;
    binder.phrases.open_end = false;
    binder.phrases.phrase = true;
    if (options->quote_analyzer.len)
        binder.phrases.analyzer = options->quote_analyzer;
    /* Checked here, since a lenient query would swallow the error later. */
    ValueFormat dates = value_format_of(VALUE_DATE);
    if (!text_check_analyzer(binding, &binder.words, "query_string", err) ||
        !text_check_analyzer(binding, &binder.phrases, "query_string", err) ||
        !value_format_customize(&dates, shard->arena, STR_NONE, options->time_zone, err))
        return NULL;
    return bind_group(&binder, binding, root, options->min_match);
}
