/* Borrowed bytes. A Str is not terminated, and `ptr` may be NULL when `len` is 0. */
#pragma once
#include "base/compiler.h"
#include <string.h>

typedef struct Str {
    const char *ptr;
    size_t len;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})
/* For static tables, where a compound literal is not a constant. */
/* clang-format off */
#define STR_INIT(literal) {"" literal, sizeof(literal) - 1}
/* clang-format on */
#define STR_NONE ((Str){NULL, 0})
/* The arguments of "%.*s". */
#define STR_ARG(s) (int)(s).len, (s).ptr ? (s).ptr : ""
#define STR_NOT_FOUND SIZE_MAX

typedef struct StrList {
    Str *items;
    size_t len;
} StrList;

static inline Str str_from(const char *text)
{
    return (Str){text, text ? strlen(text) : 0};
}

static inline bool str_equals(Str a, Str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool str_is(Str a, const char *text)
{
    return str_equals(a, str_from(text));
}

/* Unsigned byte order. */
static inline int str_compare(Str a, Str b)
{
    size_t shared = MIN(a.len, b.len);
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : COMPARE(a.len, b.len);
}

static inline Str str_slice(Str s, size_t start, size_t end)
{
    return (Str){s.ptr ? s.ptr + start : NULL, end - start};
}

static inline Str str_skip(Str s, size_t count)
{
    return str_slice(s, count, s.len);
}

static inline bool str_starts_with(Str s, Str prefix)
{
    return s.len >= prefix.len && str_equals(str_slice(s, 0, prefix.len), prefix);
}

static inline bool str_ends_with(Str s, Str suffix)
{
    return s.len >= suffix.len && str_equals(str_skip(s, s.len - suffix.len), suffix);
}

/* Whether the byte is a later one of a UTF-8 character. */
static inline bool utf8_continues(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Without the UTF-8 byte order mark that may open it. */
static inline Str str_skip_bom(Str s)
{
    return str_starts_with(s, STR("\xEF\xBB\xBF")) ? str_skip(s, 3) : s;
}

/* str_compare for qsort over an array of Str, or of structs that begin with one. */
int str_compare_indirect(const void *a, const void *b);
/* Where `wanted` stands, or would stand, in a sorted array of the same kind. */
size_t str_lower_bound(const void *items, size_t len, size_t item_size, Str wanted);
bool str_equals_ignoring_case(Str a, Str b);
/* False for an empty `part`. */
bool str_contains(Str s, Str part);
/* Whether `word` is among `words`, which spaces separate. */
bool str_is_listed(Str word, const char *words);
/* Whether it holds only ASCII letters, digits and `signs`. */
bool str_is_alnum_or(Str s, const char *signs);
size_t str_find(Str s, char c);
size_t str_find_part(Str s, Str part);
size_t str_find_last(Str s, char c);
/* Where the decimal digits from `at` on end. */
size_t str_digits_end(Str s, size_t at);
Str str_trim(Str s);
/* Moves the text before the next separator from `rest` to `piece`. False once `rest` is used up:
 * "" has no pieces, and neither is there one after a final separator. */
bool str_split_next(Str *rest, char separator, Str *piece);
/* `*` matches any run of bytes. Never backtracks exponentially. */
bool str_matches_glob(Str s, Str pattern);
bool str_matches_any_glob(Str s, StrList patterns);
/* The length of the well-formed UTF-8 character that opens `s`, or 0 if there is none. */
size_t str_utf8_char_len(Str s);
bool str_is_utf8(Str s);
size_t str_char_count(Str s);
/* The most whole characters from its start that fit in `bytes`. */
Str str_cut(Str s, size_t bytes);
/* The whole of `s` as a decimal integer. */
bool str_to_int64(Str s, int64_t *value);
