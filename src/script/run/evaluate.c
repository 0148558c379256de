#include "script/run/evaluate.h"
#include "script/library/library.h"
#include "script/run/access.h"
#include "script/run/arithmetic.h"
#include "script/run/containers.h"

/* A statement gives FLOW_NEXT, another signal, or the value that it returns. */
typedef ScriptValue Evaluator(ScriptRun *run, ScriptValue *frame, const Node *node);

static Evaluator *const evaluators[NODE_CONTINUE + 1];

static inline ScriptValue evaluate(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    if (node->kind <= NODE_VARIABLE) {
        if (node->kind == NODE_CONSTANT)
            return node->value;
        return (node->kind == NODE_LOCAL ? frame : run->variables)[node->slot];
    }
    ScriptValue value = evaluators[node->kind](run, frame, node);
    if (UNLIKELY(value.type == THROWN) && run->fault_offset == UINT32_MAX)
        run->fault_offset = node->offset;
    return value;
}

#define VALUE_OF(child) TRY(evaluate(run, frame, child))
#define HOLDS(child) TRY(value_test(run, evaluate(run, frame, child))).integer

static ScriptValue doc_values(ScriptRun *run, UNUSED ScriptValue *frame, const Node *node)
{
    if (UNLIKELY(!run->doc_sites[node->slot]))
        run->doc_sites[node->slot] = TRY(doc_lookup(run, node->value, SCRIPT_DOC_VALUES)).object;
    return object_value(SCRIPT_DOC_VALUES, run->doc_sites[node->slot]);
}

static ScriptValue unary(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    return apply_unary(run, node->op, VALUE_OF(node->a));
}

static ScriptValue binary(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    ScriptValue left = VALUE_OF(node->a);
    return apply_binary(run, node->op, left, VALUE_OF(node->b));
}

static ScriptValue logical(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    bool left = HOLDS(node->a);
    return script_boolean(left == (node->op == OP_OR) ? left : HOLDS(node->b));
}

static ScriptValue branch(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    const Node *chosen = HOLDS(node->a) ? node->b : node->c;
    return chosen ? evaluate(run, frame, chosen) : SIGNAL(FLOW_NEXT);
}

static ScriptValue elvis(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    ScriptValue left = VALUE_OF(node->a);
    return left.type != SCRIPT_NULL ? left : evaluate(run, frame, node->b);
}

static ScriptValue convert(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    return value_convert(run, VALUE_OF(node->a), node->target, node->flag);
}

static bool is_instance(ScriptValue value, const ScriptClass *target)
{
    if (value.type == SCRIPT_EXCEPTION && target->parent)
        return class_extends(((const Exception *)value.object)->thrown, target);
    return value.type != SCRIPT_NULL && target->holds & TYPE_BIT(value.type);
}

static ScriptValue instance_of(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    return script_boolean(is_instance(VALUE_OF(node->a), node->target));
}

static ScriptValue assign(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    const Node *place = node->a;
    ScriptValue receiver = {0}, key = {0}, old = {0};
    if (place->kind != NODE_LOCAL)
        receiver = VALUE_OF(place->a);
    if (place->kind == NODE_INDEX)
        key = VALUE_OF(place->b);
    if (place->kind == NODE_LOCAL)
        old = frame[place->slot];
    else if (node->op)
        old = TRY(place->kind == NODE_INDEX ? element_read(run, receiver, key)
                                            : property_read(run, place, receiver));
    ScriptValue value = VALUE_OF(node->b);
    if (node->op)
        value = TRY(apply_compound(run, node->op, old, value));
    if (place->kind == NODE_LOCAL)
        frame[place->slot] = value;
    else
        value = TRY(place->kind == NODE_INDEX ? element_write(run, receiver, key, value)
                                              : property_write(run, place, receiver, value));
    return node->flag ? old : value;
}

static ScriptValue property(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    return property_read(run, node, VALUE_OF(node->a));
}

static ScriptValue element(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    ScriptValue receiver = VALUE_OF(node->a);
    return element_read(run, receiver, VALUE_OF(node->b));
}

