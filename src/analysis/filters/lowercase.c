#include "analysis/filters/lowercase.h"
#include "analysis/chain.h"
#include "analysis/tokenizers/word_class.h"
#include "analysis/unicode.h"
#include <unicode/uchar.h>

static inline uint8_t case_bit(uint8_t byte)
{
    return (uint8_t)(byte - 'A') < 26 ? 0x20 : 0;
}

bool lowercase_ascii(Arena *arena, Str *text)
{
    const uint8_t *restrict in = (const uint8_t *)text->ptr;
    size_t len = text->len;
    uint8_t all_bits = 0, has_upper = 0;
    for (size_t i = 0; i < len; i++) {
        all_bits |= in[i];
        has_upper |= case_bit(in[i]);
    }
    if (has_upper) {
        uint8_t *restrict out = arena_alloc_raw(arena, len);
        for (size_t i = 0; i < len; i++)
            out[i] = in[i] | case_bit(in[i]);
        text->ptr = (const char *)out;
    }
    return all_bits < 0x80;
}

static inline bool is_upper(UChar32 c)
{
    return word_traits(c) & TRAIT_UPPER;
}

/* The offset of the first character that lower-casing changes, or the length. */
static size_t find_upper(Str text)
{
    for (size_t at = 0; at < text.len;) {
        size_t start = at;
        if (is_upper(unicode_next(text, &at)))
            return start;
    }
    return text.len;
}

static Str lowercase_rewrite(const TokenFilter *filter UNUSED, Analysis *run, Str text)
{
    size_t at = find_upper(text), len = at;
    if (at == text.len)
        return text;
    /* At worst, two bytes become three. */
    uint8_t *out = arena_alloc_raw(run->arena, text.len + text.len / 2);
    memcpy(out, text.ptr, len);
    while (at < text.len) {
        size_t start = at;
        UChar32 c = unicode_next(text, &at);
        if (is_upper(c))
            len += unicode_put((char *)out + len, u_tolower(c));
        else
            while (start < at)
                out[len++] = (uint8_t)text.ptr[start++];
    }
    return (Str){(const char *)out, len};
}

const TokenFilter lowercase_filter = {.rewrite = lowercase_rewrite,
                                      .traits = FILTER_NORMALIZES | FILTER_LOWERCASES};
