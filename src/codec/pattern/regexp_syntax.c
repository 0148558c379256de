#include "codec/pattern/regexp_syntax.h"
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

typedef struct Parser {
    Arena *arena;
    Str text;
    size_t at;
    RegexpOptions options;
    unsigned depth;
    Error *err;
} Parser;

static bool sees(const Parser *parser, const char *chars)
{
    return parser->at < parser->text.len && parser->text.ptr[parser->at] &&
           strchr(chars, parser->text.ptr[parser->at]);
}

static bool accept(Parser *parser, const char *chars)
{
    bool seen = sees(parser, chars);
    parser->at += seen;
    return seen;
}

static bool accept_operator(Parser *parser, RegexpFlag flag, const char *sign)
{
    return parser->options.flags & flag && accept(parser, sign);
}

static bool fail(Parser *parser, const char *problem)
{
    size_t position = 0;
    for (size_t i = 0; i < parser->at; i++)
        position += !U8_IS_TRAIL(parser->text.ptr[i]);
    return error_set(parser->err, ERR_ILLEGAL_ARGUMENT, "%s at position %zu", problem, position);
}

static bool too_deep(Parser *parser)
{
    return error_set(parser->err, ERR_ILLEGAL_ARGUMENT,
                     "the regular expression nests deeper than the limit of [%d]",
                     REGEXP_MAX_DEPTH);
}

static bool take_char(Parser *parser, uint32_t *c)
{
    if (parser->at == parser->text.len)
        return error_set(parser->err, ERR_ILLEGAL_ARGUMENT, "unexpected end-of-string");
    UChar32 read;
    U8_NEXT_OR_FFFD((const uint8_t *)parser->text.ptr, parser->at, parser->text.len, read);
    *c = (uint32_t)read;
    return true;
}

static Regexp *node_of(Parser *parser, RegexpKind kind)
{
    Regexp *node = arena_new(parser->arena, Regexp);
    node->kind = kind;
    return node;
}

/* Passes on NULL. */
static Regexp *with_part(Parser *parser, Regexp *node, Regexp *part)
{
    if (!part || (part->height >= REGEXP_MAX_DEPTH && !too_deep(parser)))
        return NULL;
    node->height = MAX(node->height, part->height + 1);
    vec_push(parser->arena, &node->parts, part);
    return node;
}

static void add_range(Parser *parser, Regexp *chars, uint32_t first, uint32_t last)
{
    vec_push(parser->arena, &chars->ranges, (CharRange){first, last});
}

static Regexp *with_char(Parser *parser, Regexp *chars, uint32_t c)
{
    add_range(parser, chars, c, c);
    if (parser->options.ignore_case) {
        uint32_t lower = (uint32_t)u_tolower((UChar32)c), upper = (uint32_t)u_toupper((UChar32)c);
        add_range(parser, chars, lower, lower);
        add_range(parser, chars, upper, upper);
    }
    return chars;
}

static Regexp *any_char(Parser *parser)
{
    Regexp *chars = node_of(parser, REGEXP_CHARS);
    add_range(parser, chars, 0, REGEXP_LAST_CHAR);
    return chars;
}

static int compare_ranges(const void *a, const void *b)
{
    return COMPARE(((const CharRange *)a)->first, ((const CharRange *)b)->first);
}

static void add_ranges(Parser *parser, Regexp *chars, Regexp *source, bool negated)
{
    if (source->ranges.len)
        qsort(source->ranges.items, source->ranges.len, sizeof(CharRange), compare_ranges);
    uint32_t uncovered = 0;
    VEC_FOR_EACH(range, &source->ranges) {
        if (!negated)
            add_range(parser, chars, range->first, range->last);
        else if (range->first > uncovered)
            add_range(parser, chars, uncovered, range->first - 1);
        uncovered = MAX(uncovered, range->last + 1);
    }
    if (negated && uncovered <= REGEXP_LAST_CHAR)
        add_range(parser, chars, uncovered, REGEXP_LAST_CHAR);
}

