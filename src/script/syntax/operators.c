/* Expressions, from assignment down to the prefix operators. */
#include "script/run/arithmetic.h"
#include "script/syntax/parser.h"

enum { INSTANCEOF_LEVEL = 7 };

static const struct {
    const char *symbol;
    Operator op;
    int level;
} binary_operators[] = {
    {"||", OP_OR, 1},
    {"&&", OP_AND, 2},
    {"|", OP_BIT_OR, 3},
    {"^", OP_BIT_XOR, 4},
    {"&", OP_BIT_AND, 5},
    {"==", OP_EQUAL, 6},
    {"!=", OP_NOT_EQUAL, 6},
    {"===", OP_SAME, 6},
    {"!==", OP_NOT_SAME, 6},
    {"<", OP_LESS, 8},
    {"<=", OP_LESS_EQUAL, 8},
    {">", OP_GREATER, 8},
    {">=", OP_GREATER_EQUAL, 8},
    {"<<", OP_SHIFT_LEFT, 9},
    {">>", OP_SHIFT_RIGHT, 9},
    {">>>", OP_SHIFT_UNSIGNED, 9},
    {"=~", OP_FIND, 10},
    {"==~", OP_MATCH, 10},
    {"+", OP_ADD, 11},
    {"-", OP_SUBTRACT, 11},
    {"*", OP_MULTIPLY, 12},
    {"/", OP_DIVIDE, 12},
    {"%", OP_REMAINDER, 12},
};

/* Its level, or 0. */
static int find_operator(Str symbol, Operator *op)
{
    for (size_t i = 0; i < COUNT_OF(binary_operators); i++) {
        if (str_is(symbol, binary_operators[i].symbol)) {
            *op = binary_operators[i].op;
            return binary_operators[i].level;
        }
    }
    return 0;
}

static Node *assignment(Parser *parser, const Token *where, Node *place, Operator op, Node *value)
{
    if (!place || !value)
        return NULL;
    if (place->kind != NODE_LOCAL && place->kind != NODE_INDEX &&
        (place->kind != NODE_PROPERTY || place->flag))
        return parser_fail(parser, where, "invalid assignment: cannot assign a value here");
    if (place->kind == NODE_LOCAL && place->slot < parser->function->captured)
        return parser_fail(parser, where, "invalid assignment: a captured variable is read-only");
    if (place->kind == NODE_LOCAL && op == OP_NONE)
        value = parser_convert(parser, value, place->target, false);
    return parser_node(
        parser, where,
        (Node){.kind = NODE_ASSIGN, .op = op, .a = place, .b = value, .type = place->type});
}

static Node *increment(Parser *parser, const Token *where, Node *place, bool gives_old)
{
    Node *node = assignment(parser, where, place, token_is(where, "++") ? OP_ADD : OP_SUBTRACT,
                            parser_constant(parser, where, script_int(1)));
    if (node)
        node->flag = gives_old;
    return node;
}

static Node *parse_unary(Parser *parser);

static Node *parse_prefixed(Parser *parser, Operator op)
{
    const Token *where = parser->at++;
    if (op == OP_NEGATE && parser->at->needs_minus)
        return parser_constant(parser, where, parser->at++->value);
    Node *operand = parse_unary(parser);
    if (!operand)
        return NULL;
    if (op == OP_NEGATE && operand->kind == NODE_CONSTANT && script_is_number(operand->value))
        return parser_constant(parser, where, number_negate(operand->value));
    ScriptType type = op == OP_NOT ? SCRIPT_BOOLEAN : type_promote(operand->type, SCRIPT_INT);
    return parser_node(parser, where,
                       (Node){.kind = NODE_UNARY, .op = op, .a = operand, .type = type});
}

