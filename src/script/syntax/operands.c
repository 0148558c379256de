/* Literals, names, calls, `new`, and the members and indices that follow them. */
#include "script/library/library.h"
#include "script/syntax/parser.h"
#include <ctype.h>

static const struct {
    const char *name;
    unsigned contexts;
} variables[SCRIPT_VARIABLE_COUNT] = {
    {"params", ~0U},
    {"doc", CONTEXTS_WITH_DOC},
    {"_score", IN(SCORE) | IN(SORT) | IN(AGGREGATION) | IN(STATE_MAP)},
    {"_value", IN(AGGREGATION)},
    {"ctx", CONTEXTS_WITH_CTX},
    {"values", IN(WINDOW)},
    {"state", IN(STATE) | IN(STATE_MAP)},
    {"states", IN(STATES)},
};

static bool parse_items(Parser *parser, const char *closing, NodeList *items)
{
    if (parser_accept(parser, closing))
        return true;
    do {
        Node *item = parse_expression(parser);
        vec_push(parser->arena, items, item);
    } while (parser_accept(parser, ","));
    return parser_expect(parser, closing);
}

static bool parse_arguments(Parser *parser, NodeList *items)
{
    if (parser_expect(parser, "(") && parse_items(parser, ")", items) && items->len > ARGUMENTS_MAX)
        parser_fail(parser, parser->at, "a call may have at most [%d] arguments", ARGUMENTS_MAX);
    return !parser->failed;
}

static Node *static_call(Parser *parser, const Token *where, const Method *method,
                         const ScriptClass *owner, NodeList items)
{
    ScriptType type = method->result <= SCRIPT_STRING ? method->result : SCRIPT_NULL;
    return parser_node(
        parser, where,
        (Node){
            .kind = NODE_STATIC, .method = method, .target = owner, .items = items, .type = type});
}

static Node *method_call(Parser *parser, const Token *name, Node *receiver, NodeList items)
{
    const MethodSet *methods = library_methods(name->text, items.len);
    if (!methods && parser->unresolved)
        return receiver;
    if (!methods)
        return parser_fail(parser, name, "method [%.*s/%zu] is unknown or not supported",
                           STR_ARG(name->text), items.len);
    return parser_node(parser, name,
                       (Node){.kind = NODE_METHOD,
                              .a = receiver,
                              .items = items,
                              .methods = methods,
                              .value = script_string(name->text)});
}

static Node *user_call(Parser *parser, const Token *name, const Function *function, NodeList items)
{
    ScriptType type = class_is_primitive(function->result) ? function->result->plain : SCRIPT_NULL;
    return parser_node(
        parser, name,
        (Node){.kind = NODE_CALL, .function = function, .items = items, .type = type});
}

/* The body of `owner::name` or `receiver::name`, or else `this::name`. NULL if there is none. */
static Node *reference_body(Parser *parser, const ScriptClass *owner, Node *receiver,
                            const Token *name, NodeList items)
{
    if (receiver)
        return library_methods(name->text, items.len) ? method_call(parser, name, receiver, items)
                                                      : NULL;
    if (!owner) {
        const Function *function = parser_function(parser, name->text, items.len);
        return function ? user_call(parser, name, function, items) : NULL;
    }
    const Method *method = library_static(owner, name->text, (int)items.len);
    if (method)
        return static_call(parser, name, method, owner, items);
    if (items.len == 0)
        return NULL;
    return reference_body(parser, NULL, items.items[0], name,
                          (NodeList){.items = items.items + 1, .len = items.len - 1});
}

static Node *parse_reference(Parser *parser, const ScriptClass *owner, Node *receiver)
{
    const Token *name = parser->at;
    if (name->kind != TOKEN_WORD)
        return parser_unexpected(parser);
    parser->at++;
    Function *reference = arena_new(parser->arena, Function);
    uint32_t captured = reference->captured = receiver ? receiver->slot + 1 : 0;
    Node **arguments = arena_array(parser->arena, Node *, COUNT_OF(reference->overloads));
    bool found = false;
    for (uint32_t arity = 0; arity < COUNT_OF(reference->overloads); arity++) {
        Node *body = reference_body(parser, owner, receiver, name,
                                    (NodeList){.items = arguments, .len = arity});
        arguments[arity] =
            parser_node(parser, name, (Node){.kind = NODE_LOCAL, .slot = captured + arity});
        if (!body)
            continue;
        Function overload = {.captured = captured, .arity = arity, .slot_count = captured + arity};
        overload.body = parser_node(parser, name, (Node){.kind = NODE_RETURN, .a = body});
        reference->overloads[arity] = arena_copy(parser->arena, &overload, sizeof overload);
        found = true;
    }
    if (!found)
        return parser_fail(parser, name, "function reference [%.*s] is unknown or not supported",
                           STR_ARG(name->text));
    return parser_node(parser, name, (Node){.kind = NODE_LAMBDA, .function = reference});
}

