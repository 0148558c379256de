/* The types of part, by name. A builder may return anything once its recipe has failed. */
#pragma once
#include "analysis/recipe.h"

typedef const CharFilter *CharFilterBuilder(Recipe *recipe);
typedef const Tokenizer *TokenizerBuilder(Recipe *recipe);
typedef const TokenFilter *FilterBuilder(Recipe *recipe);

/* These build the recipe's type and finish the recipe. NULL on failure. */
CharFilterBuilder char_filter_build;
TokenizerBuilder tokenizer_build;
FilterBuilder filter_build;

/* A type of analyzer other than `custom`. It leaves the recipe unfinished. */
const Analyzer *builtin_analyzer_build(Recipe *recipe);

CharFilterBuilder html_strip_build, char_mapping_build, char_pattern_build;

TokenizerBuilder standard_build, whitespace_build, keyword_build, char_group_build, classic_build,
    url_email_build, ngram_tokenizer_build, edge_ngram_tokenizer_build, pattern_tokenizer_build,
    simple_pattern_build, simple_pattern_split_build, path_hierarchy_build;
extern const Tokenizer lowercase_tokenizer;

FilterBuilder lowercase_build, ascii_folding_build, stop_build, keep_build, keep_types_build,
    length_build, limit_build, unique_build, truncate_build, elision_build, payload_build,
    pattern_replace_build, pattern_capture_build, keyword_marker_build, stemmer_override_build,
    stemmer_build, snowball_build, ngram_build, edge_ngram_build, shingle_build, common_grams_build,
    cjk_bigram_build, fingerprint_build, decompounder_build, multiplexer_build,
    remove_duplicates_build, word_delimiter_build, word_delimiter_graph_build, synonym_build,
    synonym_graph_build;
extern const TokenFilter uppercase_filter, decimal_digit_filter, cjk_width_filter, trim_filter,
    reverse_filter, apostrophe_filter, classic_filter, keyword_repeat_filter, flatten_graph_filter,
    arabic_normalization_filter, persian_normalization_filter, german_normalization_filter,
    scandinavian_normalization_filter, scandinavian_folding_filter, serbian_normalization_filter,
    romanian_normalization_filter;

/* NULL for a language without one. */
const TokenFilter *stemmer_find(Str language);
/* `fallback` stands for an absent `stopwords`, such as `_english_`. NULL for an empty list. */
const TokenFilter *stop_filter_from(Recipe *recipe, const char *fallback);
/* Marks the words of a list option as keywords. NULL for an empty list. */
const TokenFilter *keyword_marker_from(Recipe *recipe, const char *option);
/* A filter that applies some others. It takes over from them what they ask of the chain. */
FilterList nested_filters_build(Recipe *recipe, StrList names, unsigned *traits);

typedef struct GramSizes {
    uint32_t min, max;
} GramSizes;

/* `min_gram` and `max_gram`. With `limited`, within `index.max_ngram_diff`. */
GramSizes gram_sizes_read(Recipe *recipe, uint32_t default_max, bool limited);
/* A copy of `tokenizer` with the recipe's `max_token_length`. */
const Tokenizer *tokenizer_with_max_length(Recipe *recipe, const Tokenizer *tokenizer);
