/* Filters that join neighbouring tokens. */
#include "analysis/catalog.h"
#include "analysis/parts.h"
#include "analysis/unicode.h"
#include "analysis/word_set.h"
#include <stdlib.h>

static Str join(Analysis *run, Str first, Str separator, Str second)
{
    size_t len = first.len + separator.len + second.len;
    if (!analysis_spend(run, len))
        return first;
    char *out = arena_alloc_raw(run->arena, len + 1);
    memcpy(mempcpy(mempcpy(out, first.ptr, first.len), separator.ptr, separator.len), second.ptr,
           second.len);
    return (Str){out, len};
}

typedef struct Shingle {
    TokenFilter base;
    uint32_t min, max;
    Str separator, filler;
    bool unigrams, unigrams_if_short;
} Shingle;

/* The tokens with their holes filled. A filler has no position length. */
static TokenList fill_holes(const Shingle *shingle, Analysis *run, const TokenList *tokens)
{
    TokenList words = analysis_successor(run, tokens);
    uint32_t next = 0;
    for (size_t i = 0; i <= tokens->len; i++) {
        uint32_t position = i < tokens->len ? tokens->items[i].position : tokens->end_position;
        uint32_t offset = i < tokens->len ? tokens->items[i].start : (uint32_t)run->text.len;
        for (uint32_t n = 1; n < shingle->max && next + n <= position; n++)
            analysis_emit(run, &words, (Token){shingle->filler, .start = offset, .end = offset});
        if (i < tokens->len)
            analysis_emit(run, &words, tokens->items[i]);
        next = position + 1;
    }
    return words;
}

static void shingle_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const Shingle *shingle = (const Shingle *)filter;
    TokenList words = fill_holes(shingle, run, tokens), out = analysis_successor(run, tokens);
    bool unigrams = shingle->unigrams || (shingle->unigrams_if_short && words.len < shingle->min);
    for (size_t i = 0; i < words.len && !run->failed; i++) {
        Token gram = words.items[i];
        bool has_word = false;
        for (uint32_t size = 1, increment = 1;
             size <= shingle->max && i + size <= words.len && !run->failed; size++) {
            const Token *word = &words.items[i + size - 1];
            has_word |= word->position_length > 0;
            if (size > 1) {
                gram.term = join(run, gram.term, shingle->separator, word->term);
                gram.type = TOKEN_SHINGLE;
            }
            if (!has_word || (size == 1 ? !unigrams : size < shingle->min))
                continue;
            gram.end = MAX(word->end, gram.start);
            gram.position_length =
                (uint16_t)MIN(unigrams ? size : size - shingle->min + 1, (uint32_t)UINT16_MAX);
            analysis_emit_after(run, &out, gram, increment);
            increment = 0;
        }
    }
    analysis_replace(tokens, out);
}

const TokenFilter *shingle_build(Recipe *recipe)
{
    uint32_t min = recipe_count(recipe, "min_shingle_size", 2, 2),
             max = recipe_count(recipe, "max_shingle_size", 2, 2);
    bool unigrams = recipe_bool(recipe, "output_unigrams", true);
    if (min > max)
        recipe_refuse(recipe, "Min shingle size must be <= max shingle size");
    recipe_check_spread(recipe, &setting_max_shingle_diff, (int64_t)max - min + unigrams,
                        "In Shingle TokenFilter the difference between max_shingle_size and "
                        "min_shingle_size (and +1 if outputting unigrams)");
    return recipe_part(recipe, Shingle, {.run = shingle_run, .traits = FILTER_STACKS}, min, max,
                       recipe_text(recipe, "token_separator", " "),
                       recipe_text(recipe, "filler_token", "_"), unigrams,
                       recipe_bool(recipe, "output_unigrams_if_no_shingles", false));
}

typedef struct CommonGrams {
    TokenFilter base;
    const WordSet *common;
    bool for_queries;
} CommonGrams;

static void common_grams_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const CommonGrams *grams = (const CommonGrams *)filter;
    TokenList out = analysis_successor(run, tokens);
    bool after_gram = false;
    VEC_FOR_EACH(token, tokens) {
        bool is_last = token == &tokens->items[tokens->len - 1];
        bool joins = !is_last && (word_set_find(grams->common, run, token->term) ||
                                  word_set_find(grams->common, run, token[1].term));
        if (!grams->for_queries || !(joins || (is_last && after_gram)))
            analysis_emit_after(run, &out, *token, token_increment(tokens, token));
        if ((after_gram = joins))
            analysis_emit_after(run, &out,
                                (Token){join(run, token->term, STR("_"), token[1].term), 0,
                                        token->start, MAX(token[1].end, token->start),
                                        grams->for_queries ? 1 : 2, .type = TOKEN_GRAM},
                                grams->for_queries);
    }
    analysis_replace(tokens, out);
}

