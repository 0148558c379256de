/* Tokens are what lies between a pattern's matches, or one group of each match. */
#include "analysis/parts.h"

typedef struct PatternTokenizer {
    Tokenizer base;
    const Regex *regex;
    int64_t group; /* -1 to split. */
} PatternTokenizer;

static void add_unless_empty(TokenSink *sink, Str piece)
{
    if (piece.len) {
        size_t start = (size_t)(piece.ptr - sink->text);
        token_sink_emit(sink, piece, start, start + piece.len);
    }
}

static void pattern_run(const Tokenizer *tokenizer, TokenSink *sink, Str text)
{
    const PatternTokenizer *pattern = (const PatternTokenizer *)tokenizer;
    RegexMatcher *matcher = regex_matcher_create(sink->run->arena, pattern->regex);
    regex_begin(matcher, text);
    const char *rest = text.ptr;
    while (analysis_find(sink->run, matcher)) {
        Str match = regex_group(matcher, (uint32_t)MAX(pattern->group, 0));
        if (pattern->group >= 0) {
            add_unless_empty(sink, match);
        } else if (match.ptr >= rest) {
            add_unless_empty(sink, (Str){rest, (size_t)(match.ptr - rest)});
            rest = match.ptr + match.len;
        }
    }
    if (pattern->group < 0)
        add_unless_empty(sink, str_skip(text, (size_t)(rest - text.ptr)));
}

const Tokenizer *pattern_tokenizer_build(Recipe *recipe)
{
    const Regex *regex = recipe_regex(recipe, "pattern", "\\W+");
    int64_t group;
    Str text = recipe_text(recipe, "group", "-1");
    if (!regex || !str_to_int64(text, &group) || group > regex_group_count(regex))
        return recipe_refuse(recipe, "invalid [group] of [%.*s]: [%.*s]", STR_ARG(recipe->name),
                             STR_ARG(text));
    return recipe_part(recipe, PatternTokenizer, {.run = pattern_run}, regex, group);
}
