#include "query/string/lexer.h"
#include <glib.h>

static size_t blank_length(Str text)
{
    if (text.len && text.ptr[0] && strchr(" \t\n\r", text.ptr[0]))
        return 1;
    Str ideographic_space = STR("\u3000");
    return str_starts_with(text, ideographic_space) ? ideographic_space.len : 0;
}

static void skip_blanks(Str *rest)
{
    for (size_t len; (len = blank_length(*rest));)
        *rest = str_skip(*rest, len);
}

static Lexeme take(Str *rest, LexemeKind kind, size_t len)
{
    Lexeme lexeme = {kind, str_slice(*rest, 0, len)};
    *rest = str_skip(*rest, len);
    return lexeme;
}

/* From one delimiter to the next that is not escaped. */
static Lexeme take_delimited(Str *rest, LexemeKind kind)
{
    for (size_t i = 1; i < rest->len; i += rest->ptr[i] == '\\' ? 2 : 1)
        if (rest->ptr[i] == rest->ptr[0])
            return take(rest, kind, i + 1);
    return take(rest, LEX_INVALID, rest->len);
}

static Lexeme take_boost(Str *rest)
{
    size_t end = str_digits_end(*rest, 1);
    if (end == 1)
        return take(rest, LEX_INVALID, 1);
    if (end < rest->len && rest->ptr[end] == '.' && str_digits_end(*rest, end + 1) > end + 1)
        end = str_digits_end(*rest, end + 1);
    return take(rest, LEX_BOOST, end);
}

/* Also counts the wildcards, and says where the last one is. */
static size_t word_end(Str text, size_t at, size_t *wildcards, size_t *last_wildcard)
{
    while (at < text.len && !blank_length(str_skip(text, at))) {
        char c = text.ptr[at];
        if ((c && strchr("!():^[]\"{}~/", c)) || (c == '\\' && at + 1 == text.len))
            break;
        if (c == '*' || c == '?') {
            ++*wildcards;
            *last_wildcard = at;
        }
        at += c == '\\' ? 2 : 1;
    }
    return at;
}

static Lexeme take_word(Str *rest)
{
    static const struct {
        const char *text;
        LexemeKind kind;
    } reserved[] = {{"AND", LEX_AND}, {"&&", LEX_AND},  {"OR", LEX_OR},
                    {"||", LEX_OR},   {"NOT", LEX_NOT}, {"*", LEX_STAR}};
    size_t wildcards = 0, last = 0, end = word_end(*rest, 0, &wildcards, &last);
    if (end == 0)
        return take(rest, LEX_INVALID, 1);
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (str_is(str_slice(*rest, 0, end), reserved[i].text))
            return take(rest, reserved[i].kind, end);
    bool prefix = wildcards == 1 && last == end - 1 && rest->ptr[last] == '*';
    return take(rest, prefix ? LEX_PREFIX : wildcards ? LEX_WILDCARD : LEX_WORD, end);
}

static Lexeme take_operator(Str *rest, LexemeKind kind)
{
    return take(rest, blank_length(str_skip(*rest, 1)) ? LEX_BARE_OPERATOR : kind, 1);
}

Lexeme lex_next(Str *rest)
{
    skip_blanks(rest);
    if (rest->len == 0)
        return take(rest, LEX_END, 0);
    size_t wildcards = 0, last = 0;
    switch (rest->ptr[0]) {
    case '+':
        return take_operator(rest, LEX_PLUS);
    case '-':
        return take_operator(rest, LEX_MINUS);
    case '!':
        return take_operator(rest, LEX_NOT);
    case '(':
        return take(rest, LEX_OPEN, 1);
    case ')':
        return take(rest, LEX_CLOSE, 1);
    case ':':
        return take(rest, LEX_COLON, 1);
    case '[':
    case '{':
        return take(rest, LEX_RANGE_OPEN, 1);
    case '"':
        return take_delimited(rest, LEX_QUOTED);
    case '/':
        return take_delimited(rest, LEX_REGEXP);
    case '^':
        return take_boost(rest);
    case '~':
        return take(rest, LEX_TILDE, word_end(*rest, 1, &wildcards, &last));
    default:
        return take_word(rest);
    }
}

Lexeme lex_next_in_range(Str *rest)
{
    skip_blanks(rest);
    if (rest->len == 0)
        return take(rest, LEX_END, 0);
    if (rest->ptr[0] == '"')
        return take_delimited(rest, LEX_QUOTED);
    size_t end = 0;
    while (end < rest->len && rest->ptr[end] != ']' && rest->ptr[end] != '}' &&
           !blank_length(str_skip(*rest, end)))
        end++;
    return end ? take(rest, LEX_WORD, end) : take(rest, LEX_RANGE_CLOSE, 1);
}

/* Takes `\uXXXX` from `rest`. */
static bool take_code_unit(Str *rest, gunichar *unit)
{
    if (rest->len < 6 || !str_starts_with(*rest, STR("\\u")))
        return false;
    *unit = 0;
    for (size_t i = 2; i < 6; i++) {
        int digit = g_ascii_xdigit_value(rest->ptr[i]);
        if (digit < 0)
            return false;
        *unit = *unit * 16 + (gunichar)digit;
    }
    *rest = str_skip(*rest, 6);
    return true;
}

static bool take_code_point(Str *rest, gunichar *point)
{
    if (!take_code_unit(rest, point))
        return false;
    gunichar low;
    if (*point >> 10 == 0xd800 >> 10 && take_code_unit(rest, &low) && low >> 10 == 0xdc00 >> 10)
        *point = 0x10000 + ((*point & 0x3ff) << 10) + (low & 0x3ff);
    return g_unichar_validate(*point);
}

bool lex_unescape(Arena *arena, Str text, Str *plain)
{
    *plain = text;
    if (str_find(text, '\\') == STR_NOT_FOUND)
        return true;
    char *out = arena_alloc_raw(arena, text.len);
    size_t len = 0;
    while (text.len) {
        gunichar point;
        size_t escaped = text.ptr[0] == '\\';
        if (escaped == text.len)
            return false;
        if (escaped && text.ptr[1] == 'u') {
            if (!take_code_point(&text, &point))
                return false;
            len += (size_t)g_unichar_to_utf8(point, out + len);
        } else {
            out[len++] = text.ptr[escaped];
            text = str_skip(text, escaped + 1);
        }
    }
    *plain = (Str){out, len};
    return true;
}
