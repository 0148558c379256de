#include "query/string/simple_syntax.h"
#include "base/flags.h"
#include "query/string/syntax.h"
#include "query/weight/weight.h"

typedef struct SimpleParser {
    Arena *arena;
    const char *text;
    unsigned flags;
    uint64_t *paired; /* A bit for each `(` that is closed. */
    size_t at, end;
    unsigned depth;
    size_t *leaf_count;
    Error *err;
} SimpleParser;

bool simple_read_flags(Str names, unsigned *flags, Error *err)
{
    static const NamedFlag known[] = {{"AND", SIMPLE_AND},
                                      {"NOT", SIMPLE_NOT},
                                      {"OR", SIMPLE_OR},
                                      {"PREFIX", SIMPLE_PREFIX},
                                      {"PHRASE", SIMPLE_PHRASE},
                                      {"PRECEDENCE", SIMPLE_PRECEDENCE},
                                      {"ESCAPE", SIMPLE_ESCAPE},
                                      {"WHITESPACE", SIMPLE_WHITESPACE},
                                      {"FUZZY", SIMPLE_FUZZY},
                                      {"NEAR", SIMPLE_NEAR},
                                      {"SLOP", SIMPLE_NEAR},
                                      {"ALL", SIMPLE_ALL},
                                      {"NONE", 0},
                                      {0}};
    int64_t number = SIMPLE_ALL;
    if (names.len && !str_to_int64(names, &number))
        return flags_read(names, known, "simple_query_string", flags, err);
    *flags = (unsigned)number;
    return true;
}

/* The flag that the character at `at` stands for, if that is on. */
static unsigned operator_at(const SimpleParser *parser, size_t at)
{
    static const uint16_t by_char[256] = {
        ['+'] = SIMPLE_AND,        ['-'] = SIMPLE_NOT,         ['|'] = SIMPLE_OR,
        ['*'] = SIMPLE_PREFIX,     ['"'] = SIMPLE_PHRASE,      ['('] = SIMPLE_PRECEDENCE,
        [')'] = SIMPLE_PRECEDENCE, ['\\'] = SIMPLE_ESCAPE,     ['~'] = SIMPLE_FUZZY | SIMPLE_NEAR,
        [' '] = SIMPLE_WHITESPACE, ['\t'] = SIMPLE_WHITESPACE, ['\n'] = SIMPLE_WHITESPACE,
        ['\r'] = SIMPLE_WHITESPACE};
    return at < parser->end ? by_char[(uint8_t)parser->text[at]] & parser->flags : 0;
}

static size_t after(const SimpleParser *parser, size_t at)
{
    return MIN(at + 1 + (operator_at(parser, at) == SIMPLE_ESCAPE), parser->end);
}

static bool ends_word(const SimpleParser *parser, size_t at)
{
    return at == parser->end || operator_at(parser, at) & (SIMPLE_PHRASE | SIMPLE_OR | SIMPLE_AND |
                                                           SIMPLE_PRECEDENCE | SIMPLE_WHITESPACE);
}

/* From the end, so that a run of `(` costs one pass and not one each. */
static void pair_parentheses(SimpleParser *parser)
{
    uint64_t *marks = parser->paired = arena_array(parser->arena, uint64_t, parser->end / 64 + 1);
    for (size_t at = 0; at < parser->end; at = after(parser, at))
        marks[at / 64] |= (uint64_t)(operator_at(parser, at) == SIMPLE_PRECEDENCE) << at % 64;
    for (size_t at = parser->end, closers = 0; at-- > 0;) {
        if (!(marks[at / 64] >> at % 64 & 1))
            continue;
        bool closes = parser->text[at] == ')';
        if (closes || closers == 0)
            marks[at / 64] &= ~(1ULL << at % 64);
        closers = closes ? closers + 1 : closers - (closers > 0);
    }
}

static Str unescaped(const SimpleParser *parser, size_t start, size_t end)
{
    char *plain = arena_alloc_raw(parser->arena, end - start + 1);
    size_t len = 0;
    for (size_t at = start; at < end; at++) {
        at += operator_at(parser, at) == SIMPLE_ESCAPE;
        if (at < end)
            plain[len++] = parser->text[at];
    }
    return (Str){plain, len};
}

/* What follows a `~`: 2 for nothing, and 0 for what is no count. */
static int take_distance(SimpleParser *parser)
{
    size_t start = ++parser->at;
    while (!ends_word(parser, parser->at))
        parser->at++;
    int64_t distance = 2;
    if (parser->at > start &&
        !str_to_int64((Str){parser->text + start, parser->at - start}, &distance))
        return 0;
    return distance > 0 && distance <= INT32_MAX ? (int)distance : 0;
}

