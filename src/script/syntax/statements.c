/* Statements, functions and the whole script. */
#include "script/run/arithmetic.h"
#include "script/syntax/parser.h"

enum { FUNCTIONS_MAX = 256 };

static Node *parse_statement(Parser *parser);

static Node *evaluation(Parser *parser, const Token *where, Node *expression)
{
    return parser_node(parser, where, (Node){.kind = NODE_EVALUATE, .a = expression});
}

/* Up to a closing brace or the end, in a scope of their own. */
static Node *parse_statements(Parser *parser)
{
    const Token *where = parser->at;
    size_t scope = parser->locals.len;
    Node block = {.kind = NODE_BLOCK};
    while (!parser->failed && parser->at->kind != TOKEN_END && !token_is(parser->at, "}")) {
        if (parser_accept(parser, ";"))
            continue;
        Node *statement = parse_statement(parser);
        vec_push(parser->arena, &block.items, statement);
    }
    parser->locals.len = scope;
    return block.items.len == 1 && !parser->failed ? block.items.items[0]
                                                   : parser_node(parser, where, block);
}

static Node *parse_block(Parser *parser)
{
    Node *block = parser_expect(parser, "{") ? parse_statements(parser) : NULL;
    return parser_expect(parser, "}") ? block : NULL;
}

static Node *parse_body(Parser *parser)
{
    const Token *where = parser->at;
    if (parser_accept(parser, ";"))
        return parser_node(parser, where, (Node){.kind = NODE_BLOCK});
    size_t scope = parser->locals.len;
    Node *body = parse_statement(parser);
    parser->locals.len = scope;
    return body;
}

static Node *parse_test(Parser *parser)
{
    return parser_convert(parser, parse_expression(parser), class_of_primitive(SCRIPT_BOOLEAN),
                          false);
}

static Node *parse_bracketed_test(Parser *parser)
{
    Node *test = parser_expect(parser, "(") ? parse_test(parser) : NULL;
    return parser_expect(parser, ")") ? test : NULL;
}

/* The class of a declaration that starts here, which is then taken. */
static const ScriptClass *accept_declared(Parser *parser)
{
    const Token *name = parser->at;
    const ScriptClass *declared = scan_class(&name, true);
    if (!declared || name->kind != TOKEN_WORD)
        return NULL;
    parser->at = name;
    return declared;
}

static Node *parse_declarations(Parser *parser, const ScriptClass *declared)
{
    const Token *where = parser->at;
    Node block = {.kind = NODE_BLOCK};
    do {
        const Token *name = parser->at;
        Node assign = {.kind = NODE_ASSIGN};
        uint32_t slot;
        if (!parser_declare(parser, declared, &slot))
            return NULL;
        /* Its own initial value cannot name it. */
        parser->locals.items[slot].name = STR_NONE;
        assign.b = parser_accept(parser, "=")
                       ? parser_convert(parser, parse_expression(parser), declared, false)
                       : parser_constant(parser, name, class_default(declared));
        parser->locals.items[slot].name = name->text;
        assign.a = parser_local(parser, name, slot);
        Node *statement = evaluation(parser, name, parser_node(parser, name, assign));
        vec_push(parser->arena, &block.items, statement);
    } while (parser_accept(parser, ","));
    block.flag = true;
    return parser_node(parser, where, block);
}

static Node *parse_simple(Parser *parser)
{
    const Token *where = parser->at;
    const ScriptClass *declared = accept_declared(parser);
    if (!declared && where->kind == TOKEN_WORD && where[1].kind == TOKEN_WORD &&
        !token_is(where, "new") && !token_is(where + 1, "instanceof"))
        return parser_fail(parser, where, "type [%.*s] is unknown or not supported",
                           STR_ARG(where->text));
    return declared ? parse_declarations(parser, declared)
                    : evaluation(parser, where, parse_expression(parser));
}

/* `escapes` says whether it can leave its loop. */
static Node *parse_loop_body(Parser *parser, bool *escapes)
{
    bool outer = parser->escapes;
    parser->escapes = false;
    parser->loops++;
    Node *body = parse_body(parser);
    parser->loops--;
    *escapes = parser->escapes;
    parser->escapes |= outer;
    return body;
}

