/* Filters that drop some tokens. */
#include "analysis/languages/stopwords.h"
#include "analysis/parts.h"
#include "analysis/unicode.h"
#include "analysis/word_set.h"

typedef struct Selection {
    TokenFilter base;
    const WordSet *words;
    uint32_t min, max;
    bool keeps_listed, spares_last, by_position;
} Selection;

static inline void keep_if(const TokenFilter *filter, Analysis *run, TokenList *tokens,
                           bool (*keeps)(const Selection *, Analysis *, const Token *))
{
    size_t kept = 0;
    for (size_t i = 0; i < tokens->len; i++) {
        tokens->items[kept] = tokens->items[i];
        kept += keeps((const Selection *)filter, run, &tokens->items[i]);
    }
    tokens->len = kept;
}

static inline bool passes_words(const Selection *selection, Analysis *run, const Token *token)
{
    return (word_set_find(selection->words, run, token->term) != NULL) == selection->keeps_listed;
}

static void words_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const Selection *selection = (const Selection *)filter;
    Token *last = tokens->len ? &tokens->items[tokens->len - 1] : NULL;
    bool spares = selection->spares_last && last && last->end == run->text.len &&
                  !passes_words(selection, run, last);
    tokens->len -= spares;
    keep_if(filter, run, tokens, passes_words);
    if (spares) {
        last->keyword = true;
        tokens->items[tokens->len++] = *last;
    }
}

static WordSet *stopwords_read(Recipe *recipe, const char *fallback)
{
    Str preset = str_from(fallback);
    StrList entries =
        recipe_has(recipe, "stopwords") ? recipe_list(recipe, "stopwords") : (StrList){&preset, 1};
    WordSet *set = word_set_of(
        recipe->arena, (StrList){0},
        recipe_bool(recipe, "ignore_case", recipe_bool(recipe, "stopwords_case", false)));
    VEC_FOR_EACH(entry, &entries) {
        StrList words = {0};
        if (recipe_within_budget(recipe) && !stopwords_expand(*entry, recipe->arena, &words))
            recipe_refuse(recipe, "the stop word list [%.*s] is not supported", STR_ARG(*entry));
        VEC_FOR_EACH(word, &words) {
            word_set_entry(set, recipe->arena, *word)->value = set;
        }
    }
    return set;
}

const TokenFilter *stop_filter_from(Recipe *recipe, const char *fallback)
{
    const WordSet *set = stopwords_read(recipe, fallback);
    return set->words.len
               ? recipe_part(recipe, Selection, {.run = words_run, .traits = FILTER_TOKEN_BY_TOKEN},
                             .words = set)
               : NULL;
}

const TokenFilter *stop_build(Recipe *recipe)
{
    bool spares_last = !recipe_bool(recipe, "remove_trailing", true);
    return recipe_part(recipe, Selection,
                       {.run = words_run, .traits = spares_last ? 0 : FILTER_TOKEN_BY_TOKEN},
                       stopwords_read(recipe, "_english_"), .spares_last = spares_last);
}

const TokenFilter *keep_build(Recipe *recipe)
{
    return recipe_part(recipe, Selection, {.run = words_run},
                       word_set_of(recipe->arena, recipe_required_list(recipe, "keep_words"),
                                   recipe_bool(recipe, "keep_words_case", false)),
                       .keeps_listed = true);
}

static bool passes_types(const Selection *selection, Analysis *run, const Token *token)
{
    return passes_words(selection, run, &(Token){.term = str_from(token_type_name(token->type))});
}

static void types_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    keep_if(filter, run, tokens, passes_types);
}

const TokenFilter *keep_types_build(Recipe *recipe)
{
    return recipe_part(recipe, Selection, {.run = types_run, .traits = FILTER_READS_TYPES},
                       word_set_of(recipe->arena, recipe_required_list(recipe, "types"), false),
                       .keeps_listed = !recipe_choice(recipe, "mode", "include,exclude"));
}

static bool passes_length(const Selection *selection, Analysis *run UNUSED, const Token *token)
{
    size_t length = unicode_length(token->term);
    return length >= selection->min && length <= selection->max;
}

static void length_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    keep_if(filter, run, tokens, passes_length);
}

const TokenFilter *length_build(Recipe *recipe)
{
    uint32_t min = recipe_count(recipe, "min", 0, 0);
    return recipe_part(recipe, Selection, {.run = length_run, .traits = FILTER_TOKEN_BY_TOKEN},
                       .min = min, .max = recipe_count(recipe, "max", INT32_MAX, min));
}

static void limit_run(const TokenFilter *filter, Analysis *run UNUSED, TokenList *tokens)
{
    TokenList out = *tokens;
    out.len = MIN(out.len, ((const Selection *)filter)->max);
    analysis_replace(tokens, out);
}

const TokenFilter *limit_build(Recipe *recipe)
{
    recipe_bool(recipe, "consume_all_tokens", false); /* It cannot change a token. */
    return recipe_part(recipe, Selection, {.run = limit_run},
                       .max = recipe_count(recipe, "max_token_count", 1, 1));
}

/* A repeat takes its position away with it. */
static void unique_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    bool by_position = ((const Selection *)filter)->by_position;
    TokenList out = analysis_successor(run, tokens);
    StrMap seen = {0};
    VEC_FOR_EACH(token, tokens) {
        StrMapEntry *entry = str_map_entry(run->arena, &seen, token->term);
        const Token *earlier = entry->value;
        entry->value = token;
        if (!earlier || (by_position && earlier->position != token->position))
            analysis_emit_after(run, &out, *token, token_increment(tokens, token));
    }
    analysis_replace(tokens, out);
}

static const Selection unique_by_position = {{.run = unique_run}, .by_position = true};

const TokenFilter *remove_duplicates_build(Recipe *recipe UNUSED)
{
    return &unique_by_position.base;
}

const TokenFilter *unique_build(Recipe *recipe)
{
    return recipe_part(recipe, Selection, {.run = unique_run},
                       .by_position = recipe_bool(recipe, "only_on_same_position", false));
}