/* `\d`, `\s`, `\w`, or in upper case their opposites. */
static void add_named_class(Parser *parser, Regexp *chars, char name)
{
    const char *pairs = (name | 0x20) == 'd'   ? "09"
                        : (name | 0x20) == 's' ? "\t\n\r\r  "
                                               : "09AZ__az";
    Regexp named = {0};
    for (; *pairs; pairs += 2)
        add_range(parser, &named, (uint32_t)pairs[0], (uint32_t)pairs[1]);
    add_ranges(parser, chars, &named, name < 'a');
}

static bool parse_chars(Parser *parser, Regexp *chars, bool in_class)
{
    bool escaped = accept(parser, "\\");
    if (escaped && sees(parser, "dDsSwW")) {
        add_named_class(parser, chars, parser->text.ptr[parser->at++]);
        return true;
    }
    uint32_t first = 0, last = 0;
    if (!take_char(parser, &first))
        return false;
    if (escaped && (first | 0x20) >= 'a' && (first | 0x20) <= 'z')
        return error_set(parser->err, ERR_ILLEGAL_ARGUMENT, "invalid character class \\%c",
                         (char)first);
    if (!in_class || !accept(parser, "-"))
        return with_char(parser, chars, first);
    accept(parser, "\\");
    if (!take_char(parser, &last))
        return false;
    add_range(parser, chars, first, last);
    return first <= last || error_set(parser->err, ERR_ILLEGAL_ARGUMENT,
                                      "invalid range: from (%u) cannot be > to (%u)", first, last);
}

static Regexp *parse_class(Parser *parser)
{
    bool negated = accept(parser, "^");
    Regexp listed = {0}, *chars = node_of(parser, REGEXP_CHARS);
    do {
        if (!parse_chars(parser, &listed, true))
            return NULL;
    } while (parser->at < parser->text.len && !sees(parser, "]"));
    add_ranges(parser, chars, &listed, negated);
    return accept(parser, "]") || fail(parser, "expected ']'") ? chars : NULL;
}

static Regexp *parse_quoted(Parser *parser)
{
    Regexp *sequence = node_of(parser, REGEXP_SEQUENCE);
    for (uint32_t c = 0; parser->at < parser->text.len && !sees(parser, "\"");) {
        take_char(parser, &c);
        with_part(parser, sequence, with_char(parser, node_of(parser, REGEXP_CHARS), c));
    }
    return accept(parser, "\"") || fail(parser, "expected '\"'") ? sequence : NULL;
}

static bool parse_integer(Parser *parser, uint32_t *value)
{
    size_t start = parser->at;
    while (accept(parser, "0123456789"))
        continue;
    int64_t number;
    if (!str_to_int64(str_slice(parser->text, start, parser->at), &number) || number > INT32_MAX)
        return fail(parser, "integer expected");
    *value = (uint32_t)number;
    return true;
}

static Regexp *parse_number(Parser *parser)
{
    size_t start = parser->at, middle;
    uint32_t a = 0, b = 0;
    if (!parse_integer(parser, &a) || (middle = parser->at, !accept(parser, "-")) ||
        !parse_integer(parser, &b) || !accept(parser, ">")) {
        fail(parser, "interval syntax error");
        return NULL;
    }
    Regexp *number = node_of(parser, REGEXP_NUMBER);
    number->min = MIN(a, b);
    number->max = MAX(a, b);
    number->digits = middle - start == parser->at - middle - 2 ? (uint32_t)(middle - start) : 0;
    return number;
}

/* Stacked quantifiers such as `+++` are one. */
static Regexp *repeated(Parser *parser, Regexp *part, uint32_t min, uint32_t max)
{
    bool plain = min <= 1 && (max == 1 || max == REGEXP_UNBOUNDED);
    if (plain && part->kind == REGEXP_REPEAT && part->min <= 1 &&
        (part->max == 1 || part->max == REGEXP_UNBOUNDED)) {
        part->min = MIN(part->min, min);
        part->max = MAX(part->max, max);
        return part;
    }
    Regexp *repeat = node_of(parser, REGEXP_REPEAT);
    repeat->min = min;
    repeat->max = max;
    return with_part(parser, repeat, part);
}

static Regexp *parse_union(Parser *parser);

