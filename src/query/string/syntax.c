#include "query/string/syntax.h"
#include "query/string/lexer.h"
#include "query/weight/weight.h"
#include "json/number.h"

typedef struct SyntaxParser {
    Arena *arena;
    Str input;
    Lexeme token; /* The next one to be used. */
    Str rest;     /* What follows it. */
    unsigned depth;
    size_t *leaf_count;
    Error *err;
} SyntaxParser;

enum { QUOTED_INPUT_MAX = 400 };

static Lexeme advance(SyntaxParser *parser)
{
    Lexeme used = parser->token;
    parser->token = lex_next(&parser->rest);
    return used;
}

static bool accept(SyntaxParser *parser, LexemeKind kind)
{
    if (parser->token.kind != kind)
        return false;
    advance(parser);
    return true;
}

static bool fail_at(SyntaxParser *parser, Lexeme token, const char *problem)
{
    size_t column = 1;
    for (const char *at = parser->input.ptr; at < token.text.ptr; at++)
        column += !utf8_continues(*at);
    Str found = token.kind == LEX_END ? STR("<EOF>") : token.text;
    error_set(parser->err, ERR_PARSE, "%s at column %zu, found [%.*s]", problem, column,
              STR_ARG(found));
    Str shown = str_cut(parser->input, QUOTED_INPUT_MAX);
    return error_wrap(parser->err, ERR_QUERY_SHARD, "Failed to parse query [%.*s]: %s",
                      STR_ARG(shown), parser->err->reason);
}

static bool fail(SyntaxParser *parser, const char *problem)
{
    return fail_at(parser, parser->token, problem);
}

/* The token's text, without quotes, a prefix's `*` and escapes. */
static bool read_text(SyntaxParser *parser, Lexeme token, Str *text)
{
    size_t quotes = token.kind == LEX_QUOTED, tail = quotes || token.kind == LEX_PREFIX;
    return lex_unescape(parser->arena, str_slice(token.text, quotes, token.text.len - tail),
                        text) ||
           fail_at(parser, token, "incomplete escape");
}

static bool read_bound(SyntaxParser *parser, Str *bound)
{
    Lexeme token = lex_next_in_range(&parser->rest);
    if (token.kind != LEX_WORD && token.kind != LEX_QUOTED)
        return fail_at(parser, token, "expected the bound of a range");
    return str_is(token.text, "*") || read_text(parser, token, bound);
}

static bool parse_range(SyntaxParser *parser, Syntax *node)
{
    node->kind = SYNTAX_RANGE;
    node->include_lower = parser->token.text.ptr[0] == '[';
    if (!read_bound(parser, &node->lower))
        return false;
    Lexeme token = lex_next_in_range(&parser->rest);
    if (!str_is(token.text, "TO"))
        return fail_at(parser, token, "expected [TO]");
    if (!read_bound(parser, &node->upper))
        return false;
    token = lex_next_in_range(&parser->rest);
    if (token.kind != LEX_RANGE_CLOSE)
        return fail_at(parser, token, "expected the end of a range");
    node->include_upper = token.text.ptr[0] == ']';
    advance(parser);
    return true;
}

/* A word such as `>=5` is a range. */
static void read_comparison(Syntax *node)
{
    Str text = node->text;
    if (text.len < 2 || (text.ptr[0] != '<' && text.ptr[0] != '>'))
        return;
    bool inclusive = text.len > 2 && text.ptr[1] == '=';
    node->kind = SYNTAX_RANGE;
    node->include_lower = node->include_upper = inclusive;
    *(text.ptr[0] == '>' ? &node->lower : &node->upper) = str_skip(text, 1 + inclusive);
}

static bool parse_group(SyntaxParser *parser, Syntax *group);

static bool parse_parenthesized(SyntaxParser *parser, Syntax *node)
{
    if (++parser->depth > SYNTAX_MAX_DEPTH)
        return error_set(parser->err, ERR_ILLEGAL_ARGUMENT,
                         "[query_string] nests groups deeper than the limit of [%d]",
                         SYNTAX_MAX_DEPTH);
    advance(parser);
    if (!parse_group(parser, node))
        return false;
    parser->depth--;
    return accept(parser, LEX_CLOSE) || fail(parser, "expected [)]");
}

static bool parse_operand(SyntaxParser *parser, Syntax *node)
{
    switch (parser->token.kind) {
    case LEX_OPEN:
        return parse_parenthesized(parser, node);
    case LEX_RANGE_OPEN:
        return parse_range(parser, node);
    case LEX_STAR:
    case LEX_WILDCARD:
        node->kind = SYNTAX_WILDCARD;
        node->text = advance(parser).text;
        return true;
    case LEX_PREFIX:
        node->kind = SYNTAX_PREFIX;
        break;
    case LEX_QUOTED:
        node->kind = SYNTAX_PHRASE;
        break;
    case LEX_WORD:
    case LEX_BARE_OPERATOR:
        node->kind = SYNTAX_WORD;
        break;
    case LEX_REGEXP:
        node->kind = SYNTAX_REGEXP;
        node->text = str_slice(parser->token.text, 1, parser->token.text.len - 1);
        advance(parser);
        return true;
    default:
        return fail(parser, "expected a term");
    }
    if (!read_text(parser, advance(parser), &node->text))
        return false;
    if (node->kind == SYNTAX_WORD && node->field.ptr)
        read_comparison(node);
    return true;
}