static Node *finish_loop(Parser *parser, const Token *where, Node loop, bool escapes)
{
    if (!escapes && (!loop.a || (loop.a->kind == NODE_CONSTANT && loop.a->value.integer)))
        return parser_fail(parser, where, "no paths escape from %.*s loop", STR_ARG(where->text));
    return parser_node(parser, where, loop);
}

static Node *parse_while(Parser *parser, const Token *where)
{
    bool escapes;
    Node loop = {.kind = NODE_LOOP, .a = parse_bracketed_test(parser)};
    loop.b = parse_loop_body(parser, &escapes);
    return finish_loop(parser, where, loop, escapes);
}

static Node *parse_do(Parser *parser, const Token *where)
{
    bool escapes;
    Node loop = {.kind = NODE_LOOP, .flag = true, .b = parse_loop_body(parser, &escapes)};
    loop.a = parser_expect(parser, "while") ? parse_bracketed_test(parser) : NULL;
    return finish_loop(parser, where, loop, escapes);
}

static Node *parse_each(Parser *parser, const Token *where, const ScriptClass *declared)
{
    const Token *name = parser->at;
    parser->at += 2;
    Node each = {.kind = NODE_EACH, .target = declared, .a = parse_expression(parser)};
    if (!parser_expect(parser, ")"))
        return NULL;
    const Token *body = parser->at;
    parser->at = name;
    if (!parser_declare(parser, declared, &each.slot))
        return NULL;
    parser->at = body;
    bool escapes;
    each.b = parse_loop_body(parser, &escapes);
    return parser_node(parser, where, each);
}

static Node *parse_for(Parser *parser, const Token *where)
{
    if (!parser_expect(parser, "("))
        return NULL;
    const Token *start = parser->at;
    const ScriptClass *declared = accept_declared(parser);
    if (parser->at->kind == TOKEN_WORD &&
        (token_is(parser->at + 1, ":") || token_is(parser->at + 1, "in")))
        return parse_each(parser, where, declared);
    parser->at = start;
    Node block = {.kind = NODE_BLOCK}, loop = {.kind = NODE_LOOP};
    if (!token_is(parser->at, ";")) {
        Node *first = parse_simple(parser);
        vec_push(parser->arena, &block.items, first);
    }
    if (parser_expect(parser, ";") && !token_is(parser->at, ";"))
        loop.a = parse_test(parser);
    if (parser_expect(parser, ";") && !token_is(parser->at, ")"))
        loop.c = parse_expression(parser);
    if (!parser_expect(parser, ")"))
        return NULL;
    bool escapes;
    loop.b = parse_loop_body(parser, &escapes);
    Node *finished = finish_loop(parser, where, loop, escapes);
    vec_push(parser->arena, &block.items, finished);
    return parser_node(parser, where, block);
}

static Node *parse_if(Parser *parser, const Token *where)
{
    Node node = {.kind = NODE_IF, .a = parse_bracketed_test(parser)};
    node.b = parse_body(parser);
    node.c = parser_accept(parser, "else") ? parse_body(parser) : NULL;
    return parser_node(parser, where, node);
}

static Node *parse_try(Parser *parser, const Token *where)
{
    Node node = {.kind = NODE_TRY, .a = parse_block(parser)};
    while (parser_accept(parser, "catch") && parser_expect(parser, "(")) {
        Node trap = {.kind = NODE_CATCH, .target = scan_class(&parser->at, false)};
        if (!trap.target || !trap.target->parent)
            return parser_fail(parser, parser->at, "[catch] needs a supported exception type");
        if (!parser_declare(parser, trap.target, &trap.slot) || !parser_expect(parser, ")"))
            return NULL;
        trap.a = parse_block(parser);
        parser->locals.len = trap.slot;
        Node *finished = parser_node(parser, where, trap);
        vec_push(parser->arena, &node.items, finished);
    }
    return node.items.len ? parser_node(parser, where, node) : parser_unexpected(parser);
}

