#include "script/syntax/lexer.h"
#include "base/regex.h"
#include "json/number.h"
#include <ctype.h>
#include <math.h>

enum { PATTERNS_MAX = 256 };

typedef struct Lexer {
    Arena *arena;
    Str rest;
    unsigned patterns;
    Error *err;
} Lexer;

static int peek(const Lexer *lexer, size_t at)
{
    return at < lexer->rest.len ? (unsigned char)lexer->rest.ptr[at] : 0;
}

static void advance(Lexer *lexer, size_t count)
{
    lexer->rest = str_skip(lexer->rest, count);
}

static bool is_word_char(int c)
{
    return isalnum(c) || c == '_' || c == '$';
}

static bool skip_blanks(Lexer *lexer)
{
    for (;;) {
        Str rest = lexer->rest;
        if (isspace(peek(lexer, 0))) {
            advance(lexer, 1);
        } else if (str_starts_with(rest, STR("//"))) {
            advance(lexer, MIN(str_find(rest, '\n'), rest.len));
        } else if (str_starts_with(rest, STR("/*"))) {
            const char *end = memmem(rest.ptr + 2, rest.len - 2, "*/", 2);
            if (!end)
                return error_set(lexer->err, ERR_ILLEGAL_ARGUMENT, "unterminated comment");
            advance(lexer, (size_t)(end - rest.ptr) + 2);
        } else {
            return true;
        }
    }
}

static size_t skip_digits(const Lexer *lexer, size_t at)
{
    while (isdigit(peek(lexer, at)))
        at++;
    return at;
}

static bool read_integer(Str digits, unsigned base, bool wide, Token *token)
{
    uint64_t value = 0, sign = 1ULL << (wide ? 63 : 31);
    for (size_t i = 0; i < digits.len; i++) {
        int c = tolower((unsigned char)digits.ptr[i]);
        unsigned digit = (unsigned)(isdigit(c) ? c - '0' : c - 'a' + 10);
        if (digit >= base || value > (sign - digit) / base)
            return false;
        value = value * base + digit;
    }
    token->needs_minus = value == sign;
    token->value = wide ? script_long((int64_t)value) : script_int((int32_t)value);
    return digits.len > 0;
}

static bool read_real(Str digits, bool narrow, Token *token)
{
    float single = 0;
    token->value = script_double(0);
    if (!narrow)
        return number_parse_double(digits, &token->value.real) && isfinite(token->value.real);
    bool ok = number_parse_float(digits, &single);
    token->value = (ScriptValue){.type = SCRIPT_FLOAT, .real = single};
    return ok && isfinite(single);
}

static bool read_number(Lexer *lexer, Token *token)
{
    bool hex = peek(lexer, 0) == '0' && tolower(peek(lexer, 1)) == 'x';
    size_t whole = skip_digits(lexer, 0), end = whole;
    if (hex) {
        for (end = 2; isxdigit(peek(lexer, end));)
            end++;
    } else {
        if (peek(lexer, end) == '.' && isdigit(peek(lexer, end + 1)))
            end = skip_digits(lexer, end + 1);
        size_t power = end + 1 + (peek(lexer, end + 1) == '-' || peek(lexer, end + 1) == '+');
        if (tolower(peek(lexer, end)) == 'e' && isdigit(peek(lexer, power)))
            end = skip_digits(lexer, power);
    }
    Str digits = str_slice(lexer->rest, 0, end);
    int suffix = tolower(peek(lexer, end));
    bool real = !hex && (end > whole || suffix == 'f' || suffix == 'd'), ok;
    if (real)
        ok = read_real(digits, suffix == 'f', token);
    else if (hex)
        ok = read_integer(str_skip(digits, 2), 16, suffix == 'l', token);
    else
        ok = read_integer(digits, digits.ptr[0] == '0' ? 8 : 10, suffix == 'l', token);
    advance(lexer, end + (real ? suffix == 'f' || suffix == 'd' : suffix == 'l'));
    return ok || error_set(lexer->err, ERR_ILLEGAL_ARGUMENT, "Invalid %s constant [%.*s].",
                           type_name(real            ? token->value.type
                                     : suffix == 'l' ? SCRIPT_LONG
                                                     : SCRIPT_INT),
                           STR_ARG(digits));
}

/* The place of the character that closes the opening one, or 0. */
static size_t find_closing(const Lexer *lexer)
{
    for (size_t at = 1; at < lexer->rest.len; at += lexer->rest.ptr[at] == '\\' ? 2 : 1)
        if (lexer->rest.ptr[at] == lexer->rest.ptr[0])
            return at;
    error_set(lexer->err, ERR_ILLEGAL_ARGUMENT, "unexpected end of script: [%c] is not closed",
              lexer->rest.ptr[0]);
    return 0;
}