static ScriptValue call(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    ScriptValue args[node->items.len + 1];
    memset(args, 0, sizeof args);
    Call made = {
        .run = run, .args = args, .count = (uint32_t)node->items.len, .owner = node->target};
    const Method *method = node->method;
    if (node->kind == NODE_METHOD) {
        made.self = VALUE_OF(node->a);
        if (made.self.type == SCRIPT_NULL && node->flag)
            return made.self;
        method = node->methods->by_type[made.self.type];
        if (UNLIKELY(!method))
            return throw_no_method(run, node, made.self);
    }
    for (uint32_t i = 0; i < made.count; i++)
        args[i] = VALUE_OF(node->items.items[i]);
    return method ? method_invoke(method, &made) : function_run(run, node->function, NULL, args);
}

static ScriptValue lambda(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    size_t size = node->function->captured * sizeof *frame;
    Closure *closure = run_alloc(run, sizeof *closure + size);
    *closure = (Closure){.function = node->function};
    memcpy(closure->captured, frame, size);
    return object_value(SCRIPT_FUNCTION, closure);
}

static ScriptValue list(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    ScriptValue made = list_new(run, node->items.len);
    VEC_FOR_EACH(item, &node->items)
        list_add(run, made.list, VALUE_OF(*item));
    return made;
}

static ScriptValue map(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    ScriptValue made = script_new_map(run);
    for (size_t i = 0; i < node->items.len; i += 2) {
        ScriptValue key = VALUE_OF(node->items.items[i]);
        map_put(run, made.map, key, VALUE_OF(node->items.items[i + 1]));
    }
    return made;
}

static ScriptValue as_array(const Node *node, ScriptValue made, uint32_t dimension)
{
    made.type = SCRIPT_ARRAY;
    made.detail = dimension + 1 == node->slot ? class_default(node->target).type : SCRIPT_NULL;
    return made;
}

static ScriptValue empty_array(ScriptRun *run, const Node *node, const ScriptList *sizes,
                               uint32_t dimension)
{
    int64_t size =
        TRY(value_convert(run, sizes->items[dimension], class_of_primitive(SCRIPT_INT), false))
            .integer;
    if (size < 0)
        return run_throw(run, "Runtime", "negative array size [%lld]", (long long)size);
    TRY(run_reserve(run, (size_t)size * sizeof(ScriptValue)));
    TRY(run_spend(run, 1));
    ScriptValue made = as_array(node, list_new(run, (size_t)size), dimension);
    while (made.list->len < size)
        made.list->items[made.list->len++] = dimension + 1 < sizes->len
                                                 ? TRY(empty_array(run, node, sizes, dimension + 1))
                                                 : SIGNAL(made.detail);
    return made;
}

static ScriptValue array(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    ScriptValue items = TRY(list(run, frame, node));
    return node->flag ? as_array(node, items, 0) : empty_array(run, node, items.list, 0);
}

static ScriptValue block(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    for (size_t i = 0; i < node->items.len; i++) {
        ScriptValue flow = evaluate(run, frame, node->items.items[i]);
        if (flow.type != FLOW_NEXT)
            return flow;
    }
    return SIGNAL(FLOW_NEXT);
}

static ScriptValue discard(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    VALUE_OF(node->a);
    TRY(run_spend(run, 0));
    return SIGNAL(FLOW_NEXT);
}

static ScriptValue loop(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    for (bool untested = node->flag; untested || !node->a || HOLDS(node->a); untested = false) {
        TRY(run_spend(run, node->weight));
        ScriptValue flow = evaluate(run, frame, node->b);
        if (flow.type == FLOW_BREAK)
            break;
        if (flow.type <= THROWN)
            return flow;
        if (node->c)
            VALUE_OF(node->c);
    }
    return SIGNAL(FLOW_NEXT);
}

static ScriptValue each(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    ScriptValue items = VALUE_OF(node->a);
    if (items.type == SCRIPT_SOURCE_FIELD)
        items = source_field_values(run, items);
    if (!(TYPE_BIT(items.type) & ON_ITERABLES))
        return throw_cannot_cast(run, items, "Iterable");
    uint32_t size = collection_size(run, items);
    COLLECTION_FOR_EACH(item, run, items)
    {
        TRY(run_spend(run, node->weight));
        if (items.type == SCRIPT_LIST && items.list->len != size)
            return run_throw(run, "ConcurrentModification",
                             "a list changed size during a loop over it");
        frame[node->slot] =
            node->target ? TRY(value_convert(run, item.value, node->target, true)) : item.value;
        ScriptValue flow = evaluate(run, frame, node->b);
        if (flow.type == FLOW_BREAK)
            break;
        if (flow.type <= THROWN)
            return flow;
    }
    return SIGNAL(FLOW_NEXT);
}

