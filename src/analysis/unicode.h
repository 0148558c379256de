/* Reading UTF-8 as the analyzers need it. */
#pragma once
#include "base/str.h"
#include <unicode/utf16.h>
#include <unicode/utf8.h>

/* The character at `*at`, which moves past it. A malformed sequence reads as U+FFFD. */
static inline UChar32 unicode_next(Str text, size_t *at)
{
    const uint8_t *bytes = (const uint8_t *)text.ptr;
    size_t i = *at;
    UChar32 c;
    U8_NEXT_OR_FFFD(bytes, i, text.len, c);
    *at = i;
    return c;
}

static inline unsigned unicode_units(UChar32 c)
{
    return c > 0xFFFF ? 2 : 1;
}

/* The bytes of the longest prefix with at most `units` UTF-16 units. */
static inline size_t unicode_prefix_len(Str text, size_t units)
{
    if (text.len <= units)
        return text.len;
    size_t len = 0;
    for (size_t at = 0, used = 0; at < text.len; len = at) {
        used += unicode_units(unicode_next(text, &at));
        if (used > units)
            break;
    }
    return len;
}

/* Where the character that ends at `at` starts. */
static inline size_t unicode_previous(Str text, size_t at)
{
    while (--at > 0 && U8_IS_TRAIL(text.ptr[at]))
        ;
    return at;
}

static inline size_t unicode_count(Str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += !U8_IS_TRAIL(text.ptr[i]);
    return count;
}

/* The length in UTF-16 units. */
static inline size_t unicode_length(Str text)
{
    size_t units = 0;
    for (size_t i = 0; i < text.len; i++)
        units += !U8_IS_TRAIL(text.ptr[i]) + ((uint8_t)text.ptr[i] >= 0xF0);
    return units;
}

/* Writes up to four bytes, and returns how many. */
static inline size_t unicode_put(char *out, UChar32 c)
{
    size_t len = 0;
    U8_APPEND_UNSAFE((uint8_t *)out, len, c);
    return len;
}

static inline bool unicode_is_ascii(Str text)
{
    uint8_t all_bits = 0;
    for (size_t i = 0; i < text.len; i++)
        all_bits |= (uint8_t)text.ptr[i];
    return all_bits < 0x80;
}

/* Turns byte offsets in one text into UTF-16 units, at the cost of the distance from the last. */
typedef struct UnitCursor {
    Str text;
    size_t bytes, units;
} UnitCursor;

static inline size_t unit_cursor_seek(UnitCursor *cursor, size_t bytes)
{
    if (bytes >= cursor->bytes)
        cursor->units += unicode_length(str_slice(cursor->text, cursor->bytes, bytes));
    else
        cursor->units -= unicode_length(str_slice(cursor->text, bytes, cursor->bytes));
    cursor->bytes = bytes;
    return cursor->units;
}
