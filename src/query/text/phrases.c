#include "query/text/phrases.h"
#include "query/interval/weight.h"
#include "query/weight/blends.h"
#include "query/weight/compound.h"
#include "query/weight/expansion.h"
#include "query/weight/relevance.h"

typedef struct Phrase {
    RuleBuilder rules;
    Arena *arena;
    const Field *field;
    PhraseOptions options;
    bool uses_prefix_field;
} Phrase;

static bool add_terms(Phrase *phrase, const Token *token, bool prefix, ShardTermList *terms)
{
    Binding binding = phrase->rules.binding;
    const Field *field = phrase->field;
    if (prefix && !phrase->uses_prefix_field) {
        TermShape shape = {.range = prefix_range(phrase->arena, token->term)};
        size_t most = (size_t)MAX(phrase->options.max_expansions, 1);
        return expand_shape(binding, field, &shape, most - MIN(most, terms->len), false, terms,
                            phrase->rules.err);
    }
    vec_push(phrase->arena, terms,
             shard_term(binding, prefix ? field->prefixes : field, token->term));
    return binding_add_clauses(binding, 1, phrase->rules.err);
}

/* Any of the tokens at one position. */
static const Rule *word_of(Phrase *phrase, const TokenList *tokens, bool prefix)
{
    ShardTermList terms = {0};
    VEC_FOR_EACH(token, tokens)
        if (!add_terms(phrase, token, prefix, &terms))
            return NULL;
    return rule_of_terms(&phrase->rules, terms);
}

static const Rule *span_of(Phrase *phrase, const SectionList *sections, bool open_end);

static const Rule *span_of_paths(Phrase *phrase, const TokenList *tokens, bool open_end)
{
    PathList paths = {0};
    Rule any = {.kind = RULE_SPAN_ANY};
    if (!graph_paths(phrase->rules.binding, tokens, &paths, phrase->rules.err))
        return NULL;
    VEC_FOR_EACH(path, &paths) {
        SectionList words = graph_sections(phrase->arena, path);
        if (!rule_list_add(&phrase->rules, &any.parts, span_of(phrase, &words, open_end)))
            return NULL;
    }
    return rule_create(&phrase->rules, any);
}

static const Rule *span_of(Phrase *phrase, const SectionList *sections, bool open_end)
{
    RuleBuilder *rules = &phrase->rules;
    Rule all = {.kind = RULE_SPAN_ORDERED};
    for (size_t i = 0; i < sections->len; i++) {
        const Section *section = &sections->items[i];
        Rule gap = {.kind = RULE_SPAN_GAP, .amount = (int32_t)section->hole};
        if (i && section->hole && !rule_list_add(rules, &all.parts, rule_create(rules, gap)))
            return NULL;
        const Rule *part = (section->branches ? span_of_paths : word_of)(
            phrase, &section->tokens, open_end && i + 1 == sections->len);
        if (!rule_list_add(rules, &all.parts, part))
            return NULL;
    }
    return all.parts.len == 1 ? all.parts.items[0] : rule_create(rules, all);
}

static Weight *bind_paths(Phrase *phrase, const TokenList *tokens)
{
    Binding binding = phrase->rules.binding;
    PathList paths = {0};
    WeightList parts = {0};
    if (!graph_paths(binding, tokens, &paths, phrase->rules.err))
        return NULL;
    VEC_FOR_EACH(path, &paths) {
        Weight *part =
            bind_phrase(binding, phrase->field, path, phrase->options, phrase->rules.err);
        if (!part)
            return NULL;
        vec_push(phrase->arena, &parts, part);
    }
    return weight_of_best(binding, &parts, 1);
}

static Weight *bind_lone_word(Phrase *phrase, const ShardTermList *terms)
{
    Binding binding = phrase->rules.binding;
    if (phrase->uses_prefix_field) {
        BoostedFields fields = {0};
        vec_push(phrase->arena, &fields, (BoostedField){phrase->field->prefixes, 1});
        return weight_of_pool(binding, &fields, terms);
    }
    WeightList parts = {0};
    VEC_FOR_EACH(term, terms)
        vec_push(phrase->arena, &parts, weight_of_shard_term(binding, term));
    return parts.len ? weight_of_best(binding, &parts, 1) : weight_none(binding);
}