static Regexp *parse_group(Parser *parser)
{
    if (accept(parser, ")"))
        return node_of(parser, REGEXP_SEQUENCE);
    if (++parser->depth > REGEXP_MAX_DEPTH && !too_deep(parser))
        return NULL;
    Regexp *inner = parse_union(parser);
    parser->depth--;
    return inner && (accept(parser, ")") || fail(parser, "expected ')'")) ? inner : NULL;
}

static Regexp *parse_atom(Parser *parser)
{
    if (accept(parser, "["))
        return parse_class(parser);
    if (accept(parser, "."))
        return any_char(parser);
    if (accept(parser, "\""))
        return parse_quoted(parser);
    if (accept(parser, "("))
        return parse_group(parser);
    if (accept_operator(parser, REGEXP_ANYSTRING, "@"))
        return repeated(parser, any_char(parser), 0, REGEXP_UNBOUNDED);
    if (accept_operator(parser, REGEXP_INTERVAL, "<"))
        return parse_number(parser);
    Regexp *chars = node_of(parser, REGEXP_CHARS);
    return accept_operator(parser, REGEXP_EMPTY, "#") || parse_chars(parser, chars, false) ? chars
                                                                                           : NULL;
}

static bool parse_counts(Parser *parser, uint32_t *min, uint32_t *max)
{
    if (!parse_integer(parser, min))
        return false;
    *max = accept(parser, ",") ? REGEXP_UNBOUNDED : *min;
    if (sees(parser, "0123456789") && !parse_integer(parser, max))
        return false;
    if (!accept(parser, "}"))
        return fail(parser, "expected '}'");
    return *min <= *max || error_set(parser->err, ERR_ILLEGAL_ARGUMENT,
                                     "invalid repetition range(out of order): %u..%u", *min, *max);
}

static Regexp *parse_repeat(Parser *parser)
{
    bool negated = false;
    while (accept_operator(parser, REGEXP_COMPLEMENT, "~"))
        negated = !negated;
    Regexp *node = parse_atom(parser);
    if (negated)
        node = with_part(parser, node_of(parser, REGEXP_NOT), node);
    while (node && sees(parser, "?*+{")) {
        char sign = parser->text.ptr[parser->at++];
        uint32_t min = sign == '+', max = sign == '?' ? 1 : REGEXP_UNBOUNDED;
        if (sign == '{' && !parse_counts(parser, &min, &max))
            return NULL;
        node = repeated(parser, node, min, max);
    }
    return node;
}

static bool sequence_continues(Parser *parser)
{
    return parser->at < parser->text.len &&
           !sees(parser, parser->options.flags & REGEXP_INTERSECTION ? ")|&" : ")|");
}

static bool intersection_continues(Parser *parser)
{
    return accept_operator(parser, REGEXP_INTERSECTION, "&");
}

static bool union_continues(Parser *parser)
{
    return accept(parser, "|");
}

static Regexp *parse_list(Parser *parser, RegexpKind kind, Regexp *(*parse_part)(Parser *),
                          bool (*continues)(Parser *))
{
    Regexp *list = node_of(parser, kind);
    do {
        if (!with_part(parser, list, parse_part(parser)))
            return NULL;
    } while (continues(parser));
    return list->parts.len == 1 ? list->parts.items[0] : list;
}

static Regexp *parse_sequence(Parser *parser)
{
    return parse_list(parser, REGEXP_SEQUENCE, parse_repeat, sequence_continues);
}

static Regexp *parse_intersection(Parser *parser)
{
    return parse_list(parser, REGEXP_BOTH, parse_sequence, intersection_continues);
}

static Regexp *parse_union(Parser *parser)
{
    return parse_list(parser, REGEXP_EITHER, parse_intersection, union_continues);
}

const Regexp *regexp_parse(Arena *arena, Str pattern, RegexpOptions options, Error *err)
{
    Parser parser = {.arena = arena, .text = pattern, .options = options, .err = err};
    const Regexp *root = pattern.len ? parse_union(&parser) : node_of(&parser, REGEXP_SEQUENCE);
    return root && (parser.at == pattern.len || fail(&parser, "end-of-string expected")) ? root
                                                                                         : NULL;
}