static Node *read_unary(Parser *parser)
{
    static const char *const prefixes[] = {"-", "+", "!", "~"};
    const Token *where = parser->at;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (token_is(where, prefixes[i]))
            return parse_prefixed(parser, (Operator)(OP_NEGATE + i));
    if (parser_accept(parser, "++") || parser_accept(parser, "--"))
        return increment(parser, where, parse_unary(parser), false);
    if (token_is(where, "(")) {
        const Token *end = where + 1;
        const ScriptClass *target = scan_class(&end, true);
        if (target && token_is(end, ")")) {
            parser->at = end + 1;
            return parser_convert(parser, parse_unary(parser), target, true);
        }
    }
    Node *operand = parse_operand(parser);
    where = parser->at;
    if (parser_accept(parser, "++") || parser_accept(parser, "--"))
        return increment(parser, where, operand, true);
    return operand;
}

static Node *parse_unary(Parser *parser)
{
    return parser_enter(parser) ? parser_leave(parser, read_unary(parser)) : NULL;
}

static ScriptType binary_type(Operator op, ScriptType left, ScriptType right)
{
    if (op >= OP_LESS || (op >= OP_BIT_AND && left == SCRIPT_BOOLEAN))
        return SCRIPT_BOOLEAN;
    if (op == OP_ADD && (left == SCRIPT_STRING || right == SCRIPT_STRING))
        return SCRIPT_STRING;
    return type_promote(left, op >= OP_SHIFT_LEFT ? SCRIPT_INT : right);
}

static Node *parse_binary(Parser *parser, int least_level)
{
    Node *left = parse_unary(parser);
    while (left) {
        const Token *where = parser->at;
        Node node = {.kind = NODE_INSTANCEOF, .a = left, .type = SCRIPT_BOOLEAN};
        if (least_level <= INSTANCEOF_LEVEL && parser_accept(parser, "instanceof")) {
            node.target = scan_class(&parser->at, true);
            if (!node.target)
                return parser_fail(parser, parser->at, "cannot resolve type [%.*s]",
                                   STR_ARG(parser->at->text));
        } else {
            int level = where->kind == TOKEN_SYMBOL ? find_operator(where->text, &node.op) : 0;
            if (level < least_level)
                break;
            parser->at++;
            node.b =
                parser_enter(parser) ? parser_leave(parser, parse_binary(parser, level + 1)) : NULL;
            if (!node.b)
                return NULL;
            node.kind = node.op >= OP_AND ? NODE_LOGICAL : NODE_BINARY;
            node.type = binary_type(node.op, left->type, node.b->type);
        }
        left = parser_node(parser, where, node);
    }
    return left;
}

static Node *parse_conditional(Parser *parser, const Token *where, Node *test)
{
    Node node = {.kind = NODE_CONDITIONAL, .a = test, .b = parse_expression(parser)};
    node.c = parser_expect(parser, ":") ? parse_expression(parser) : NULL;
    if (!node.b || !node.c)
        return NULL;
    node.type =
        node.b->type == node.c->type ? node.b->type : type_promote(node.b->type, node.c->type);
    if (node.b->type != node.c->type && node.type) {
        node.b = parser_convert(parser, node.b, class_of_primitive(node.type), false);
        node.c = parser_convert(parser, node.c, class_of_primitive(node.type), false);
    }
    return parser_node(parser, where, node);
}

static Node *read_expression(Parser *parser)
{
    if (at_lambda(parser))
        return parse_lambda(parser);
    Node *left = parse_binary(parser, 1);
    const Token *where = parser->at;
    if (!left || where->kind != TOKEN_SYMBOL)
        return left;
    if (parser_accept(parser, "?"))
        return parse_conditional(parser, where, left);
    if (parser_accept(parser, "?:"))
        return parser_node(parser, where,
                           (Node){.kind = NODE_ELVIS, .a = left, .b = parse_expression(parser)});
    if (!str_ends_with(where->text, STR("=")))
        return left;
    Operator op = OP_NONE;
    find_operator(str_slice(where->text, 0, where->text.len - 1), &op);
    parser->at++;
    return assignment(parser, where, left, op, parse_expression(parser));
}

Node *parse_expression(Parser *parser)
{
    return parser_enter(parser) ? parser_leave(parser, read_expression(parser)) : NULL;
}