static Weight *bind_choices(Phrase *phrase, const SectionList *sections)
{
    RuleList words = {0};
    Target target = {
        .kind = TARGET_PHRASE, .field = phrase->field, .slop = (uint32_t)phrase->options.slop};
    uint32_t *offsets = arena_array(phrase->arena, uint32_t, sections->len);
    for (size_t i = 0; i < sections->len; i++) {
        const TokenList *tokens = &sections->items[i].tokens;
        const Rule *word =
            word_of(phrase, tokens, phrase->options.open_end && i + 1 == sections->len);
        if (!rule_list_add(&phrase->rules, &words, word))
            return NULL;
        if (sections->len == 1)
            return bind_lone_word(phrase, &word->terms);
        if (word->terms.len == 0)
            return weight_none(phrase->rules.binding);
        offsets[i] = tokens->items->position;
        VEC_FOR_EACH(term, &word->terms)
            vec_push(phrase->arena, &target.phrase,
                     (Token){.term = term->text, .position = offsets[i], .position_length = 1});
    }
    binding_report(phrase->rules.binding, target);
    if (target.phrase.len == sections->len)
        return weight_of_phrase(binding_unreported(phrase->rules.binding), phrase->field,
                                &target.phrase, target.slop);
    return weight_of_word_choices(&phrase->rules, phrase->field, words, offsets,
                                  phrase->options.slop);
}

static TokenList shingles_of(Arena *arena, const TokenList *tokens, size_t size)
{
    TokenList shingles = {0};
    for (size_t first = 0; first + size <= tokens->len; first++) {
        Token shingle = tokens->items[first];
        for (size_t i = 1; i < size; i++)
            shingle.term = arena_format(arena, "%.*s %.*s", STR_ARG(shingle.term),
                                        STR_ARG(tokens->items[first + i].term));
        vec_push(arena, &shingles, shingle);
    }
    return shingles;
}

static bool is_unbroken(const TokenList *tokens)
{
    for (size_t i = 0; i < tokens->len; i++)
        if (tokens->items[i].position != i)
            return false;
    return true;
}

static bool has_prefixes_of(const Field *field, const TokenList *tokens)
{
    VEC_FOR_EACH(token, tokens)
        if (!field_indexes_prefix(field, token->term))
            return false;
    return true;
}

static Weight *bind_sections(Phrase *phrase, const TokenList *tokens, const SectionList *sections)
{
    const Field *field = phrase->field;
    PhraseOptions options = phrase->options;
    /* A search_as_you_type field leaves open ends to its shingles, and text leaves them alone. */
    bool as_you_type = field->shingles && field_is_as_you_type(field);
    if (field->shingles && options.slop == 0 && tokens->len > 1 && is_unbroken(tokens) &&
        (as_you_type || !options.open_end)) {
        size_t size = MIN(tokens->len, field->max_shingle_size);
        TokenList shingles = shingles_of(phrase->arena, tokens, size);
        return bind_phrase(phrase->rules.binding, &field->shingles[size - 2], &shingles, options,
                           phrase->rules.err);
    }
    bool branches = graph_branches(sections);
    if (branches && options.slop)
        return bind_paths(phrase, tokens);
    phrase->uses_prefix_field = options.open_end && options.slop == 0 && !as_you_type &&
                                !branches &&
                                has_prefixes_of(field, &sections->items[sections->len - 1].tokens);
    if (branches || (phrase->uses_prefix_field && sections->len > 1))
        return weight_of_spans(&phrase->rules, field, span_of(phrase, sections, options.open_end));
    if (options.open_end || tokens->len != sections->len || tokens->len == 1)
        return bind_choices(phrase, sections);
    if (!binding_add_clauses(phrase->rules.binding, tokens->len, phrase->rules.err))
        return NULL;
    return weight_of_phrase(phrase->rules.binding, field, tokens, (uint32_t)options.slop);
}

Weight *bind_phrase(Binding binding, const Field *field, const TokenList *tokens,
                    PhraseOptions options, Error *err)
{
    Arena *arena = binding.shard->arena;
    SectionList sections = graph_sections(arena, tokens);
    if ((sections.len > 1 || graph_branches(&sections)) &&
        !field_check_positions(
            field, tokens->len == sections.len ? "PhraseQuery" : "MultiPhraseQuery", err))
        return NULL;
    Phrase phrase = {
        {.binding = field->match_only ? binding_unscored(binding) : binding, .err = err},
        arena,
        field,
        options,
        false};
    Weight *weight = bind_sections(&phrase, tokens, &sections);
    return field->match_only && binding.scored ? weight_with_constant_score(weight, binding.boost)
                                               : weight;
}