static bool parse_slop(SyntaxParser *parser, Syntax *node)
{
    if (parser->token.kind != LEX_TILDE)
        return true;
    Str number = str_skip(parser->token.text, 1);
    if (node->kind == SYNTAX_WORD) {
        node->kind = SYNTAX_FUZZY;
        if (number.len && !fuzziness_read(number, &node->fuzziness, parser->err))
            return fail(parser, "expected 0, 1 or 2 edits");
        return accept(parser, LEX_TILDE);
    }
    if (node->kind != SYNTAX_PHRASE)
        return fail(parser, "only a word or a phrase may have [~]");
    float slop = 0;
    if (number.len && (!number_parse_float(number, &slop) || !(slop >= 0)))
        return fail(parser, "expected a slop");
    if (number.len)
        node->slop = slop < (float)INT32_MAX ? (int)slop : INT32_MAX;
    advance(parser);
    return true;
}

static bool parse_boost(SyntaxParser *parser, Syntax *node)
{
    if (parser->token.kind != LEX_BOOST)
        return true;
    if (!number_parse_float(str_skip(parser->token.text, 1), &node->boost) ||
        !isfinite(node->boost))
        return fail(parser, "expected a boost");
    advance(parser);
    return true;
}

static bool parse_clause(SyntaxParser *parser, Syntax *node)
{
    node->joiner = accept(parser, LEX_AND)  ? JOIN_AND
                   : accept(parser, LEX_OR) ? JOIN_OR
                                            : JOIN_NONE;
    if (accept(parser, LEX_PLUS))
        node->modifier = MODIFIER_REQUIRED;
    else if (accept(parser, LEX_MINUS) || accept(parser, LEX_NOT))
        node->modifier = MODIFIER_PROHIBITED;
    Str ahead = parser->rest;
    if ((parser->token.kind == LEX_WORD || parser->token.kind == LEX_STAR) &&
        lex_next(&ahead).kind == LEX_COLON) {
        if (!read_text(parser, advance(parser), &node->field))
            return false;
        advance(parser);
    }
    return parse_operand(parser, node) && parse_slop(parser, node) && parse_boost(parser, node) &&
           parse_slop(parser, node);
}

/* Whether the token after the present one is a word that nothing after it lays claim to. */
static bool free_word_follows(const SyntaxParser *parser)
{
    Str ahead = parser->rest;
    if (lex_next(&ahead).kind != LEX_WORD)
        return false;
    LexemeKind after = lex_next(&ahead).kind;
    return after != LEX_COLON && after != LEX_STAR && after != LEX_TILDE && after != LEX_BOOST &&
           after != LEX_AND && after != LEX_OR;
}

static bool parse_words(SyntaxParser *parser, Syntax *node)
{
    VEC(char) joined = {0};
    for (bool more = true; more;) {
        more = free_word_follows(parser);
        Str word;
        if (!read_text(parser, advance(parser), &word))
            return false;
        vec_reserve(parser->arena, &joined, joined.len + word.len + 1);
        memcpy(joined.items + joined.len, word.ptr, word.len);
        joined.len += word.len;
        joined.items[joined.len++] = ' ';
    }
    node->kind = SYNTAX_WORDS;
    node->text = (Str){joined.items, joined.len - 1};
    return true;
}

static Syntax *syntax_create(Arena *arena, Str field)
{
    Syntax *node = arena_new(arena, Syntax);
    node->field = field;
    node->boost = 1;
    node->slop = -1;
    return node;
}

static bool parse_group(SyntaxParser *parser, Syntax *group)
{
    if (parser->token.kind == LEX_AND || parser->token.kind == LEX_OR)
        return fail(parser, "expected a term");
    do {
        Syntax *node = syntax_create(parser->arena, group->field);
        bool words = parser->token.kind == LEX_WORD && free_word_follows(parser);
        if (!(words ? parse_words : parse_clause)(parser, node))
            return false;
        if (node->kind != SYNTAX_GROUP && ++*parser->leaf_count > QUERY_MAX_CLAUSES)
            return clause_limit_error(parser->err);
        vec_push(parser->arena, &group->clauses, node);
    } while (parser->token.kind != LEX_END && parser->token.kind != LEX_CLOSE);
    return true;
}

const Syntax *syntax_parse(Arena *arena, Str text, size_t *leaf_count, Error *err)
{
    SyntaxParser parser = {arena, text, {0}, text, 0, leaf_count, err};
    Syntax *root = syntax_create(arena, STR_NONE);
    advance(&parser);
    bool parsed = parser.token.kind == LEX_END ||
                  (parse_group(&parser, root) &&
                   (parser.token.kind == LEX_END || fail(&parser, "expected the end")));
    return parsed ? root : NULL;
}
