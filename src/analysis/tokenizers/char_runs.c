/* Tokenizers whose tokens are runs of one kind of character. */
#include "analysis/chain.h"
#include "analysis/unicode.h"
#include <unicode/uchar.h>

static inline void split_runs(TokenSink *sink, Str text, bool (*belongs)(UChar32))
{
    size_t start = 0, units = 0;
    for (size_t at = 0; at < text.len;) {
        size_t before = at;
        UChar32 c = unicode_next(text, &at);
        bool inside = belongs(c);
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

static bool is_letter(UChar32 c)
{
    return c < 0x80 ? (unsigned)((c | 0x20) - 'a') < 26 : u_isalpha(c);
}

static bool is_not_space(UChar32 c)
{
    return (c > ' ' && c < 0x1680) || !u_isWhitespace(c);
}

static void letter_run(const Tokenizer *tokenizer UNUSED, TokenSink *sink, Str text)
{
    split_runs(sink, text, is_letter);
}

static void whitespace_run(const Tokenizer *tokenizer UNUSED, TokenSink *sink, Str text)
{
    split_runs(sink, text, is_not_space);
}

const Tokenizer letter_tokenizer = {
    .run = letter_run, .max_units = TOKEN_MAX_UNITS, .ignores_ascii_case = true};
const Tokenizer whitespace_tokenizer = {
    .run = whitespace_run, .max_units = TOKEN_MAX_UNITS, .ignores_ascii_case = true};
