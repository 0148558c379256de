/* Filters that shield tokens from stemmers. */
#include "analysis/parts.h"
#include "analysis/word_set.h"

typedef struct Marker {
    TokenFilter base;
    const WordSet *words; /* For overrides, the values are the stems. */
    const Regex *regex;
} Marker;

#define MARKING(function)                                                          \
    {                                                                              \
        .run = (function), .traits = FILTER_MARKS_KEYWORDS | FILTER_TOKEN_BY_TOKEN \
    }

static void mark_words(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    VEC_FOR_EACH(token, tokens) {
        token->keyword |= word_set_find(((const Marker *)filter)->words, run, token->term) != NULL;
    }
}

static void mark_matches(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    RegexMatcher *matcher = regex_matcher_create(run->arena, ((const Marker *)filter)->regex);
    for (size_t i = 0; i < tokens->len && analysis_spend(run, regex_steps(matcher)); i++) {
        regex_begin(matcher, tokens->items[i].term);
        RegexOutcome outcome = regex_match_whole(matcher, run->err);
        tokens->items[i].keyword |= outcome == REGEX_MATCH;
        run->failed = outcome == REGEX_FAILED;
    }
}

const TokenFilter *keyword_marker_from(Recipe *recipe, const char *option)
{
    StrList words = recipe_list(recipe, option);
    return words.len ? recipe_part(recipe, Marker, MARKING(mark_words),
                                   .words = word_set_of(recipe->arena, words, false))
                     : NULL;
}

const TokenFilter *keyword_marker_build(Recipe *recipe)
{
    if (recipe_has(recipe, "keywords_pattern"))
        return recipe_part(recipe, Marker, MARKING(mark_matches),
                           .regex = recipe_regex(recipe, "keywords_pattern", NULL));
    return recipe_part(recipe, Marker, MARKING(mark_words),
                       .words = word_set_of(recipe->arena, recipe_required_list(recipe, "keywords"),
                                            recipe_bool(recipe, "ignore_case", false)));
}

static void override(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    VEC_FOR_EACH(token, tokens) {
        const Str *stem = word_set_find(((const Marker *)filter)->words, run, token->term);
        if (stem && !token->keyword) {
            token->term = *stem;
            token->keyword = true;
        }
    }
}

const TokenFilter *stemmer_override_build(Recipe *recipe)
{
    WordSet *words = arena_new(recipe->arena, WordSet);
    StrList rules = recipe_required_list(recipe, "rules");
    VEC_FOR_EACH(rule, &rules) {
        Str forms, form, *stem = arena_new(recipe->arena, Str);
        if (!recipe_arrow_rule(recipe, *rule, &forms, stem) || !stem->len)
            return recipe_refuse(recipe, "Invalid Keyword override Rule:%.*s", STR_ARG(*rule));
        while (str_split_next(&forms, ',', &form)) {
            StrMapEntry *entry = word_set_entry(words, recipe->arena, str_trim(form));
            entry->value = entry->value ? entry->value : stem;
        }
    }
    return recipe_part(recipe, Marker, MARKING(override), .words = words);
}

static void repeat(const TokenFilter *filter UNUSED, Analysis *run, TokenList *tokens)
{
    TokenList out = analysis_successor(run, tokens);
    VEC_FOR_EACH(token, tokens) {
        token->keyword = true;
        analysis_emit(run, &out, *token);
        token->keyword = false;
        analysis_emit(run, &out, *token);
    }
    *tokens = out;
}

const TokenFilter keyword_repeat_filter = {.run = repeat,
                                           .traits = FILTER_MARKS_KEYWORDS | FILTER_STACKS};
