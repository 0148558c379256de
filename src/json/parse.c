/* simdjson finds where every value and punctuation mark starts; this file walks those marks, checks
 * the grammar and fills the tokens. Knowing the marks first gives the size of the token array
 * before it is allocated, the end of each string without a search, and a place for every error. */
#include "base/breaker.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/pool.h"
#include "json/json.h"
#include "json/lenient.h"
#include "json/number.h"
#include "json/shim.h"
#include "json/unescape.h"
#include <stdarg.h>
#include <stdio.h>

enum {
    POOLED_INPUT_MAX = 256 << 10, /* A longer text gets a scanner of its own, on its budget. */
    FEW_MEMBERS = 48,
    QUOTED_TEXT_MAX = 100,
};

static Pool scanners = POOL_INIT(shim_scanner_create, shim_scanner_destroy);

typedef struct Parser {
    Arena *arena;
    Str input;
    const uint32_t *mark, *last_mark; /* The last is the end of the input. */
    const char *backslash;            /* The next one, or the end of the input. */
    Json *token;
    unsigned allowed; /* JsonLeniency bits. */
    Error *err;
} Parser;

PRINTF_LIKE(3, 4) static bool fail(Parser *parser, size_t offset, const char *format, ...)
{
    char problem[ERROR_TEXT_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(problem, sizeof problem, format, args);
    va_end(args);
    JsonPlace place = json_place(parser->input, offset);
    return error_set(parser->err, ERR_CONTENT_PARSE, "[%u:%u] %s", place.line, place.column,
                     problem);
}

static bool fail_expecting(Parser *parser, const char *expected)
{
    Str rest = str_skip(parser->input, *parser->mark);
    if (rest.len == 0)
        return fail(parser, *parser->mark, "Unexpected end-of-input: expected %s", expected);
    if ((uint8_t)rest.ptr[0] < ' ')
        return fail(parser, *parser->mark, "Unexpected character (code %d): expected %s",
                    rest.ptr[0], expected);
    return fail(parser, *parser->mark, "Unexpected character ('%.*s'): expected %s",
                (int)str_utf8_char_len(rest), rest.ptr, expected);
}

/* The scan tells that the text is bad, but not where. */
static bool fail_scan(Parser *parser)
{
    Str input = parser->input;
    bool in_string = false, escaped = false;
    for (size_t at = 0, len; at < input.len; at += len) {
        uint8_t byte = (uint8_t)input.ptr[at];
        len = str_utf8_char_len(str_skip(input, at));
        if (len == 0)
            return fail(parser, at, "Invalid UTF-8 byte 0x%02x", byte);
        if (in_string && byte < ' ')
            return fail(parser, at, "Illegal unquoted character (code %d): it has to be escaped",
                        byte);
        in_string ^= byte == '"' && !escaped;
        escaped = byte == '\\' && !escaped;
    }
    return fail(parser, input.len, "Unexpected end-of-input: expected %s",
                in_string ? "the closing quote of a string" : "a value");
}

static inline char peek(const Parser *parser)
{
    return LIKELY(parser->mark < parser->last_mark) ? parser->input.ptr[*parser->mark] : (char)0;
}

static inline bool accept(Parser *parser, char c)
{
    bool found = peek(parser) == c;
    parser->mark += found;
    return found;
}

/* The text up to the next mark, less the white space before it. */
static inline Str take_scalar(Parser *parser)
{
    const char *start = parser->input.ptr + parser->mark[0];
    const char *end = parser->input.ptr + parser->mark[1];
    parser->mark++;
    while ((uint8_t)end[-1] <= ' ' &&
           (end[-1] == ' ' || end[-1] == '\n' || end[-1] == '\r' || end[-1] == '\t'))
        end--;
    return (Str){start, (size_t)(end - start)};
}

static void find_backslash(Parser *parser, const char *from)
{
    const char *end = parser->input.ptr + parser->input.len;
    const char *found = memchr(from, '\\', (size_t)(end - from));
    parser->backslash = found ? found : end;
}

static bool unescape(Parser *parser, Str *text)
{
    Str raw = *text;
    char *copy = arena_try_alloc_raw(parser->arena, raw.len, "<json>", parser->err);
    if (!copy)
        return false;
    *text = (Str){copy, json_unescape(raw, copy)};
    find_backslash(parser, raw.ptr + raw.len);
    return text->len != STR_NOT_FOUND || fail(parser, (size_t)(raw.ptr - 1 - parser->input.ptr),
                                              "Unrecognized character escape in a string");
}

static inline bool take_string(Parser *parser, Str *text)
{
    Str quoted = take_scalar(parser);
    *text = (Str){quoted.ptr + 1, quoted.len - 2};
    return LIKELY(parser->backslash >= quoted.ptr + quoted.len) || unescape(parser, text);
}

static inline bool skip_digits(const char **at, const char *end)
{
    const char *start = *at;
    while (*at < end && (unsigned)(**at - '0') <= 9)
        ++*at;
    return *at > start;
}

static bool read_number(Json *token)
{
    Str text = token->text;
    const char *end = text.ptr + text.len, *digits = text.ptr + (text.ptr[0] == '-'), *at = digits;
    uint64_t magnitude = 0;
    for (; at < end && (unsigned)(*at - '0') <= 9; at++)
        magnitude = magnitude * 10 + (unsigned)(*at - '0');
    if (at == digits || (digits[0] == '0' && at - digits > 1))
        return false;
    token->type = JSON_INT;
    if (at == end && at - digits <= 18) {
        token->integer = digits == text.ptr ? (int64_t)magnitude : -(int64_t)magnitude;
        return true;
    }
    if (at == end && str_to_int64(text, &token->integer))
        return true;
    token->type = JSON_REAL;
    if (at < end && *at == '.') {
        at++;
        if (!skip_digits(&at, end))
            return false;
    }
    return number_parse_double(text, &token->real); /* It checks the exponent. */
}

static Str shortened(Str text)
{
    size_t len = MIN(text.len, QUOTED_TEXT_MAX);
    while (len < text.len && utf8_continues(text.ptr[len]))
        len++;
    return str_slice(text, 0, len);
}

static bool parse_bare_value(Parser *parser, Json *token)
{
    Str text = token->text = take_scalar(parser);
    if (text.ptr[0] <= '9') {
        if (read_number(token))
            return true;
    } else if (str_equals(text, STR("true")) || str_equals(text, STR("false"))) {
        token->type = JSON_BOOL;
        token->boolean = text.ptr[0] == 't';
        return true;
    } else if (str_equals(text, STR("null"))) {
        token->type = JSON_NULL;
        return true;
    }
    return fail(parser, token->offset,
                "Unrecognized token '%.*s': expected a string, number, array, object, true, false "
                "or null",
                STR_ARG(shortened(text)));
}

static bool fail_duplicate(Parser *parser, const Json *member)
{
    return parser->allowed & JSON_DUPLICATE_KEYS ||
           fail(parser, member->offset, "Duplicate field '%.*s'", STR_ARG(shortened(member->key)));
}

/* A filter of the keys seen so far spares nearly every comparison. */
static inline bool check_among_few(Parser *parser, const Json *object, const Json *member,
                                   uint64_t seen[4])
{
    Str key = member->key;
    const uint8_t *bytes = (const uint8_t *)key.ptr;
    uint32_t sample = key.len ? bytes[0] | bytes[key.len / 2] << 8 | bytes[key.len - 1] << 16 : 0;
    uint32_t bit = ((sample ^ (uint32_t)key.len << 24) * 0x9E3779B1U) >> 24;
    if (UNLIKELY(seen[bit / 64] >> (bit % 64) & 1)) {
        for (const Json *other = object + 1; other < member; other += other->span)
            if (str_equals(other->key, key))
                return fail_duplicate(parser, member);
    }
    seen[bit / 64] |= 1ULL << (bit % 64);
    return true;
}

static bool check_among_many(Parser *parser, const Json *object)
{
    size_t mask = UINT64_MAX >> __builtin_clzll(2 * (uint64_t)object->len);
    uint32_t *slots = memory_array(uint32_t, mask + 1); /* Small beside the tokens. */
    const Json *duplicate = NULL;
    JSON_FOR_EACH(member, object) {
        size_t at = hash_bytes(member->key.ptr, member->key.len, hash_table_seed()) & mask;
        while (slots[at] && !str_equals(object[slots[at]].key, member->key))
            at = (at + 1) & mask;
        if (slots[at] && !duplicate)
            duplicate = member;
        slots[at] = (uint32_t)(member - object);
    }
    free(slots);
    return !duplicate || fail_duplicate(parser, duplicate);
}

static bool parse_container(Parser *parser, Json *token, unsigned depth);

static inline bool parse_value(Parser *parser, Str key, unsigned depth)
{
    if (UNLIKELY(parser->mark == parser->last_mark))
        return fail_expecting(parser, "a value");
    Json *token = parser->token++;
    *token = (Json){.type = JSON_STRING, .span = 1, .offset = *parser->mark, .key = key};
    char first = parser->input.ptr[token->offset];
    if (first == '"')
        return take_string(parser, &token->text);
    if (first == '{' || first == '[')
        return parse_container(parser, token, depth + 1);
    if (UNLIKELY(first == ',' || first == ':' || first == ']' || first == '}' ||
                 (uint8_t)first < ' '))
        return fail_expecting(parser, "a value");
    return parse_bare_value(parser, token);
}

static bool parse_members(Parser *parser, Json *object, unsigned depth)
{
    uint64_t seen[4] = {0};
    do {
        Str key;
        if (peek(parser) != '"')
            return fail_expecting(parser, "a double quote to start a field name");
        if (!take_string(parser, &key))
            return false;
        if (!accept(parser, ':'))
            return fail_expecting(parser, "a colon between a field's name and its value");
        const Json *member = parser->token;
        if (!parse_value(parser, key, depth))
            return false;
        if (++object->len <= FEW_MEMBERS && !check_among_few(parser, object, member, seen))
            return false;
    } while (accept(parser, ','));
    return accept(parser, '}') || fail_expecting(parser, "a comma or '}'");
}

static bool parse_elements(Parser *parser, Json *array, unsigned depth)
{
    do {
        if (!parse_value(parser, STR_NONE, depth))
            return false;
        array->len++;
    } while (accept(parser, ','));
    return accept(parser, ']') || fail_expecting(parser, "a comma or ']'");
}

static bool parse_container(Parser *parser, Json *token, unsigned depth)
{
    if (depth > JSON_MAX_DEPTH)
        return fail(parser, token->offset, "Nesting depth exceeds the maximum allowed (%d)",
                    JSON_MAX_DEPTH);
    bool is_object = peek(parser) == '{';
    parser->mark++;
    token->type = is_object ? JSON_OBJECT : JSON_ARRAY;
    if (!accept(parser, is_object ? '}' : ']') &&
        !(is_object ? parse_members(parser, token, depth) : parse_elements(parser, token, depth)))
        return false;
    token->span = (uint32_t)(parser->token - token);
    token->text = str_slice(parser->input, token->offset, parser->mark[-1] + 1);
    return !is_object || token->len <= FEW_MEMBERS || check_among_many(parser, token);
}

/* A bound, even on malformed text: a value follows only an opening bracket or a comma. */
static size_t count_tokens(const Parser *parser)
{
    size_t count = 1;
    for (const uint32_t *mark = parser->mark; mark < parser->last_mark; mark++) {
        char c = parser->input.ptr[*mark];
        count += (c == ',') | (c == '[') | (c == '{');
    }
    return count;
}

static bool refuse_size(size_t len, Error *err)
{
    return breaker_refuse(err, "json_parser", "<json>", (int64_t)len, INT32_MAX);
}

static const Json *parse_with(void *scanner, Arena *arena, Str text, unsigned allowed, Error *err)
{
    Parser parser = {.arena = arena, .input = text, .allowed = allowed, .err = err};
    size_t mark_count = 0;
    ShimScan scan = text.len ? shim_scan(scanner, text.ptr, text.len, &parser.mark, &mark_count)
                             : SHIM_MALFORMED;
    if (scan != SHIM_SCANNED) {
        (void)(scan == SHIM_MALFORMED ? fail_scan(&parser) : refuse_size(text.len, err));
        return NULL;
    }
    parser.last_mark = parser.mark + mark_count;
    size_t token_count = count_tokens(&parser);
    Json *root = arena_try_alloc_raw(arena, token_count * sizeof(Json), "<json>", err);
    if (!root)
        return NULL;
    parser.token = root;
    find_backslash(&parser, text.ptr);
    bool ok = parse_value(&parser, STR_NONE, 0) &&
              (parser.mark == parser.last_mark || allowed & JSON_TRAILING_CONTENT ||
               fail_expecting(&parser, "the end of the input"));
    return ok ? root : NULL;
}

static const Json *parse_long(Arena *arena, Str text, unsigned allowed, Error *err)
{
    size_t scanner_bytes = text.len * sizeof(uint32_t);
    if (text.len > INT32_MAX) {
        refuse_size(text.len, err);
        return NULL;
    }
    if (!budget_reserve(arena_budget(arena), scanner_bytes, "<json>", err))
        return NULL;
    void *scanner = shim_scanner_create();
    const Json *root = parse_with(scanner, arena, text, allowed, err);
    shim_scanner_destroy(scanner);
    budget_release(arena_budget(arena), scanner_bytes);
    return root;
}

static const Json *parse_padded(Arena *arena, Str text, unsigned allowed, Error *err)
{
    text = str_skip_bom(text);
    if (text.len > POOLED_INPUT_MAX)
        return parse_long(arena, text, allowed, err);
    void *scanner = pool_take(&scanners);
    const Json *root = parse_with(scanner, arena, text, allowed, err);
    pool_give(&scanners, scanner);
    return root;
}

const Json *json_parse_padded(Arena *arena, Str text, Error *err)
{
    return parse_padded(arena, text, 0, err);
}

const Json *json_parse(Arena *arena, Str text, Error *err)
{
    return json_parse_leniently(arena, text, 0, err);
}

const Json *json_parse_leniently(Arena *arena, Str text, unsigned allowed, Error *err)
{
    char *copy = arena_try_alloc_raw(arena, text.len + JSON_PADDING, "<json>", err);
    if (!copy)
        return NULL;
    if (text.len)
        memcpy(copy, text.ptr, text.len);
    memset(copy + text.len, 0, JSON_PADDING);
    return parse_padded(arena, (Str){copy, text.len}, allowed, err);
}

JsonPlace json_place(Str input, size_t offset)
{
    Str before = str_slice(input, 0, MIN(offset, input.len));
    unsigned line = 1;
    for (size_t end; (end = str_find(before, '\n')) != STR_NOT_FOUND; line++)
        before = str_skip(before, end + 1);
    return (JsonPlace){line, (unsigned)before.len + 1};
}