static bool at_statement_end(const Parser *parser)
{
    return parser->at->kind == TOKEN_END || token_is(parser->at, ";") || token_is(parser->at, "}");
}

static Node *parse_jump(Parser *parser, const Token *where, NodeKind kind)
{
    Node node = {.kind = kind};
    if (kind == NODE_RETURN && at_statement_end(parser))
        node.a = parser_constant(parser, where, script_null());
    else if (kind == NODE_RETURN || kind == NODE_THROW)
        node.a = parse_expression(parser);
    else if (parser->loops == 0)
        return parser_fail(parser, where, "[%.*s] is outside of a loop", STR_ARG(where->text));
    parser->escapes |= kind != NODE_CONTINUE;
    return parser_node(parser, where, node);
}

/* A statement that a semicolon ends. */
static Node *parse_terminated(Parser *parser)
{
    static const char *const jumps[] = {"throw", "return", "break", "continue"};
    const Token *where = parser->at;
    for (size_t i = 0; i < COUNT_OF(jumps); i++)
        if (parser_accept(parser, jumps[i]))
            return parse_jump(parser, where, (NodeKind)(NODE_THROW + i));
    return parser_accept(parser, "do") ? parse_do(parser, where) : parse_simple(parser);
}

static Node *read_statement(Parser *parser)
{
    const Token *where = parser->at;
    if (token_is(where, "{"))
        return parse_block(parser);
    if (parser_accept(parser, "if"))
        return parse_if(parser, where);
    if (parser_accept(parser, "while"))
        return parse_while(parser, where);
    if (parser_accept(parser, "try"))
        return parse_try(parser, where);
    if (parser_accept(parser, "for")) {
        size_t scope = parser->locals.len;
        Node *loop = parse_for(parser, where);
        parser->locals.len = scope;
        return loop;
    }
    Node *statement = parse_terminated(parser);
    if (!at_statement_end(parser))
        parser_expect(parser, ";");
    parser_accept(parser, ";");
    return statement;
}

static Node *parse_statement(Parser *parser)
{
    return parser_enter(parser) ? parser_leave(parser, read_statement(parser)) : NULL;
}

/* An expression that ends a body is its result. */
static Node *return_last(Node *node)
{
    if (!node)
        return NULL;
    if (node->kind == NODE_EVALUATE) {
        node->kind = NODE_RETURN;
    } else if (node->kind == NODE_BLOCK && node->items.len && !node->flag) {
        return_last(node->items.items[node->items.len - 1]);
    } else if (node->kind == NODE_IF) {
        return_last(node->b);
        return_last(node->c);
    } else if (node->kind == NODE_TRY) {
        return_last(node->a);
        VEC_FOR_EACH(trap, &node->items)
            return_last((*trap)->a);
    }
    return node;
}

/* One name, or any number of them in brackets, each perhaps with a type. */
static bool parse_parameters(Parser *parser, Function *function)
{
    bool bracketed = parser_accept(parser, "(");
    function->arity = 0;
    if (bracketed && parser_accept(parser, ")"))
        return true;
    do {
        if (function->arity == ARGUMENTS_MAX) {
            parser_fail(parser, parser->at, "a function may have at most [%d] parameters",
                        ARGUMENTS_MAX);
            return false;
        }
        uint32_t slot;
        function->parameters[function->arity] = accept_declared(parser);
        parser_declare(parser, function->parameters[function->arity++], &slot);
    } while (bracketed && parser_accept(parser, ","));
    return bracketed ? parser_expect(parser, ")") : !parser->failed;
}

bool at_lambda(const Parser *parser)
{
    const Token *at = parser->at;
    if (token_is(at, "(")) {
        do
            at++;
        while (at->kind == TOKEN_WORD || token_is(at, ",") || token_is(at, ".") ||
               token_is(at, "[") || token_is(at, "]"));
        return token_is(at, ")") && token_is(at + 1, "->");
    }
    return at->kind == TOKEN_WORD && token_is(at + 1, "->");
}

