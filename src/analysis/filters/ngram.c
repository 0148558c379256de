/* Each token's n-grams, or only its prefixes or suffixes. They keep its position and offsets. */
#include "analysis/parts.h"
#include "analysis/unicode.h"

typedef struct NgramFilter {
    TokenFilter base;
    uint32_t min, max;
    enum { GRAMS_ALL, GRAMS_FRONT, GRAMS_BACK } side;
    bool keep_original;
} NgramFilter;

static void emit_grams_at(const NgramFilter *ngram, Analysis *run, Token gram, Str rest,
                          TokenList *out)
{
    for (size_t at = 0, count = 1; at < rest.len && count <= ngram->max; count++) {
        unicode_next(rest, &at);
        gram.term = str_slice(rest, 0, at);
        if (count >= ngram->min && !analysis_emit(run, out, gram))
            return;
    }
}

static void emit_suffixes(const NgramFilter *ngram, Analysis *run, Token gram, TokenList *out)
{
    Str term = gram.term;
    for (size_t at = term.len, count = 1; at > 0 && count <= ngram->max; count++) {
        at = unicode_previous(term, at);
        gram.term = str_skip(term, at);
        if (count >= ngram->min && !analysis_emit(run, out, gram))
            return;
    }
}

static void ngram_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const NgramFilter *ngram = (const NgramFilter *)filter;
    TokenList out = analysis_successor(run, tokens);
    VEC_FOR_EACH(token, tokens) {
        size_t count = unicode_count(token->term);
        if (ngram->side == GRAMS_BACK)
            emit_suffixes(ngram, run, *token, &out);
        for (size_t at = 0, left = count; ngram->side != GRAMS_BACK && left >= ngram->min; left--) {
            emit_grams_at(ngram, run, *token, str_skip(token->term, at), &out);
            if (ngram->side == GRAMS_FRONT || run->failed)
                break;
            unicode_next(token->term, &at);
        }
        if (ngram->keep_original && (count < ngram->min || count > ngram->max))
            analysis_emit(run, &out, *token);
    }
    *tokens = out;
}

const Analyzer *analyzer_with_edge_ngrams(Arena *arena, const Analyzer *base, uint32_t min,
                                          uint32_t max, bool keep_original)
{
    NgramFilter *ngram = arena_new(arena, NgramFilter);
    *ngram = (NgramFilter){{.run = ngram_run}, MAX(min, 1U), max, GRAMS_FRONT, keep_original};
    return analyzer_append(arena, base, &ngram->base, STR("edge_ngram"));
}

const TokenFilter *ngram_build(Recipe *recipe)
{
    GramSizes sizes = gram_sizes_read(recipe, 2, true);
    return recipe_part(recipe, NgramFilter, {.run = ngram_run, .traits = FILTER_STACKS}, sizes.min,
                       sizes.max, GRAMS_ALL, recipe_bool(recipe, "preserve_original", false));
}

const TokenFilter *edge_ngram_build(Recipe *recipe)
{
    /* Elasticsearch's defaults differ between the bare name and a definition. */
    GramSizes sizes = gram_sizes_read(recipe, recipe->options.len ? 2 : 1, false);
    bool from_back = recipe_choice(recipe, "side", "front,back");
    return recipe_part(recipe, NgramFilter, {.run = ngram_run, .traits = FILTER_STACKS}, sizes.min,
                       sizes.max, from_back ? GRAMS_BACK : GRAMS_FRONT,
                       recipe_bool(recipe, "preserve_original", false));
}
