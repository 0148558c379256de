/* What the parsers of statements, operators and operands share. Names are resolved as they are
 * read. Each function gives NULL or false once it has reported a fault. */
#pragma once
#include "script/syntax/lexer.h"

typedef struct Local {
    Str name;
    const ScriptClass *declared;
} Local;

typedef struct Parser {
    Script *script;
    Arena *arena, *scratch;
    Error *err;
    bool failed;
    const Token *unresolved; /* The first unknown name. Faults of syntax are reported before it. */
    const Token *at;
    unsigned depth;
    VEC(Function *) functions;
    VEC(Local) locals; /* Those in scope, by slot. */
    Function *function;
    bool in_main;
    unsigned loops;
    bool escapes; /* The innermost loop has a way out. */
} Parser;

static inline bool token_is(const Token *token, const char *text)
{
    return token->kind != TOKEN_LITERAL && str_is(token->text, text);
}

bool parser_accept(Parser *parser, const char *text);
bool parser_expect(Parser *parser, const char *text);
Node *parser_fail(Parser *parser, const Token *where, const char *format, ...) PRINTF_LIKE(3, 4);
Node *parser_unexpected(Parser *parser);
/* Around each recursion. */
bool parser_enter(Parser *parser);
Node *parser_leave(Parser *parser, Node *node);

/* A copy of `node` with its depth and weight. NULL after any fault, so children need no check. */
Node *parser_node(Parser *parser, const Token *where, Node node);
Node *parser_constant(Parser *parser, const Token *where, ScriptValue value);
/* `node` as a value of `target`, which may be NULL for any. */
Node *parser_convert(Parser *parser, Node *node, const ScriptClass *target, bool cast);

/* The class whose name opens `*at`, which then moves past it. With `brackets`, an array's too. */
const ScriptClass *scan_class(const Token **at, bool brackets);
/* Takes a name, and gives it the next slot. */
bool parser_declare(Parser *parser, const ScriptClass *declared, uint32_t *slot);
Node *parser_local(Parser *parser, const Token *where, uint32_t slot);
/* NULL if there is none. */
Function *parser_function(const Parser *parser, Str name, size_t arity);

Node *parse_expression(Parser *parser);
Node *parse_operand(Parser *parser);
bool at_lambda(const Parser *parser);
Node *parse_lambda(Parser *parser);