const TokenFilter *common_grams_build(Recipe *recipe)
{
    return recipe_part(recipe, CommonGrams, {.run = common_grams_run, .traits = FILTER_STACKS},
                       word_set_of(recipe->arena, recipe_required_list(recipe, "common_words"),
                                   recipe_bool(recipe, "ignore_case", false)),
                       recipe_bool(recipe, "query_mode", false));
}

typedef struct CjkBigram {
    TokenFilter base;
    uint32_t types; /* A bit for each that is paired. */
    bool unigrams;
} CjkBigram;

static void pair_up(const CjkBigram *bigram, Analysis *run, TokenList *letters, TokenList *out)
{
    for (size_t i = 0; i < letters->len; i++) {
        const Token *letter = &letters->items[i];
        if (bigram->unigrams || letters->len == 1)
            analysis_emit_after(run, out, *letter, 1);
        if (i + 1 < letters->len)
            analysis_emit_after(run, out,
                                (Token){join(run, letter->term, STR(""), letter[1].term), 0,
                                        letter->start, letter[1].end, bigram->unigrams ? 2 : 1,
                                        .type = TOKEN_DOUBLE},
                                !bigram->unigrams);
    }
    letters->len = 0;
}

static void cjk_bigram_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const CjkBigram *bigram = (const CjkBigram *)filter;
    TokenList out = analysis_successor(run, tokens), letters = {0};
    VEC_FOR_EACH(token, tokens) {
        bool is_paired = bigram->types >> token->type & 1;
        if (letters.len && (!is_paired || token->start != token[-1].end))
            pair_up(bigram, run, &letters, &out);
        if (!is_paired) {
            analysis_emit_after(run, &out, *token, token_increment(tokens, token));
            continue;
        }
        const uint32_t *offsets =
            unicode_count(token->term) > 1 ? analysis_term_offsets(run, token) : NULL;
        for (size_t at = 0, start = 0; at < token->term.len; start = at) {
            unicode_next(token->term, &at);
            analysis_emit(run, &letters,
                          (Token){str_slice(token->term, start, at), 0,
                                  offsets ? offsets[start] : token->start,
                                  offsets ? offsets[at] : token->end, 1, .type = TOKEN_SINGLE});
        }
    }
    pair_up(bigram, run, &letters, &out);
    analysis_replace(tokens, out);
}

const TokenFilter *cjk_bigram_build(Recipe *recipe)
{
    static const char *const scripts[] = {"han", "hiragana", "katakana", "hangul"};
    uint32_t types = 0xFU << TOKEN_IDEOGRAPHIC;
    StrList ignored = recipe_list(recipe, "ignored_scripts");
    VEC_FOR_EACH(script, &ignored) {
        size_t i = 0;
        while (i < COUNT_OF(scripts) && !str_is(*script, scripts[i]))
            i++;
        if (i == COUNT_OF(scripts))
            return recipe_refuse(recipe, "unknown script [%.*s]", STR_ARG(*script));
        types &= ~(1U << (TOKEN_IDEOGRAPHIC + i));
    }
    bool unigrams = recipe_bool(recipe, "output_unigrams", false);
    return recipe_part(
        recipe, CjkBigram,
        {.run = cjk_bigram_run, .traits = FILTER_READS_TYPES | (unigrams ? FILTER_STACKS : 0)},
        types, unigrams);
}

typedef struct Fingerprint {
    TokenFilter base;
    Str separator;
    uint32_t max_length;
} Fingerprint;

static void fingerprint_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const Fingerprint *fingerprint = (const Fingerprint *)filter;
    if (tokens->len == 0)
        return;
    qsort(tokens->items, tokens->len, sizeof(Token), str_compare_indirect);
    Buf joined = {0};
    VEC_FOR_EACH(token, tokens) {
        if (token != tokens->items && str_equals(token->term, token[-1].term))
            continue;
        buf_append_str(&joined, token == tokens->items ? STR("") : fingerprint->separator);
        buf_append_str(&joined, token->term);
    }
    Str term = analysis_keep(run, &joined);
    tokens->items[0] = (Token){term, 0, 0, (uint32_t)run->text.len, 1, .type = TOKEN_FINGERPRINT};
    tokens->end_position = 1;
    tokens->len = unicode_length(term) <= fingerprint->max_length;
}

const TokenFilter *fingerprint_build(Recipe *recipe)
{
    Str separator = recipe_text(recipe, "separator", " ");
    if (unicode_count(separator) != 1)
        recipe_refuse(recipe, "Setting [separator] must be a single, non-null character");
    return recipe_part(recipe, Fingerprint, {.run = fingerprint_run, .traits = FILTER_STACKS},
                       separator, recipe_count(recipe, "max_output_size", 255, 0));
}