/* `name` is a member of `owner`, or `new`. */
static Node *parse_static(Parser *parser, const ScriptClass *owner, const Token *name)
{
    NodeList items = {0};
    bool called = token_is(parser->at, "(");
    if (called && !parse_arguments(parser, &items))
        return NULL;
    const Method *method =
        library_static(owner, name->text, called ? (int)items.len : NO_ARGUMENTS);
    if (!method)
        return parser_fail(parser, name,
                           "[%s.%.*s] is unknown or not supported with [%zu] arguments",
                           owner->name, STR_ARG(name->text), items.len);
    return static_call(parser, name, method, owner, items);
}

static Node *parse_new(Parser *parser, const Token *where)
{
    Node node = {.kind = NODE_ARRAY, .target = scan_class(&parser->at, false)};
    if (!node.target)
        return parser_fail(parser, parser->at, "type [%.*s] is unknown or not supported",
                           STR_ARG(parser->at->text));
    if (!token_is(parser->at, "["))
        return parse_static(parser, node.target, where);
    for (; parser_accept(parser, "["); node.slot++) {
        if (node.items.len == node.slot && !token_is(parser->at, "]")) {
            Node *size = parse_expression(parser);
            vec_push(parser->arena, &node.items, size);
        }
        parser_expect(parser, "]");
    }
    if (node.slot > ARGUMENTS_MAX)
        return parser_fail(parser, where, "an array may have at most [%d] dimensions",
                           ARGUMENTS_MAX);
    node.flag = node.items.len == 0;
    if (node.flag && parser_expect(parser, "{") && parse_items(parser, "}", &node.items))
        VEC_FOR_EACH(item, &node.items)
            *item =
                parser_convert(parser, *item, node.slot > 1 ? &array_class : node.target, false);
    return parser_node(parser, where, node);
}

static Node *parse_brackets(Parser *parser, const Token *where)
{
    Node node = {.kind = parser_accept(parser, ":") ? NODE_MAP : NODE_LIST};
    bool more = node.kind == NODE_LIST && !token_is(parser->at, "]");
    for (; more; more = parser_accept(parser, ",")) {
        Node *item = parse_expression(parser);
        if (node.items.len == 0 && token_is(parser->at, ":"))
            node.kind = NODE_MAP;
        vec_push(parser->arena, &node.items, item);
        if (node.kind == NODE_MAP && parser_expect(parser, ":")) {
            item = parse_expression(parser);
            vec_push(parser->arena, &node.items, item);
        }
    }
    parser_expect(parser, "]");
    return parser_node(parser, where, node);
}

static Node *parse_call(Parser *parser, const Token *name)
{
    NodeList items = {0};
    if (!parse_arguments(parser, &items))
        return NULL;
    const Function *function = parser_function(parser, name->text, items.len);
    if (function)
        return user_call(parser, name, function, items);
    const Method *method = library_function(name->text, items.len, parser->script->context);
    if (!method)
        return parser_fail(parser, name, "Unknown call [%.*s] with [%zu] arguments.",
                           STR_ARG(name->text), items.len);
    return static_call(parser, name, method, NULL, items);
}

static Node *parse_name(Parser *parser, const Token *name)
{
    if (token_is(parser->at, "("))
        return parse_call(parser, name);
    for (uint32_t slot = 0; slot < parser->locals.len; slot++) {
        if (!str_equals(parser->locals.items[slot].name, name->text))
            continue;
        Node *local = parser_local(parser, name, slot);
        return parser_accept(parser, "::") ? parse_reference(parser, NULL, local) : local;
    }
    for (uint32_t i = 0; parser->in_main && i < SCRIPT_VARIABLE_COUNT; i++) {
        if (!token_is(name, variables[i].name) ||
            !(variables[i].contexts >> parser->script->context & 1))
            continue;
        parser->script->variables_used |= 1U << i;
        ScriptType type = i == SCRIPT_VARIABLE_SCORE ? SCRIPT_DOUBLE : SCRIPT_NULL;
        return parser_node(parser, name, (Node){.kind = NODE_VARIABLE, .slot = i, .type = type});
    }
    if (!parser->unresolved)
        parser->unresolved = name;
    return parser_node(parser, name, (Node){.kind = NODE_LOCAL});
}