static bool read_string(Lexer *lexer, Token *token)
{
    size_t end = find_closing(lexer), len = 0;
    if (!end)
        return false;
    char *text = arena_alloc(lexer->arena, end), quote = lexer->rest.ptr[0];
    for (size_t at = 1; at < end; at++) {
        char c = lexer->rest.ptr[at];
        if (c == '\\') {
            c = lexer->rest.ptr[++at];
            if (c != '\\' && c != quote)
                return error_set(lexer->err, ERR_ILLEGAL_ARGUMENT,
                                 "The only valid escape sequences in strings starting with [%c] "
                                 "are [\\\\] and [\\%c].",
                                 quote, quote);
        }
        text[len++] = c;
    }
    token->value = script_string((Str){text, len});
    advance(lexer, end + 1);
    return true;
}

static bool read_pattern(Lexer *lexer, Token *token)
{
    static const char letters[] = "imsxlduU"; /* In the order of RegexFlag. */
    size_t end = find_closing(lexer);
    if (!end)
        return false;
    if (++lexer->patterns > PATTERNS_MAX)
        return error_set(lexer->err, ERR_ILLEGAL_ARGUMENT,
                         "a script may have at most [%d] regular expressions", PATTERNS_MAX);
    Str pattern = str_slice(lexer->rest, 1, end);
    unsigned flags = 0;
    for (advance(lexer, end + 1); isalpha(peek(lexer, 0)); advance(lexer, 1)) {
        const char *letter = strchr(letters, peek(lexer, 0));
        if (!letter)
            return error_set(lexer->err, ERR_ILLEGAL_ARGUMENT, "unsupported regex flag [%c]",
                             peek(lexer, 0));
        flags |= 1U << (letter - letters);
    }
    token->value =
        (ScriptValue){.type = SCRIPT_PATTERN,
                      .constant = regex_compile(lexer->arena, pattern, flags, lexer->err)};
    return token->value.constant != NULL;
}

static bool read_symbol(Lexer *lexer)
{
    static const char *const longer[] = {">>>=", ">>>", "<<=", ">>=", "===", "!==", "==~", "==",
                                         "!=",   "<=",  ">=",  "&&",  "||",  "++",  "--",  "+=",
                                         "-=",   "*=",  "/=",  "%=",  "&=",  "|=",  "^=",  "<<",
                                         ">>",   "=~",  "?.",  "?:",  "::",  "->"};
    for (size_t i = 0; i < COUNT_OF(longer); i++) {
        if (str_starts_with(lexer->rest, str_from(longer[i]))) {
            advance(lexer, strlen(longer[i]));
            return true;
        }
    }
    if (!peek(lexer, 0) || !strchr("{}[]().,;:?!~*/%+-<>&^|=", peek(lexer, 0)))
        return error_set(lexer->err, ERR_ILLEGAL_ARGUMENT, "unexpected character [%.*s].",
                         (int)str_utf8_char_len(lexer->rest), lexer->rest.ptr);
    advance(lexer, 1);
    return true;
}

/* A slash divides after an operand, and otherwise opens a regular expression. */
static bool ends_operand(const Token *token)
{
    if (token->kind == TOKEN_SYMBOL)
        return str_is(token->text, ")") || str_is(token->text, "]") || str_is(token->text, "++") ||
               str_is(token->text, "--");
    return token->kind != TOKEN_END && !str_is(token->text, "return");
}

static bool read_token(Lexer *lexer, const Token *previous, Token *token)
{
    int c = peek(lexer, 0);
    bool member = str_is(previous->text, ".") || str_is(previous->text, "?.");
    token->kind = TOKEN_LITERAL;
    if (isdigit(c) && !member)
        return read_number(lexer, token);
    if (c == '"' || c == '\'')
        return read_string(lexer, token);
    if (c == '/' && !ends_operand(previous))
        return read_pattern(lexer, token);
    token->kind = is_word_char(c) ? TOKEN_WORD : TOKEN_SYMBOL;
    while (is_word_char(peek(lexer, 0)))
        advance(lexer, 1);
    return token->kind == TOKEN_WORD || read_symbol(lexer);
}

const Token *script_tokenize(Script *script, Arena *scratch, Error *err)
{
    Lexer lexer = {.arena = script->arena, .rest = script->source, .err = err};
    VEC(Token) tokens = {0};
    Token previous = {0};
    do {
        bool ok = skip_blanks(&lexer);
        Token token = {.offset = (uint32_t)(script->source.len - lexer.rest.len)};
        if (!ok || (lexer.rest.len && !read_token(&lexer, &previous, &token))) {
            script_blame(script, token.offset, "compile", err);
            return NULL;
        }
        token.text = str_slice(script->source, token.offset, script->source.len - lexer.rest.len);
        if (token.value.type == SCRIPT_PATTERN)
            script->pattern_bytes += regex_size(token.value.constant);
        vec_push(scratch, &tokens, token);
        previous = token;
    } while (previous.kind != TOKEN_END);
    return tokens.items;
}
