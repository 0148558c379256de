/* Filters that add variants of a token at its position. */
#include "analysis/parts.h"
#include "analysis/unicode.h"
#include "analysis/word_set.h"
#include <stdlib.h>

typedef struct Capture {
    TokenFilter base;
    const Regex **patterns;
    size_t count;
    bool keeps_original;
} Capture;

typedef struct Captured {
    Str text;
    size_t order;
} Captured;

static int by_start(const void *a, const void *b)
{
    const Captured *x = a, *y = b;
    return x->text.ptr != y->text.ptr ? COMPARE(x->text.ptr, y->text.ptr)
                                      : COMPARE(x->order, y->order);
}

static void capture_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const Capture *capture = (const Capture *)filter;
    RegexMatcher **matchers = arena_array(run->arena, RegexMatcher *, capture->count + 1);
    for (size_t i = 0; i < capture->count; i++)
        matchers[i] = regex_matcher_create(run->arena, capture->patterns[i]);
    TokenList out = analysis_successor(run, tokens);
    VEC(Captured) found = {0};
    VEC_FOR_EACH(token, tokens) {
        found.len = 0;
        for (size_t i = 0; i < capture->count && !run->failed; i++) {
            uint32_t groups = regex_group_count(capture->patterns[i]);
            regex_begin(matchers[i], token->term);
            while (analysis_find(run, matchers[i]) &&
                   analysis_spend(run, groups * sizeof(Captured))) {
                for (uint32_t group = 1; group <= groups; group++) {
                    Str text = regex_group(matchers[i], group);
                    if (text.len && !(capture->keeps_original && text.len == token->term.len))
                        vec_push(run->arena, &found, (Captured){text, found.len});
                }
            }
            analysis_spend(run, regex_steps(matchers[i]) + 1);
        }
        if (capture->keeps_original || found.len == 0)
            analysis_emit(run, &out, *token);
        if (found.len)
            qsort(found.items, found.len, sizeof(Captured), by_start);
        VEC_FOR_EACH(captured, &found) {
            token->term = captured->text;
            analysis_emit(run, &out, *token);
        }
    }
    *tokens = out;
}

const TokenFilter *pattern_capture_build(Recipe *recipe)
{
    Workshop *shop = recipe->shop;
    StrList texts = recipe_required_list(recipe, "patterns");
    const Regex **patterns = arena_array(recipe->arena, const Regex *, texts.len + 1);
    for (size_t i = 0; i < texts.len && recipe_within_budget(recipe); i++)
        shop->failed = !(patterns[i] = regex_compile(recipe->arena, texts.items[i], 0, shop->err));
    return recipe_part(recipe, Capture, {.run = capture_run}, patterns, texts.len,
                       recipe_bool(recipe, "preserve_original", true));
}

typedef struct Decompounder {
    TokenFilter base;
    const WordSet *words;
    uint32_t min_word, min_part, max_part;
    bool only_longest;
} Decompounder;

static void emit_parts_at(const Decompounder *parts, Analysis *run, Token token, Str rest,
                          TokenList *out)
{
    token.term = STR_NONE;
    for (size_t end = 0, count = 1; end < rest.len && count <= parts->max_part; count++) {
        unicode_next(rest, &end);
        if (count < parts->min_part || !analysis_spend(run, end) ||
            !word_set_find(parts->words, run, str_slice(rest, 0, end)))
            continue;
        token.term = str_slice(rest, 0, end);
        if (!parts->only_longest)
            analysis_emit(run, out, token);
    }
    if (parts->only_longest && token.term.ptr)
        analysis_emit(run, out, token);
}

static void decompound(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const Decompounder *parts = (const Decompounder *)filter;
    TokenList out = analysis_successor(run, tokens);
    VEC_FOR_EACH(token, tokens) {
        analysis_emit(run, &out, *token);
        if (unicode_length(token->term) < parts->min_word)
            continue;
        for (size_t at = 0; at < token->term.len && !run->failed; unicode_next(token->term, &at))
            emit_parts_at(parts, run, *token, str_skip(token->term, at), &out);
    }
    *tokens = out;
}

const TokenFilter *decompounder_build(Recipe *recipe)
{
    return recipe_part(recipe, Decompounder, {.run = decompound, .traits = FILTER_SPARES_RULES},
                       word_set_of(recipe->arena, recipe_required_list(recipe, "word_list"), false),
                       recipe_count(recipe, "min_word_size", 5, 0),
                       recipe_count(recipe, "min_subword_size", 2, 0),
                       recipe_count(recipe, "max_subword_size", 15, 0),
                       recipe_bool(recipe, "only_longest_match", false));
}

typedef struct Multiplexer {
    TokenFilter base;
    const FilterList *branches;
    size_t count;
} Multiplexer;

static void multiplex(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const Multiplexer *multiplexer = (const Multiplexer *)filter;
    TokenList out = analysis_successor(run, tokens), one = {0};
    VEC_FOR_EACH(token, tokens) {
        for (size_t i = 0; i < multiplexer->count && !run->failed; i++) {
            one.len = 0;
            one.end_position = token->position + 1;
            analysis_emit(run, &one, *token);
            analysis_filter(run, multiplexer->branches[i], &one);
            VEC_FOR_EACH(variant, &one) {
                variant->position = token->position;
                analysis_emit(run, &out, *variant);
            }
        }
    }
    *tokens = out;
    const TokenFilter *distinct = remove_duplicates_build(NULL);
    distinct->run(distinct, run, tokens);
}

const TokenFilter *multiplexer_build(Recipe *recipe)
{
    StrList chains = recipe_required_list(recipe, "filters");
    size_t count = recipe_bool(recipe, "preserve_original", true);
    unsigned traits = FILTER_STACKS;
    FilterList *branches = arena_array(recipe->arena, FilterList, chains.len + 1);
    VEC_FOR_EACH(chain, &chains) {
        branches[count++] =
            nested_filters_build(recipe, arena_split(recipe->arena, *chain, ','), &traits);
    }
    return recipe_part(recipe, Multiplexer, {.run = multiplex, .traits = traits}, branches, count);
}