/* False if the quote is not closed. */
static bool take_phrase(SimpleParser *parser, Piece *piece)
{
    size_t start = ++parser->at, end = start;
    while (end < parser->end && parser->text[end] != '"')
        end = after(parser, end);
    if (end == parser->end)
        return false;
    piece->kind = end == start ? PIECE_EMPTY : PIECE_PHRASE;
    piece->text = unescaped(parser, start, end);
    parser->at = end + 1;
    if (operator_at(parser, parser->at) & SIMPLE_NEAR) {
        bool is_last = parser->at + 1 == parser->end;
        piece->distance = take_distance(parser) * !is_last;
    }
    return true;
}

static bool take_word(SimpleParser *parser, Piece *piece)
{
    size_t start = parser->at, last = start;
    for (; !ends_word(parser, parser->at); parser->at = after(parser, parser->at)) {
        if (parser->at > start && operator_at(parser, parser->at) & SIMPLE_FUZZY)
            break;
        last = parser->at;
    }
    bool fuzzy = !ends_word(parser, parser->at);
    bool prefix = !fuzzy && last > start && operator_at(parser, last) == SIMPLE_PREFIX;
    piece->text = unescaped(parser, start, prefix ? last : parser->at);
    piece->distance = fuzzy ? take_distance(parser) : 0;
    piece->kind = prefix ? PIECE_PREFIX : piece->distance ? PIECE_FUZZY : PIECE_WORD;
    return piece->text.len > 0;
}

static bool parse_pieces(SimpleParser *parser, Piece *group);

static bool parse_group(SimpleParser *parser, Piece *group)
{
    size_t start = ++parser->at, end = start, outer_end = parser->end;
    for (size_t open = 1; end < outer_end; end = after(parser, end))
        if (operator_at(parser, end) == SIMPLE_PRECEDENCE &&
            (open = parser->text[end] == '(' ? open + 1 : open - 1) == 0)
            break;
    if (++parser->depth > SYNTAX_MAX_DEPTH)
        return error_set(parser->err, ERR_ILLEGAL_ARGUMENT,
                         "[simple_query_string] nests groups deeper than the limit of [%d]",
                         SYNTAX_MAX_DEPTH);
    group->kind = end == start ? PIECE_EMPTY : PIECE_GROUP;
    parser->end = end;
    bool parsed = parse_pieces(parser, group);
    parser->depth--;
    parser->end = outer_end;
    parser->at = MIN(end + 1, outer_end);
    return parsed;
}

static bool follows_operator(const Piece *group)
{
    PieceKind last =
        group->pieces.len ? group->pieces.items[group->pieces.len - 1].kind : PIECE_AND;
    return last == PIECE_AND || last == PIECE_OR;
}

static bool parse_pieces(SimpleParser *parser, Piece *group)
{
    while (parser->at < parser->end) {
        Piece piece = {0};
        for (; operator_at(parser, parser->at) == SIMPLE_NOT; parser->at++)
            piece.negated = !piece.negated;
        size_t at = parser->at;
        unsigned sign = operator_at(parser, at);
        bool found = true;
        if (sign == SIMPLE_PRECEDENCE && parser->paired[at / 64] >> at % 64 & 1) {
            if (!parse_group(parser, &piece))
                return false;
        } else if (sign == SIMPLE_PHRASE) {
            found = take_phrase(parser, &piece);
        } else if (!ends_word(parser, at)) {
            found = take_word(parser, &piece);
        } else {
            parser->at++;
            piece.kind = sign == SIMPLE_AND ? PIECE_AND : PIECE_OR;
            if (sign & (SIMPLE_AND | SIMPLE_OR) && !follows_operator(group))
                vec_push(parser->arena, &group->pieces, piece);
            continue;
        }
        if (!found)
            continue;
        if (piece.pieces.len == 0 && ++*parser->leaf_count > QUERY_MAX_CLAUSES)
            return clause_limit_error(parser->err);
        vec_push(parser->arena, &group->pieces, piece);
    }
    return true;
}

bool simple_parse(Arena *arena, Str text, unsigned flags, size_t *leaf_count, Piece *root,
                  Error *err)
{
    SimpleParser parser = {arena, text.ptr, flags, NULL, 0, text.len, 0, leaf_count, err};
    pair_parentheses(&parser);
    return parse_pieces(&parser, root);
}
