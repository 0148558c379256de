#include "cluster/names.h"
#include "base/vec.h"
#include "codec/date/math.h"
#include <unicode/uchar.h>
#include <unicode/utf8.h>

enum { NAME_MAX_BYTES = 255, DATED_NAME_MAX_BYTES = 4096 };

static const char *name_fault(Str name, bool lowercase)
{
    if (name.len == 0)
        return "must not be empty";
    if (name.len > NAME_MAX_BYTES)
        return "index name is too long (over 255 bytes)";
    if (name.ptr[0] == '_' || name.ptr[0] == '-' || name.ptr[0] == '+')
        return "must not start with '_', '-', or '+'";
    if (str_is(name, ".") || str_is(name, ".."))
        return "must not be '.' or '..'";
    for (size_t at = 0; at < name.len;) {
        UChar32 c;
        U8_NEXT((const uint8_t *)name.ptr, at, name.len, c);
        if (c < ' ')
            return "must be UTF-8 without control characters";
        if (c == '#' || c == ':')
            return c == '#' ? "must not contain '#'" : "must not contain ':'";
        if (c < 0x80 && strchr(" \"*,/<>?\\|", c))
            return "must not contain the following characters [' "
                   "','\"','*',',','/','<','>','?','\\','|']";
        if (lowercase && u_tolower(c) != c)
            return "must be lowercase";
    }
    return NULL;
}

bool index_name_check(Str name, Error *err)
{
    const char *fault = name_fault(name, true);
    if (!fault)
        return true;
    error_set(err, ERR_INVALID_INDEX_NAME, "Invalid index name [%.*s], %s", STR_ARG(name), fault);
    return error_locate(err, name, -1);
}

bool stream_name_check(Str name, Error *err)
{
    const char *fault =
        str_starts_with(name, STR(".ds-")) ? "must not start with '.ds-'" : name_fault(name, true);
    return !fault ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "data_stream [%.*s] %s", STR_ARG(name), fault);
}

bool alias_name_check(Str name, Error *err)
{
    const char *fault = name_fault(name, false);
    return !fault || error_set(err, ERR_INVALID_ALIAS_NAME, "Invalid alias name [%.*s]: %s",
                               STR_ARG(name), fault);
}

static bool has_any(Str text, const char *characters)
{
    for (; *characters; characters++)
        if (str_find(text, *characters) != STR_NOT_FOUND)
            return true;
    return false;
}

bool template_names_check(Str name, StrList patterns, Error *err)
{
    const char *fault = NULL;
    if (name.len > NAME_MAX_BYTES || !str_is_utf8(name))
        fault = "name must be UTF-8 of at most 255 bytes";
    else if (has_any(name, " ,#*") || str_starts_with(name, STR("_")))
        fault = "name must not contain a space, ',', '#' or '*', nor start with '_'";
    VEC_FOR_EACH(pattern, &patterns)
        if (has_any(*pattern, " ,#:\"/<>?\\|") || str_starts_with(*pattern, STR("_")) ||
            pattern->len > NAME_MAX_BYTES)
            fault = "an index pattern must be the name of an index, but for '*'";
    return !fault || error_set(err, ERR_INVALID_TEMPLATE,
                               "index_template [%.*s] invalid, cause [Validation Failed: 1: %s;]",
                               STR_ARG(name), fault);
}

bool names_select(StrList patterns, Str name)
{
    for (size_t i = patterns.len; i-- > 0;) {
        bool exclude = str_starts_with(patterns.items[i], STR("-"));
        Str pattern = str_skip(patterns.items[i], exclude);
        if (str_is(pattern, "_all") || str_matches_glob(name, pattern))
            return !exclude;
    }
    return patterns.len == 0;
}

static bool refuse_expression(Str text, const char *fault, Error *err)
{
    return error_set(err, ERR_PARSE, "invalid dynamic name expression [%.*s]. %s", STR_ARG(text),
                     fault);
}

/* `placeholder` is `MATH`, `MATH{FORMAT}` or `MATH{FORMAT|ZONE}`. */
static bool append_date(Str placeholder, int64_t now_millis, Arena *arena, Buf *out, Error *err)
{
    Str math = placeholder, pattern = STR("uuuu.MM.dd");
    DateReading reading = {0};
    size_t brace = str_find(placeholder, '{');
    if (brace != STR_NOT_FOUND) {
        if (!str_ends_with(placeholder, STR("}")) || brace + 2 >= placeholder.len)
            return refuse_expression(placeholder, "missing date format", err);
        math = str_slice(placeholder, 0, brace);
        pattern = str_slice(placeholder, brace + 1, placeholder.len - 1);
        size_t bar = str_find(pattern, '|');
        if (bar != STR_NOT_FOUND) {
            if (!time_zone_find(str_skip(pattern, bar + 1), &reading.zone, err))
                return false;
            pattern.len = bar;
        }
    }
    Instant instant;
    reading.format = date_format_compile(arena, pattern, err);
    if (!reading.format || !date_math_parse(&reading, math, now_millis, &instant, err))
        return false;
    date_print(reading.format, reading.zone, instant, out);
    return true;
}

static bool expand(Str text, int64_t now_millis, Arena *arena, Buf *out, Error *err)
{
    size_t depth = 0, start = 0;
    for (size_t at = 0; at < text.len; at++) {
        char c = text.ptr[at];
        if (c == '\\' && depth == 0 && at + 1 < text.len) {
            buf_append_char(out, text.ptr[++at]);
        } else if (c == '{') {
            if (depth++ == 0)
                start = at + 1;
        } else if (c == '}') {
            if (depth == 0)
                return refuse_expression(text, "`{` and `}` are reserved, and must be escaped",
                                         err);
            if (--depth == 0 &&
                !append_date(str_slice(text, start, at), now_millis, arena, out, err))
                return false;
        } else if (depth == 0) {
            buf_append_char(out, c);
        }
    }
    if (depth)
        return refuse_expression(text, "date math placeholder is open ended", err);
    return out->len || refuse_expression(text, "nothing captured", err);
}

bool name_expand_dates(Str *name, int64_t now_millis, Arena *arena, Error *err)
{
    if (name->len < 2 || name->ptr[0] != '<' || name->ptr[name->len - 1] != '>')
        return true;
    if (name->len > DATED_NAME_MAX_BYTES)
        return error_set(err, ERR_PARSE, "a name with date math is longer than [%d] bytes",
                         DATED_NAME_MAX_BYTES);
    Buf out = {0};
    bool ok = expand(str_slice(*name, 1, name->len - 1), now_millis, arena, &out, err);
    if (ok)
        *name = arena_copy_str(arena, buf_str(&out));
    buf_free(&out);
    return ok;
}