static Node *parse_primary(Parser *parser)
{
    const Token *token = parser->at;
    if (token->needs_minus)
        return parser_fail(parser, token, "Invalid constant [%.*s].", STR_ARG(token->text));
    if (token->kind == TOKEN_LITERAL)
        return parser_constant(parser, token, parser->at++->value);
    if (parser_accept(parser, "(")) {
        Node *inner = parse_expression(parser);
        return parser_expect(parser, ")") ? inner : NULL;
    }
    if (parser_accept(parser, "["))
        return parse_brackets(parser, token);
    if (parser_accept(parser, "true") || parser_accept(parser, "false"))
        return parser_constant(parser, token, script_boolean(token_is(token, "true")));
    if (parser_accept(parser, "null"))
        return parser_constant(parser, token, script_null());
    if (parser_accept(parser, "new"))
        return parse_new(parser, token);
    if (parser_accept(parser, "this"))
        return parser_expect(parser, "::") ? parse_reference(parser, NULL, NULL) : NULL;
    const ScriptClass *owner = scan_class(&parser->at, false);
    if (owner && parser_accept(parser, "::"))
        return parse_reference(parser, owner, NULL);
    if ((owner && !parser_expect(parser, ".")) || parser->at->kind != TOKEN_WORD)
        return parser_unexpected(parser);
    token = parser->at++;
    return owner ? parse_static(parser, owner, token) : parse_name(parser, token);
}

static bool is_doc(const Node *node)
{
    return node->kind == NODE_VARIABLE && node->slot == SCRIPT_VARIABLE_DOC;
}

static Node *doc_values(Parser *parser, const Token *where, ScriptValue name)
{
    return parser_node(
        parser, where,
        (Node){.kind = NODE_DOC_VALUES, .value = name, .slot = parser->script->doc_sites++});
}

static const MethodSet *accessor(Parser *parser, const char *prefix, Str name, size_t arity)
{
    return library_methods(arena_format(parser->scratch, "%s%c%.*s", prefix,
                                        toupper((unsigned char)name.ptr[0]),
                                        STR_ARG(str_skip(name, 1))),
                           arity);
}

static Node *parse_member(Parser *parser, Node *receiver, bool null_safe)
{
    const Token *name = parser->at;
    if (name->kind != TOKEN_WORD)
        return parser_unexpected(parser);
    parser->at++;
    if (token_is(parser->at, "(")) {
        NodeList items = {0};
        Node *call =
            parse_arguments(parser, &items) ? method_call(parser, name, receiver, items) : NULL;
        if (call)
            call->flag = null_safe;
        return call;
    }
    Node node = {.kind = NODE_PROPERTY,
                 .a = receiver,
                 .flag = null_safe,
                 .value = script_string(name->text)};
    if (is_doc(receiver))
        return doc_values(parser, name, node.value);
    node.methods = accessor(parser, "get", name->text, 0);
    if (!node.methods)
        node.methods = accessor(parser, "is", name->text, 0);
    node.setters = accessor(parser, "set", name->text, 1);
    return parser_node(parser, name, node);
}

static Node *parse_index(Parser *parser, const Token *where, Node *receiver)
{
    Node *index = parse_expression(parser);
    if (!parser_expect(parser, "]"))
        return NULL;
    if (is_doc(receiver) && index->kind == NODE_CONSTANT && index->type == SCRIPT_STRING)
        return doc_values(parser, where, index->value);
    return parser_node(parser, where, (Node){.kind = NODE_INDEX, .a = receiver, .b = index});
}

Node *parse_operand(Parser *parser)
{
    Node *node = parse_primary(parser);
    while (node) {
        const Token *where = parser->at;
        if (parser_accept(parser, ".") || parser_accept(parser, "?."))
            node = parse_member(parser, node, token_is(where, "?."));
        else if (parser_accept(parser, "["))
            node = parse_index(parser, where, node);
        else
            break;
    }
    return node;
}