static ScriptValue attempt(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    ScriptValue flow = evaluate(run, frame, node->a);
    if (flow.type != THROWN || run->halted)
        return flow;
    VEC_FOR_EACH(trap, &node->items) {
        if (!class_extends(run->exception->thrown, (*trap)->target))
            continue;
        frame[(*trap)->slot] = object_value(SCRIPT_EXCEPTION, run->exception);
        run->fault_offset = UINT32_MAX;
        return evaluate(run, frame, (*trap)->a);
    }
    return flow;
}

static ScriptValue throw_value(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    ScriptValue thrown = VALUE_OF(node->a);
    if (thrown.type != SCRIPT_EXCEPTION)
        return throw_cannot_cast(run, thrown, "Exception");
    run->exception = thrown.object;
    return SIGNAL(THROWN);
}

static ScriptValue jump(ScriptRun *run, ScriptValue *frame, const Node *node)
{
    if (node->kind == NODE_RETURN)
        return evaluate(run, frame, node->a);
    return SIGNAL(node->kind == NODE_BREAK ? FLOW_BREAK : FLOW_CONTINUE);
}

static Evaluator *const evaluators[NODE_CONTINUE + 1] = {
    [NODE_DOC_VALUES] = doc_values,
    [NODE_UNARY] = unary,
    [NODE_BINARY] = binary,
    [NODE_LOGICAL] = logical,
    [NODE_CONDITIONAL] = branch,
    [NODE_ELVIS] = elvis,
    [NODE_CONVERT] = convert,
    [NODE_INSTANCEOF] = instance_of,
    [NODE_ASSIGN] = assign,
    [NODE_PROPERTY] = property,
    [NODE_INDEX] = element,
    [NODE_METHOD] = call,
    [NODE_STATIC] = call,
    [NODE_CALL] = call,
    [NODE_LAMBDA] = lambda,
    [NODE_LIST] = list,
    [NODE_MAP] = map,
    [NODE_ARRAY] = array,
    [NODE_BLOCK] = block,
    [NODE_EVALUATE] = discard,
    [NODE_IF] = branch,
    [NODE_LOOP] = loop,
    [NODE_EACH] = each,
    [NODE_TRY] = attempt,
    [NODE_THROW] = throw_value,
    [NODE_RETURN] = jump,
    [NODE_BREAK] = jump,
    [NODE_CONTINUE] = jump,
};

static ScriptValue enter_call(ScriptRun *run, uint32_t steps)
{
    if (UNLIKELY(run->stack_base - (const char *)__builtin_frame_address(0) > STACK_MAX_BYTES))
        return run_halt(run, "a script's calls may use at most [%d] KB of stack",
                        STACK_MAX_BYTES >> 10);
    return run_spend(run, steps);
}

ScriptValue function_run(ScriptRun *run, const Function *function, const ScriptValue *captured,
                         const ScriptValue *args)
{
    TRY(enter_call(run, function->body->weight + function->slot_count));
    ScriptValue frame[function->slot_count + 1];
    for (uint32_t i = 0; i < function->slot_count; i++)
        frame[i] = captured && i < function->captured ? captured[i] : script_null();
    for (uint32_t i = 0; args && i < function->arity; i++) {
        const ScriptClass *declared = function->parameters[i];
        frame[function->captured + i] =
            declared ? TRY(value_convert(run, args[i], declared, false)) : args[i];
    }
    ScriptValue result = VALUE_OF(function->body);
    if (!function->result)
        return result.type == FLOW_NEXT ? script_null() : result;
    return result.type == FLOW_NEXT ? class_default(function->result)
                                    : value_convert(run, result, function->result, false);
}

ScriptValue closure_call(ScriptRun *run, ScriptValue closure, uint32_t count,
                         const ScriptValue *args)
{
    const Closure *called = closure.object;
    const Function *function = called->function;
    if (called->native && called->native_arity == count) {
        TRY(enter_call(run, 1));
        return called->native(run, called, args);
    }
    if (function && !function->body)
        function = count < COUNT_OF(function->overloads) ? function->overloads[count] : NULL;
    if (!function || function->arity != count)
        return run_throw(run, "IllegalArgument",
                         "Incorrect number of parameters: the function must take [%u]", count);
    return function_run(run, function, called->captured, args);
}
