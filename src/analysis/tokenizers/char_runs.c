/* Tokenizers whose tokens are runs of one kind of character. */
#include "analysis/parts.h"
#include "analysis/tokenizers/char_class.h"
#include "analysis/unicode.h"
#include <unicode/uchar.h>

static inline void split_runs(TokenSink *sink, Str text,
                              bool (*belongs)(const CharClass *, UChar32), const CharClass *class)
{
    size_t start = 0, units = 0;
    for (size_t at = 0; at < text.len;) {
        size_t before = at;
        UChar32 c = unicode_next(text, &at);
        bool inside = belongs(class, c);
        if (inside && (units += unicode_units(c)) < sink->max_units)
            continue;
        if (units)
            token_sink_add(sink, start, inside ? at : before);
        start = at;
        units = 0;
    }
    if (units)
        token_sink_add(sink, start, text.len);
}

static bool is_letter(const CharClass *class UNUSED, UChar32 c)
{
    return c < 0x80 ? (unsigned)((c | 0x20) - 'a') < 26 : u_isalpha(c);
}

static bool is_not_space(const CharClass *class UNUSED, UChar32 c)
{
    return (c > ' ' && c < 0x1680) || !u_isWhitespace(c);
}

static void letter_run(const Tokenizer *tokenizer UNUSED, TokenSink *sink, Str text)
{
    split_runs(sink, text, is_letter, NULL);
}

static void whitespace_run(const Tokenizer *tokenizer UNUSED, TokenSink *sink, Str text)
{
    split_runs(sink, text, is_not_space, NULL);
}

const Tokenizer letter_tokenizer = {.run = letter_run,
                                    .max_units = TOKEN_MAX_UNITS,
                                    .ignores_ascii_case = true,
                                    .ends_at_spaces = true};
const Tokenizer whitespace_tokenizer = {.run = whitespace_run,
                                        .max_units = TOKEN_MAX_UNITS,
                                        .ignores_ascii_case = true,
                                        .ends_at_spaces = true};

static void lowercase_run(const Tokenizer *tokenizer, TokenSink *sink, Str text)
{
    static const TokenFilter *const filters[] = {&lowercase_filter};
    letter_run(tokenizer, sink, text);
    analysis_filter(sink->run, (FilterList){filters, 1}, sink->tokens);
}

const Tokenizer lowercase_tokenizer = {
    .run = lowercase_run, .max_units = TOKEN_MAX_UNITS, .ends_at_spaces = true};

const Tokenizer *whitespace_build(Recipe *recipe)
{
    return tokenizer_with_max_length(recipe, &whitespace_tokenizer);
}

typedef struct CharGroup {
    Tokenizer base;
    CharClass separators;
} CharGroup;

static bool is_outside(const CharClass *class, UChar32 c)
{
    return !char_class_has(class, c);
}

static void char_group_run(const Tokenizer *tokenizer, TokenSink *sink, Str text)
{
    split_runs(sink, text, is_outside, &((const CharGroup *)tokenizer)->separators);
}

const Tokenizer *char_group_build(Recipe *recipe)
{
    CharClass separators = char_class_create(recipe->arena);
    StrList entries = recipe_list(recipe, "tokenize_on_chars");
    VEC_FOR_EACH(entry, &entries) {
        Str literal = entry->len > 1 ? recipe_unescape(recipe, *entry) : *entry;
        if (unicode_count(literal) == 1)
            char_class_add_chars(&separators, literal);
        else if (!char_class_add_named(&separators, *entry))
            recipe_refuse(recipe, "Invalid escaped char in [%.*s]", STR_ARG(*entry));
    }
    char_class_seal(&separators);
    return recipe_part(recipe, CharGroup,
                       *tokenizer_with_max_length(recipe, &(Tokenizer){.run = char_group_run}),
                       separators);
}
