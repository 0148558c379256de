#include "analysis/parts.h"

static const struct {
    const char *name;
    CharFilterBuilder *build;
} char_filters[] = {
    {"html_strip", html_strip_build},
    {"mapping", char_mapping_build},
    {"pattern_replace", char_pattern_build},
};

static const struct {
    const char *name;
    TokenizerBuilder *build;
    const Tokenizer *fixed;
} tokenizers[] = {
    {"char_group", .build = char_group_build},
    {"classic", .build = classic_build},
    {"edge_ngram", .build = edge_ngram_tokenizer_build},
    {"keyword", .build = keyword_build},
    {"letter", .fixed = &letter_tokenizer},
    {"lowercase", .fixed = &lowercase_tokenizer},
    {"ngram", .build = ngram_tokenizer_build},
    {"path_hierarchy", .build = path_hierarchy_build},
    {"PathHierarchy", .build = path_hierarchy_build},
    {"pattern", .build = pattern_tokenizer_build},
    {"simple_pattern", .build = simple_pattern_build},
    {"simple_pattern_split", .build = simple_pattern_split_build},
    {"standard", .build = standard_build},
    {"uax_url_email", .build = url_email_build},
    {"whitespace", .build = whitespace_build},
};

static const struct {
    const char *name;
    FilterBuilder *build;
    const TokenFilter *fixed;
    const char *stemmer;
} filters[] = {
    {"apostrophe", .fixed = &apostrophe_filter},
    {"arabic_normalization", .fixed = &arabic_normalization_filter},
    {"arabic_stem", .stemmer = "arabic"},
    {"asciifolding", .build = ascii_folding_build},
    {"cjk_bigram", .build = cjk_bigram_build},
    {"cjk_width", .fixed = &cjk_width_filter},
    {"classic", .fixed = &classic_filter},
    {"common_grams", .build = common_grams_build},
    {"decimal_digit", .fixed = &decimal_digit_filter},
    {"delimited_payload", .build = payload_build},
    {"dictionary_decompounder", .build = decompounder_build},
    {"dutch_stem", .stemmer = "dutch"},
    {"edge_ngram", .build = edge_ngram_build},
    {"elision", .build = elision_build},
    {"fingerprint", .build = fingerprint_build},
    {"flatten_graph", .fixed = &flatten_graph_filter},
    {"french_stem", .stemmer = "french"},
    {"german_normalization", .fixed = &german_normalization_filter},
    {"keep", .build = keep_build},
    {"keep_types", .build = keep_types_build},
    {"keyword_marker", .build = keyword_marker_build},
    {"keyword_repeat", .fixed = &keyword_repeat_filter},
    {"length", .build = length_build},
    {"limit", .build = limit_build},
    {"lowercase", .build = lowercase_build},
    {"multiplexer", .build = multiplexer_build},
    {"ngram", .build = ngram_build},
    {"pattern_capture", .build = pattern_capture_build},
    {"pattern_replace", .build = pattern_replace_build},
    {"persian_normalization", .fixed = &persian_normalization_filter},
    {"porter_stem", .stemmer = "porter"},
    {"remove_duplicates", .build = remove_duplicates_build},
    {"reverse", .fixed = &reverse_filter},
    {"romanian_normalization", .fixed = &romanian_normalization_filter},
    {"russian_stem", .stemmer = "russian"},
    {"scandinavian_folding", .fixed = &scandinavian_folding_filter},
    {"scandinavian_normalization", .fixed = &scandinavian_normalization_filter},
    {"serbian_normalization", .fixed = &serbian_normalization_filter},
    {"shingle", .build = shingle_build},
    {"snowball", .build = snowball_build},
    {"stemmer", .build = stemmer_build},
    {"stemmer_override", .build = stemmer_override_build},
    {"stop", .build = stop_build},
    {"synonym", .build = synonym_build},
    {"synonym_graph", .build = synonym_graph_build},
    {"trim", .fixed = &trim_filter},
    {"truncate", .build = truncate_build},
    {"unique", .build = unique_build},
    {"uppercase", .fixed = &uppercase_filter},
    {"word_delimiter", .build = word_delimiter_build},
    {"word_delimiter_graph", .build = word_delimiter_graph_build},
};

static const void *finished(Recipe *recipe, const void *part)
{
    return recipe_finish(recipe) ? part : NULL;
}

static void *refuse_type(Recipe *recipe, const char *kind)
{
    if (!recipe->type.ptr)
        return recipe_refuse(recipe, "%s [%.*s] must specify a type", kind, STR_ARG(recipe->name));
    return recipe_refuse(recipe,
                         "failed to find %s under name [%.*s]: it is unknown or not supported",
                         kind, STR_ARG(recipe->type));
}

const CharFilter *char_filter_build(Recipe *recipe)
{
    for (size_t i = 0; i < COUNT_OF(char_filters); i++)
        if (str_is(recipe->type, char_filters[i].name))
            return finished(recipe, char_filters[i].build(recipe));
    return refuse_type(recipe, "char_filter");
}

const Tokenizer *tokenizer_build(Recipe *recipe)
{
    for (size_t i = 0; i < COUNT_OF(tokenizers); i++)
        if (str_is(recipe->type, tokenizers[i].name))
            return finished(recipe, tokenizers[i].build ? tokenizers[i].build(recipe)
                                                        : tokenizers[i].fixed);
    return refuse_type(recipe, "tokenizer");
}

const TokenFilter *filter_build(Recipe *recipe)
{
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        if (!str_is(recipe->type, filters[i].name))
            continue;
        if (filters[i].stemmer)
            return finished(recipe, stemmer_find(str_from(filters[i].stemmer)));
        return finished(recipe, filters[i].build ? filters[i].build(recipe) : filters[i].fixed);
    }
    return refuse_type(recipe, "filter");
}
