#include "script/syntax/parser.h"
#include "script/run/arithmetic.h"
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

bool script_blame(const Script *script, uint32_t offset, const char *phase, Error *err)
{
    Str source = script->source;
    size_t start = offset - MIN(offset, (uint32_t)ERROR_EXCERPT_REACH);
    size_t end = MIN(source.len, (size_t)offset + ERROR_EXCERPT_REACH);
    while (start < offset && utf8_continues(source.ptr[start]))
        start++;
    while (end > offset && end < source.len && utf8_continues(source.ptr[end]))
        end--;
    Error cause = *err;
    error_set(err, ERR_SCRIPT, "%s error", phase);
    err->cause_kind = cause.kind;
    memcpy(err->cause_reason, cause.reason, strlen(cause.reason) + 1);
    err->excerpt = (ErrorExcerpt){.offset = offset, .start = (uint32_t)start, .end = (uint32_t)end};
    memcpy(err->excerpt.text, source.ptr + start, end - start);
    return false;
}

static Node *fail_at(Parser *parser, uint32_t offset, const char *reason)
{
    if (!parser->failed) {
        error_set(parser->err, ERR_ILLEGAL_ARGUMENT, "%s", reason);
        script_blame(parser->script, offset, "compile", parser->err);
    }
    parser->failed = true;
    return NULL;
}

Node *parser_fail(Parser *parser, const Token *where, const char *format, ...)
{
    char reason[ERROR_TEXT_MAX + 1];
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    return fail_at(parser, where->offset, reason);
}

Node *parser_unexpected(Parser *parser)
{
    if (parser->at->kind == TOKEN_END)
        return parser_fail(parser, parser->at, "unexpected end of script.");
    return parser_fail(parser, parser->at, "unexpected token ['%.*s'].", STR_ARG(parser->at->text));
}

bool parser_accept(Parser *parser, const char *text)
{
    bool found = !parser->failed && token_is(parser->at, text);
    parser->at += found;
    return found;
}

bool parser_expect(Parser *parser, const char *text)
{
    if (parser_accept(parser, text))
        return true;
    parser_fail(parser, parser->at, "unexpected token ['%.*s'] was expecting ['%s'].",
                STR_ARG(parser->at->kind == TOKEN_END ? STR("<EOF>") : parser->at->text), text);
    return false;
}

static Node *fail_too_deep(Parser *parser)
{
    return parser_fail(parser, parser->at, "a script may nest at most [%d] levels deep",
                       TREE_MAX_DEPTH);
}

bool parser_enter(Parser *parser)
{
    if (++parser->depth > TREE_MAX_DEPTH)
        fail_too_deep(parser);
    return !parser->failed;
}

Node *parser_leave(Parser *parser, Node *node)
{
    parser->depth--;
    return parser->failed ? NULL : node;
}

static void count_child(Node *node, const Node *child)
{
    if (!child)
        return;
    node->weight += child->weight;
    node->depth = (uint16_t)MAX(node->depth, child->depth + 1);
}

Node *parser_node(Parser *parser, const Token *where, Node node)
{
    if (parser->failed)
        return NULL;
    node.offset = where->offset;
    node.weight = 1;
    count_child(&node, node.a);
    count_child(&node, node.b);
    count_child(&node, node.c);
    VEC_FOR_EACH(item, &node.items)
        count_child(&node, *item);
    if (node.depth > TREE_MAX_DEPTH)
        return fail_too_deep(parser);
    return arena_copy(parser->arena, &node, sizeof node);
}

Node *parser_constant(Parser *parser, const Token *where, ScriptValue value)
{
    ScriptType type = value.type <= SCRIPT_STRING ? value.type : SCRIPT_NULL;
    return parser_node(parser, where, (Node){.kind = NODE_CONSTANT, .type = type, .value = value});
}

Node *parser_convert(Parser *parser, Node *node, const ScriptClass *target, bool cast)
{
    if (parser->failed)
        return NULL;
    if (!target || (node->type && node->type == target->plain))
        return node;
    bool anything = target->holds == (ON_ANY | ON(NULL));
    if (anything && !node->type)
        return node;
    Token where = {.offset = node->offset};
    ScriptType from = node->type, to = target->plain;
    if (node->kind == NODE_CONSTANT && script_is_number(node->value) && to >= SCRIPT_BYTE) {
        ScriptValue converted = number_cast(node->value, to);
        bool fits = from == SCRIPT_INT && to < from && converted.integer == node->value.integer;
        if (cast || fits || type_widens(from, to))
            return parser_constant(parser, &where, converted);
    }
    if (from && !cast && !(target->holds & TYPE_BIT(from)) && !type_widens(from, to))
        return parser_fail(parser, &where, "Cannot cast from [%s] to [%s].", type_name(from),
                           target->name);
    return parser_node(parser, &where,
                       (Node){.kind = NODE_CONVERT,
                              .a = node,
                              .target = target,
                              .flag = cast,
                              .type = class_is_primitive(target) ? to : SCRIPT_NULL});
}

const ScriptClass *scan_class(const Token **at, bool brackets)
{
    const Token *token = *at;
    if (token->kind != TOKEN_WORD)
        return NULL;
    if (token_is(token, "java")) /* Packages are written in lower case. */
        while (token->kind == TOKEN_WORD && islower((unsigned char)token->text.ptr[0]) &&
               token_is(token + 1, "."))
            token += 2;
    const ScriptClass *found = token->kind == TOKEN_WORD ? class_find(token->text) : NULL;
    if (!found)
        return NULL;
    if (token_is(token, "Map") && token_is(token + 1, ".") && token_is(token + 2, "Entry")) {
        found = class_find(STR("Map.Entry"));
        token += 2;
    }
    for (token++; brackets && token_is(token, "[") && token_is(token + 1, "]"); token += 2)
        found = &array_class;
    *at = token;
    return found;
}

bool parser_declare(Parser *parser, const ScriptClass *declared, uint32_t *slot)
{
    const Token *name = parser->at;
    if (name->kind != TOKEN_WORD || class_find(name->text))
        parser_unexpected(parser);
    VEC_FOR_EACH(local, &parser->locals)
        if (str_equals(local->name, name->text))
            parser_fail(parser, name, "variable [%.*s] is already defined", STR_ARG(name->text));
    if (parser->locals.len >= SLOTS_MAX)
        parser_fail(parser, name, "at most [%d] variables may be in scope at once", SLOTS_MAX);
    if (parser->failed)
        return false;
    parser->at++;
    *slot = (uint32_t)parser->locals.len;
    vec_push(parser->scratch, &parser->locals, (Local){name->text, declared});
    parser->function->slot_count = MAX(parser->function->slot_count, *slot + 1);
    return true;
}

Node *parser_local(Parser *parser, const Token *where, uint32_t slot)
{
    const ScriptClass *declared = parser->locals.items[slot].declared;
    ScriptType type = declared && class_is_primitive(declared) ? declared->plain : SCRIPT_NULL;
    return parser_node(parser, where,
                       (Node){.kind = NODE_LOCAL, .slot = slot, .target = declared, .type = type});
}

Function *parser_function(const Parser *parser, Str name, size_t arity)
{
    VEC_FOR_EACH(function, &parser->functions)
        if ((*function)->arity == arity && str_equals((*function)->name, name))
            return *function;
    return NULL;
}
