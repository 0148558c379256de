#include "base/str.h"
#include <glib.h>

int str_compare_indirect(const void *a, const void *b)
{
    return str_compare(*(const Str *)a, *(const Str *)b);
}

static int fold_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool str_equals_ignoring_case(Str a, Str b)
{
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (fold_case(a.ptr[i]) != fold_case(b.ptr[i]))
            return false;
    return true;
}

size_t str_find(Str s, char c)
{
    const char *found = s.len ? memchr(s.ptr, c, s.len) : NULL;
    return found ? (size_t)(found - s.ptr) : STR_NOT_FOUND;
}

size_t str_find_part(Str s, Str part)
{
    const char *found = s.len ? memmem(s.ptr, s.len, part.ptr, part.len) : NULL;
    return found ? (size_t)(found - s.ptr) : STR_NOT_FOUND;
}

size_t str_find_last(Str s, char c)
{
    const char *found = s.len ? memrchr(s.ptr, c, s.len) : NULL;
    return found ? (size_t)(found - s.ptr) : STR_NOT_FOUND;
}

size_t str_digits_end(Str s, size_t at)
{
    while (at < s.len && g_ascii_isdigit(s.ptr[at]))
        at++;
    return at;
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

Str str_trim(Str s)
{
    while (s.len && is_space(s.ptr[s.len - 1]))
        s.len--;
    while (s.len && is_space(s.ptr[0]))
        s = str_skip(s, 1);
    return s;
}

bool str_split_next(Str *rest, char separator, Str *piece)
{
    if (rest->len == 0)
        return false;
    size_t found = str_find(*rest, separator), end = MIN(found, rest->len);
    *piece = str_slice(*rest, 0, end);
    *rest = str_skip(*rest, MIN(end + 1, rest->len));
    return true;
}

/* The leftmost match of each literal between stars is always the best one. */
bool str_matches_glob(Str s, Str pattern)
{
    size_t first = str_find(pattern, '*');
    if (first == STR_NOT_FOUND)
        return str_equals(s, pattern);
    size_t last = str_find_last(pattern, '*');
    Str suffix = str_skip(pattern, last + 1);
    if (s.len < first + suffix.len || !str_starts_with(s, str_slice(pattern, 0, first)) ||
        !str_ends_with(s, suffix))
        return false;
    s = str_slice(s, first, s.len - suffix.len);
    Str literal;
    for (Str rest = str_slice(pattern, first, last); str_split_next(&rest, '*', &literal);) {
        if (literal.len == 0)
            continue;
        size_t found = str_find_part(s, literal);
        if (found == STR_NOT_FOUND)
            return false;
        s = str_skip(s, found + literal.len);
    }
    return true;
}

bool str_matches_any_glob(Str s, StrList patterns)
{
    for (size_t i = 0; i < patterns.len; i++)
        if (str_matches_glob(s, patterns.items[i]))
            return true;
    return false;
}

size_t str_utf8_char_len(Str s)
{
    const uint8_t *bytes = (const uint8_t *)s.ptr;
    if (s.len == 0 || bytes[0] < 0x80)
        return s.len > 0;
    uint8_t lead = bytes[0];
    size_t len = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC2 || lead > 0xF4 || s.len < len)
        return 0;
    /* The second byte rules out overlong forms, surrogates and anything past U+10FFFF. */
    uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (bytes[1] < low || bytes[1] > high)
        return 0;
    for (size_t i = 2; i < len; i++)
        if (!utf8_continues(s.ptr[i]))
            return 0;
    return len;
}

bool str_is_utf8(Str s)
{
    for (size_t len; s.len; s = str_skip(s, len)) {
        const uint64_t high_bits = 0x8080808080808080;
        uint64_t word = high_bits;
        if (s.len >= sizeof word)
            memcpy(&word, s.ptr, sizeof word);
        if ((len = word & high_bits ? str_utf8_char_len(s) : sizeof word) == 0)
            return false;
    }
    return true;
}

size_t str_char_count(Str s)
{
    size_t count = 0;
    for (size_t i = 0; i < s.len; i++)
        count += !utf8_continues(s.ptr[i]);
    return count;
}

Str str_cut(Str s, size_t bytes)
{
    size_t len = MIN(s.len, bytes);
    while (len > 0 && len < s.len && utf8_continues(s.ptr[len]))
        len--;
    return str_slice(s, 0, len);
}

bool str_to_int64(Str s, int64_t *value)
{
    bool negative = s.len && s.ptr[0] == '-';
    size_t at = negative || (s.len && s.ptr[0] == '+');
    if (at == s.len)
        return false;
    uint64_t magnitude = 0;
    for (; at < s.len; at++) {
        unsigned digit = (unsigned)(s.ptr[at] - '0');
        if (digit > 9 || magnitude > INT64_MAX / 10)
            return false;
        magnitude = magnitude * 10 + digit;
    }
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

size_t str_lower_bound(const void *items, size_t len, size_t item_size, Str wanted)
{
    size_t low = 0, high = len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (str_compare(*(const Str *)((const char *)items + middle * item_size), wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool str_contains(Str s, Str part)
{
    return part.len && str_find_part(s, part) != STR_NOT_FOUND;
}

bool str_is_listed(Str word, const char *words)
{
    for (Str rest = str_from(words), listed; str_split_next(&rest, ' ', &listed);)
        if (str_equals(listed, word))
            return true;
    return false;
}

bool str_is_alnum_or(Str s, const char *signs)
{
    for (size_t i = 0; i < s.len; i++)
        if (!g_ascii_isalnum(s.ptr[i]) && !(s.ptr[i] && strchr(signs, s.ptr[i])))
            return false;
    return true;
}