Node *parse_lambda(Parser *parser)
{
    const Token *where = parser->at;
    Function *outer = parser->function, *lambda = arena_new(parser->arena, Function);
    unsigned loops = parser->loops;
    lambda->captured = lambda->slot_count = (uint32_t)parser->locals.len;
    parser->function = lambda;
    parser->loops = 0;
    if (parse_parameters(parser, lambda) && parser_expect(parser, "->"))
        lambda->body = return_last(token_is(parser->at, "{")
                                       ? parse_block(parser)
                                       : evaluation(parser, where, parse_expression(parser)));
    parser->locals.len = lambda->captured;
    parser->function = outer;
    parser->loops = loops;
    return parser_node(parser, where, (Node){.kind = NODE_LAMBDA, .function = lambda});
}

/* NULL if no function starts here. */
static Function *parse_function_head(Parser *parser)
{
    const Token *start = parser->at;
    const ScriptClass *result = accept_declared(parser);
    if (!result || !token_is(parser->at + 1, "(")) {
        parser->at = start;
        return NULL;
    }
    Function *function = parser->function = arena_new(parser->arena, Function);
    *function = (Function){.name = parser->at++->text, .result = result};
    parser->locals.len = 0;
    return parse_parameters(parser, function) ? function : NULL;
}

/* Functions may call later ones, so their heads are read first. */
static void declare_functions(Parser *parser)
{
    const Token *start = parser->at;
    for (Function *function; (function = parse_function_head(parser));) {
        if (parser_function(parser, function->name, function->arity))
            parser_fail(parser, parser->at, "found duplicate function [%.*s/%u].",
                        STR_ARG(function->name), function->arity);
        if (parser->functions.len == FUNCTIONS_MAX)
            parser_fail(parser, parser->at, "a script may have at most [%d] functions",
                        FUNCTIONS_MAX);
        vec_push(parser->scratch, &parser->functions, function);
        if (!parser_expect(parser, "{"))
            return;
        for (int open = 1; open > 0 && parser->at->kind != TOKEN_END; parser->at++)
            open += token_is(parser->at, "{") - token_is(parser->at, "}");
    }
    parser->at = start;
}

static void parse_script(Parser *parser)
{
    declare_functions(parser);
    VEC_FOR_EACH(declared, &parser->functions) {
        Function *function = parser->failed ? NULL : parse_function_head(parser);
        if (!function)
            return;
        function->body = parse_block(parser);
        if (strcmp(function->result->name, "void") != 0)
            return_last(function->body);
        **declared = *function;
    }
    Script *script = parser->script;
    parser->function = &script->main;
    parser->locals.len = 0;
    parser->in_main = true;
    if (parser->at->kind == TOKEN_END)
        parser_unexpected(parser);
    script->main.body = return_last(parse_statements(parser));
    if (parser->at->kind != TOKEN_END)
        parser_unexpected(parser);
    if (parser->unresolved)
        parser_fail(parser, parser->unresolved, "cannot resolve symbol [%.*s]",
                    STR_ARG(parser->unresolved->text));
    if (script->context == SCRIPT_FOR_FILTER || script->context == SCRIPT_FOR_SCORE)
        script->main.result = class_of_primitive(
            script->context == SCRIPT_FOR_FILTER ? SCRIPT_BOOLEAN : SCRIPT_DOUBLE);
}

Script *script_parse(Str source, ScriptContext context, Error *err)
{
    if (source.len > SOURCE_MAX_BYTES) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "exceeded max allowed script size in bytes [%d] with size [%zu]",
                  SOURCE_MAX_BYTES, source.len);
        return NULL;
    }
    Arena *arena = arena_create(NULL), *scratch = arena_create(NULL);
    Script *script = arena_new(arena, Script);
    *script = (Script){.references = 1,
                       .arena = arena,
                       .source = arena_copy_str(arena, source),
                       .context = context};
    Parser parser = {.script = script, .arena = arena, .scratch = scratch, .err = err};
    parser.at = script_tokenize(script, scratch, err);
    if (parser.at)
        parse_script(&parser);
    arena_free(scratch);
    if (parser.at && !parser.failed)
        return script;
    arena_free(arena);
    return NULL;
}
