/* The n-grams, or only the prefixes, of each run of wanted characters. */
#include "analysis/catalog.h"
#include "analysis/parts.h"
#include "analysis/tokenizers/char_class.h"
#include "analysis/unicode.h"

typedef struct NgramTokenizer {
    Tokenizer base;
    GramSizes sizes;
    bool edges_only, takes_all;
    CharClass wanted;
} NgramTokenizer;

static void cut_run(const NgramTokenizer *ngram, TokenSink *sink, Str text, size_t start)
{
    size_t shortest_end = start;
    for (uint32_t count = 0; count < ngram->sizes.min; count++) {
        if (shortest_end == text.len)
            return;
        unicode_next(text, &shortest_end);
    }
    for (;;) {
        for (size_t end = shortest_end, count = ngram->sizes.min;; count++) {
            if (!token_sink_emit(sink, str_slice(text, start, end), start, end))
                return;
            if (end == text.len || count == ngram->sizes.max)
                break;
            unicode_next(text, &end);
        }
        if (ngram->edges_only || shortest_end == text.len)
            return;
        unicode_next(text, &start);
        unicode_next(text, &shortest_end);
    }
}

static void ngram_run(const Tokenizer *tokenizer, TokenSink *sink, Str text)
{
    const NgramTokenizer *ngram = (const NgramTokenizer *)tokenizer;
    size_t start = 0;
    for (size_t at = 0; !ngram->takes_all && at < text.len;) {
        size_t before = at;
        if (!char_class_has(&ngram->wanted, unicode_next(text, &at))) {
            cut_run(ngram, sink, str_slice(text, 0, before), start);
            start = at;
        }
    }
    cut_run(ngram, sink, text, start);
}

GramSizes gram_sizes_read(Recipe *recipe, uint32_t default_max, bool limited)
{
    GramSizes sizes = {.min = recipe_count(recipe, "min_gram", 1, 1)};
    sizes.max = recipe_count(recipe, "max_gram", default_max, 1);
    if (sizes.min > sizes.max)
        recipe_refuse(recipe, "[min_gram] of [%.*s] must not be greater than [max_gram]",
                      STR_ARG(recipe->name));
    if (limited)
        recipe_check_spread(recipe, &setting_max_ngram_diff, (int64_t)sizes.max - sizes.min,
                            "The difference between max_gram and min_gram in NGram Tokenizer");
    return sizes;
}

static const Tokenizer *build(Recipe *recipe, bool edges_only)
{
    CharClass wanted = char_class_create(recipe->arena);
    StrList names = recipe_list(recipe, "token_chars");
    Str custom = recipe_text(recipe, "custom_token_chars", NULL);
    VEC_FOR_EACH(name, &names) {
        if (!str_is(*name, "custom") && !char_class_add_named(&wanted, str_trim(*name)))
            recipe_refuse(recipe, "Unknown token type: '%.*s'", STR_ARG(*name));
        else if (str_is(*name, "custom") && !custom.ptr)
            recipe_refuse(recipe, "Token type: 'custom' requires setting `custom_token_chars`");
        else if (str_is(*name, "custom"))
            char_class_add_chars(&wanted, custom);
    }
    char_class_seal(&wanted);
    return recipe_part(recipe, NgramTokenizer, {.run = ngram_run},
                       gram_sizes_read(recipe, 2, !edges_only), edges_only, names.len == 0, wanted);
}

const Tokenizer *ngram_tokenizer_build(Recipe *recipe)
{
    return build(recipe, false);
}

const Tokenizer *edge_ngram_tokenizer_build(Recipe *recipe)
{
    return build(recipe, true);
}
