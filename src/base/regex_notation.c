#include "base/regex_notation.h"
#include <ctype.h>
#include <stdlib.h>
#include <unicode/utf16.h>

/* Java spells the POSIX classes as properties, and puts `Is` before Unicode's. */
static void translate_property(Str name, bool negated, bool in_class, Buf *out)
{
    static const char *const posix[] = {"Lower", "Upper", "ASCII", "Alpha", "Digit",
                                        "Alnum", "Punct", "Graph", "Print", "Blank",
                                        "Cntrl", "Space", "XDigit"};
    for (size_t i = 0; i < COUNT_OF(posix); i++) {
        if (!str_is(name, posix[i]))
            continue;
        buf_format(out, "%s[:%s", in_class ? "" : "[", negated ? "^" : "");
        for (size_t at = 0; at < name.len; at++)
            buf_append_char(out, (char)tolower((unsigned char)name.ptr[at]));
        buf_format(out, ":]%s", in_class ? "" : "]");
        return;
    }
    if (str_starts_with(name, STR("Is")))
        name = str_skip(name, 2);
    buf_format(out, "\\%c{%.*s}", negated ? 'P' : 'p', STR_ARG(name));
}

enum { UNIT_ESCAPE_LEN = 6 };

/* The UTF-16 unit of a leading `\uXXXX`, or -1. */
static int32_t escaped_unit(Str rest)
{
    if (rest.len < UNIT_ESCAPE_LEN || !str_starts_with(rest, STR("\\u")))
        return -1;
    char digits[UNIT_ESCAPE_LEN - 1] = {0};
    memcpy(digits, rest.ptr + 2, sizeof digits - 1);
    return strspn(digits, "0123456789abcdefABCDEF") == sizeof digits - 1
               ? (int32_t)strtol(digits, NULL, 16)
               : -1;
}

/* `rest` opens with a backslash. Returns the bytes used. */
static size_t translate_escape(Str rest, bool in_class, Buf *out)
{
    size_t len = MIN(rest.len, 2);
    int32_t unit = escaped_unit(rest);
    if (unit >= 0) {
        int32_t next = escaped_unit(str_skip(rest, UNIT_ESCAPE_LEN));
        bool paired = U16_IS_LEAD(unit) && U16_IS_TRAIL(next);
        buf_format(out, "\\x{%x}", (unsigned)(paired ? U16_GET_SUPPLEMENTARY(unit, next) : unit));
        return paired ? 2 * UNIT_ESCAPE_LEN : UNIT_ESCAPE_LEN;
    }
    /* Compiled for text that may be malformed, PCRE2 10.42 matches only ASCII with these bare. */
    if (!in_class && len == 2 && (rest.ptr[1] == 'W' || rest.ptr[1] == 'S' || rest.ptr[1] == 'D')) {
        buf_format(out, "[\\%c]", rest.ptr[1]);
        return len;
    }
    if (str_starts_with(rest, STR("\\p{")) || str_starts_with(rest, STR("\\P{"))) {
        size_t end = str_find(rest, '}');
        if (end != STR_NOT_FOUND) {
            translate_property(str_slice(rest, 3, end), rest.ptr[1] == 'P', in_class, out);
            return end + 1;
        }
    } else if (str_starts_with(rest, STR("\\Q"))) {
        const char *end = memmem(rest.ptr, rest.len, "\\E", 2);
        len = end ? (size_t)(end - rest.ptr) + 2 : rest.len;
    }
    buf_append(out, rest.ptr, len);
    return len;
}

/* `[a&&[^b]]` becomes `(?:(?=[a])[^b])`, and `[a[b]]` becomes `(?:[a]|[b])`. `rest` opens with the
 * bracket. Returns the bytes used, or 0 if the class does not end. */
static size_t translate_class(Str rest, unsigned depth, Buf *out)
{
    enum { CLASS_MAX_DEPTH = 16 };
    bool negated = str_starts_with(rest, STR("[^")), compound = false, closed = false;
    size_t start = negated ? 2 : 1, at = start;
    Buf plain = {0}, choices = {0}, conditions = {0};
    while (at < rest.len && !closed && depth < CLASS_MAX_DEPTH) {
        Str here = str_skip(rest, at);
        bool intersects = str_starts_with(here, STR("&&"));
        closed = here.ptr[0] == ']' && at > start;
        if (closed || intersects) {
            compound |= intersects;
            if (compound && plain.len) {
                buf_format(&choices, "|[%.*s]", STR_ARG(buf_str(&plain)));
                plain.len = 0;
            }
            if (choices.len)
                buf_format(&conditions, "(?=%.*s)", STR_ARG(str_skip(buf_str(&choices), 1)));
            choices.len = 0;
            at += intersects ? 2 : 1;
        } else if (here.ptr[0] == '[') {
            compound = true;
            buf_append_char(&choices, '|');
            size_t used = translate_class(here, depth + 1, &choices);
            at = used ? at + used : rest.len;
        } else if (here.ptr[0] == '\\') {
            at += translate_escape(here, true, &plain);
            /* Java takes the hyphen of `[\w-.]` literally. */
            if (at < rest.len && rest.ptr[at] == '-' && here.ptr[1] &&
                strchr("dDsSwWhHvVpP", here.ptr[1])) {
                buf_append_str(&plain, STR("\\-"));
                at++;
            }
        } else {
            /* Java has no POSIX brackets, so these are never special at the start. */
            if (plain.len == 0 && strchr("^:.=", here.ptr[0]))
                buf_append_char(&plain, '\\');
            buf_append_char(&plain, rest.ptr[at++]);
        }
    }
    if (compound)
        buf_format(out, "(?:(?%c%.*s)(?s:.))", negated ? '!' : '=', STR_ARG(buf_str(&conditions)));
    else
        buf_format(out, "[%s%.*s]", negated ? "^" : "", STR_ARG(buf_str(&plain)));
    buf_free(&plain);
    buf_free(&choices);
    buf_free(&conditions);
    return closed ? at : 0;
}

void regex_translate(Str pattern, Buf *out)
{
    while (pattern.len) {
        size_t used = 1, before = out->len;
        if (pattern.ptr[0] == '\\')
            used = translate_escape(pattern, false, out);
        else if (pattern.ptr[0] == '[')
            used = translate_class(pattern, 0, out);
        else if (str_starts_with(pattern, STR("(*")))
            /* Not Java, and PCRE2's verbs could switch off what keeps matching linear. This
             * spelling is refused as the dangling `*` that it is. */
            buf_append_str(out, STR("(?:"));
        else
            buf_append_char(out, pattern.ptr[0]);
        if (used == 0) { /* PCRE2 describes the fault. */
            out->len = before;
            buf_append_char(out, '[');
            return;
        }
        pattern = str_skip(pattern, used);
    }
}
