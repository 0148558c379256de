/*   term   = number ("." number)*, (PRERELEASE "-" identifiers | RELEASE), ["+" build]
 *          | MALFORMED text
 *   number = NUMBER, u8 count of digits, digits                 (numeric identifiers too) */
#include "mapping/values/version.h"

enum { NUMBER = 1, PRERELEASE, RELEASE, MALFORMED, DIGITS_MAX = 127 };

typedef enum Section { SECTION_MAIN, SECTION_PRERELEASE, SECTION_BUILD } Section;

static bool append_identifier(Str name, Section section, Buf *out)
{
    size_t digits = 0;
    for (size_t i = 0; i < name.len; i++) {
        bool digit = (unsigned)(name.ptr[i] - '0') < 10;
        if (!digit && name.ptr[i] != '-' && (unsigned)((name.ptr[i] | 0x20) - 'a') >= 26)
            return false;
        digits += digit;
    }
    bool numeric = digits == name.len && section != SECTION_BUILD;
    if (name.len == 0 || (section == SECTION_MAIN && !numeric) ||
        (numeric && (digits > DIGITS_MAX || (digits > 1 && name.ptr[0] == '0'))))
        return false;
    if (numeric)
        buf_append(out, (char[]){NUMBER, (char)digits}, 2);
    buf_append_str(out, name);
    return true;
}

static bool append_section(Str text, Section section, Buf *out)
{
    for (size_t dot; (dot = str_find(text, '.')) != STR_NOT_FOUND; text = str_skip(text, dot + 1)) {
        if (!append_identifier(str_slice(text, 0, dot), section, out))
            return false;
        buf_append_char(out, '.');
    }
    return append_identifier(text, section, out);
}

static bool append_version(Str text, Buf *out)
{
    size_t plus = MIN(str_find(text, '+'), text.len), dash = MIN(str_find(text, '-'), plus);
    if (!append_section(str_slice(text, 0, dash), SECTION_MAIN, out))
        return false;
    buf_append_char(out, dash < plus ? PRERELEASE : RELEASE);
    if (dash < plus) {
        buf_append_char(out, '-');
        if (!append_section(str_slice(text, dash + 1, plus), SECTION_PRERELEASE, out))
            return false;
    }
    if (plus == text.len)
        return true;
    buf_append_char(out, '+');
    return append_section(str_skip(text, plus + 1), SECTION_BUILD, out);
}

Str version_to_term(Str text, Arena *arena)
{
    Buf term = {0};
    if (!append_version(text, &term)) {
        term.len = 0;
        buf_append_char(&term, MALFORMED);
        buf_append_str(&term, text);
    }
    return buf_move_to_arena(&term, arena);
}

void version_print(Str term, Buf *out)
{
    if (term.len && term.ptr[0] == MALFORMED) {
        buf_append_str(out, str_skip(term, 1));
        return;
    }
    for (size_t i = 0; i < term.len; i += term.ptr[i] == NUMBER ? 2 : 1)
        if (term.ptr[i] > MALFORMED)
            buf_append_char(out, term.ptr[i]);
}
