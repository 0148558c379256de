/* Runs a script symbolically: what depends only on `params` is computed now, and the rest becomes
 * instructions. */
#include "script/batch/operand.h"
#include "script/library/fields.h"
#include "script/library/numbers.h"
#include "script/run/access.h"
#include "script/run/arithmetic.h"

typedef struct Planner {
    ProgramBuilder builder;
    Operand *locals;
    Operand result;
    bool has_result;
    bool for_effects; /* Its result is ignored. */
} Planner;

static Operand plan(Planner *planner, const Node *node);

static bool is_field(Operand operand)
{
    return operand.value.type == SCRIPT_DOC_VALUES || operand.value.type == SCRIPT_DOC_FIELD;
}

static Operand field_count(ProgramBuilder *builder, ScriptField *field)
{
    if (field->type == SCRIPT_NULL)
        return operand_constant(script_int(0));
    return operand_emit(builder, SCRIPT_INT, (Instruction){.opcode = DO_COUNT, .field = field});
}

static Operand field_first(ProgramBuilder *builder, ScriptField *field)
{
    if (!field->columnar)
        return operand_fail(builder);
    Operand first =
        operand_emit(builder, field->type, (Instruction){.opcode = DO_FIRST, .field = field});
    first.field = field->type == SCRIPT_STRING ? field : NULL;
    return first;
}

static Operand field_or_default(ProgramBuilder *builder, ScriptField *field, Operand fallback)
{
    if (field->type == SCRIPT_NULL)
        return fallback;
    Operand first = field_first(builder, field);
    if (field->exact_type != field->type)
        first = operand_convert(builder, first, class_of_primitive(field->exact_type), true);
    Operand present = operand_binary(builder, OP_GREATER, field_count(builder, field),
                                     operand_constant(script_int(0)));
    return operand_select(builder, present, first, fallback);
}

static Operand call_on_field(ProgramBuilder *builder, const Method *method, const Operand *args,
                             uint32_t count)
{
    ScriptField *field = args[0].value.object;
    if (method->call == call_field_or_default && count == 2)
        return field_or_default(builder, field, args[1]);
    if (method->call == call_doc_value && count == 1) {
        operand_require(builder, field_count(builder, field), field);
        return field_first(builder, field);
    }
    if (method == library_methods(STR("size"), 0)->by_type[SCRIPT_LIST])
        return field_count(builder, field);
    if (method == library_methods(STR("isEmpty"), 0)->by_type[SCRIPT_LIST])
        return operand_binary(builder, OP_EQUAL, field_count(builder, field),
                              operand_constant(script_int(0)));
    return operand_fail(builder);
}

/* `params._source` is read from the document, so it is no constant. */
static bool names_source(Operand key)
{
    return key.value.type == SCRIPT_STRING && !key.lanes &&
           str_is(script_str(key.value), "_source");
}

/* Calls it with the constants, and with zero for the lanes. */
static ScriptValue try_call(ProgramBuilder *builder, const Node *node, const Method *method,
                            const Operand *args, uint32_t count)
{
    ScriptValue values[ARGUMENTS_MAX + 1] = {0};
    for (uint32_t i = 0; i < count; i++)
        values[i] = args[i].value;
    return method_invoke(method, &(Call){.run = builder->run,
                                         .self = values[0],
                                         .args = values + 1,
                                         .count = count - 1,
                                         .owner = node->target});
}

static Operand call_by_lane(ProgramBuilder *builder, const Node *node, const Method *method,
                            const Operand *args, uint32_t count)
{
    bool plain = method->result <= SCRIPT_DOUBLE;
    ScriptValue prototype =
        plain ? SIGNAL(method->result) : try_call(builder, node, method, args, count);
    if (prototype.type == SCRIPT_NULL ||
        (prototype.type > SCRIPT_DOUBLE &&
         !(TYPE_BIT(prototype.type) & (ON_TEMPORALS | ON(DURATION) | ON(ENUM)))))
        return operand_fail(builder);
    prototype.integer = prototype.len = 0;
    Argument *arguments = arena_array(builder->arena, Argument, count);
    for (uint32_t i = 0; i < count; i++) {
        if (args[i].yes || args[i].field)
            return operand_fail(builder);
        arguments[i] = (Argument){args[i].value, args[i].lanes};
    }
    Operand result = operand_emit(builder, prototype.type,
                                  (Instruction){.opcode = DO_CALL,
                                                .a = operand_lanes(builder, builder->active),
                                                .method = method,
                                                .owner = node->target,
                                                .arguments = arguments,
                                                .count = count,
                                                .prototype = prototype});
    result.value = prototype;
    return builder->failed ? operand_fail(builder) : result;
}

static Operand call_on_lanes(ProgramBuilder *builder, const Node *node, const Method *method,
                             Operand *args, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++)
        if (method->parameters[i - 1] == 'd')
            args[i] = operand_convert(builder, args[i], class_of_primitive(SCRIPT_DOUBLE), false);
    if (method->call == call_unary_math || method->call == call_binary_math)
        return operand_emit(builder, SCRIPT_DOUBLE,
                            (Instruction){.opcode = count > 2 ? DO_BINARY_MATH : DO_UNARY_MATH,
                                          .method = method,
                                          .a = operand_lanes(builder, args[1]),
                                          .b = count > 2 ? operand_lanes(builder, args[2]) : NULL});
    /* A date's lanes are its epoch milliseconds already. */
    if (count == 1 && (method == library_methods(STR("toEpochMilli"), 0)->by_type[SCRIPT_DATE] ||
                       method == library_methods(STR("toInstant"), 0)->by_type[SCRIPT_DATE]))
        return (Operand){.value = SIGNAL(method->result), .lanes = args[0].lanes};
    return call_by_lane(builder, node, method, args, count);
}

/* args[0] is the receiver, or null. */
static Operand call(ProgramBuilder *builder, const Node *node, const Method *method, Operand *args,
                    uint32_t count)
{
    if (!method || builder->failed || args[0].yes)
        return operand_fail(builder);
    if (is_field(args[0]))
        return call_on_field(builder, method, args, count);
    if (method->call == call_field_or_default && count == 3 && !args[1].lanes) {
        ScriptValue field = doc_lookup(builder->run, args[1].value, SCRIPT_DOC_FIELD);
        return field.type == THROWN ? operand_fail(builder)
                                    : field_or_default(builder, field.object, args[2]);
    }
    bool varies = false;
    for (uint32_t i = 0; i < count; i++) {
        varies |= args[i].lanes != NULL;
        builder->failed |= is_field(args[i]) || names_source(args[i]);
    }
    if (builder->failed || !method->result)
        return operand_fail(builder);
    return varies ? call_on_lanes(builder, node, method, args, count)
                  : operand_folded(builder, try_call(builder, node, method, args, count));
}

static Operand plan_call(Planner *planner, const Node *node)
{
    Operand args[node->items.len + 1];
    args[0] = node->a ? plan(planner, node->a) : operand_constant(script_null());
    for (size_t i = 0; i < node->items.len; i++)
        args[i + 1] = plan(planner, node->items.items[i]);
    const Method *method =
        node->methods ? node->methods->by_type[args[0].value.type] : node->method;
    return call(&planner->builder, node, method, args, (uint32_t)node->items.len + 1);
}

static Operand plan_access(Planner *planner, const Node *node)
{
    ProgramBuilder *builder = &planner->builder;
    Operand receiver = plan(planner, node->a);
    Operand key = node->b ? plan(planner, node->b) : operand_constant(node->value);
    if (!node->b && receiver.value.type != SCRIPT_MAP)
        return call(builder, node,
                    node->methods ? node->methods->by_type[receiver.value.type] : NULL, &receiver,
                    1);
    if (receiver.lanes || key.lanes || is_field(receiver) || is_field(key) || names_source(key))
        return operand_fail(builder);
    return operand_folded(builder, element_read(builder->run, receiver.value, key.value));
}

/* Plans `node` for those of the active lanes in which `test` holds. */
static Operand plan_where(Planner *planner, Operand test, const Node *node)
{
    ProgramBuilder *builder = &planner->builder;
    builder->active = operand_and(builder, builder->active, test);
    return node && !operand_is(builder->active, false) ? plan(planner, node)
                                                       : operand_constant(script_boolean(false));
}

static Operand either(ProgramBuilder *builder, Operand a, Operand b)
{
    if (!a.lanes || !b.lanes)
        return operand_is(a, true) || operand_is(b, false) ? a : b;
    return operand_binary(builder, OP_BIT_OR, a, b);
}

static Operand plan_branch(Planner *planner, const Node *node)
{
    ProgramBuilder *builder = &planner->builder;
    Operand test = operand_test(builder, plan(planner, node->a)), before = builder->active;
    Operand yes = plan_where(planner, test, node->b), after_yes = builder->active;
    builder->active = before;
    Operand no = plan_where(planner, operand_not(builder, test), node->c);
    builder->active = node->kind == NODE_IF ? either(builder, after_yes, builder->active) : before;
    return node->kind == NODE_IF ? test : operand_select(builder, test, yes, no);
}

static Operand plan_logical(Planner *planner, const Node *node)
{
    ProgramBuilder *builder = &planner->builder;
    Operand left = operand_test(builder, plan(planner, node->a)), before = builder->active;
    Operand right = operand_test(
        builder,
        plan_where(planner, node->op == OP_AND ? left : operand_not(builder, left), node->b));
    builder->active = before;
    return node->op == OP_AND ? operand_and(builder, left, right) : either(builder, left, right);
}

static Operand plan_assignment(Planner *planner, const Node *node)
{
    ProgramBuilder *builder = &planner->builder;
    if (node->a->kind != NODE_LOCAL)
        return operand_fail(builder);
    Operand *local = &planner->locals[node->a->slot], old = *local, value = plan(planner, node->b);
    if (node->op && !script_is_number(old.value))
        return operand_fail(builder);
    if (node->op)
        value = operand_convert(builder, operand_binary(builder, node->op, old, value),
                                class_of_primitive(old.value.type), true);
    *local = operand_select(builder, builder->active, value, *local);
    return node->flag ? old : value;
}

static Operand plan_block(Planner *planner, const Node *node)
{
    for (size_t i = 0; i < node->items.len && !operand_is(planner->builder.active, false); i++) {
        const Node *statement = node->items.items[i];
        if (node->flag) /* No other lane can see a new variable. */
            planner->locals[statement->a->a->slot] = plan(planner, statement->a->b);
        else
            plan(planner, statement);
    }
    return planner->builder.active;
}

static Operand finish(Planner *planner, Operand value)
{
    ProgramBuilder *builder = &planner->builder;
    const ScriptClass *wanted = builder->run->script->main.result;
    if (planner->for_effects)
        value = operand_constant(script_double(0));
    value =
        operand_convert(builder, value, wanted ? wanted : class_of_primitive(SCRIPT_DOUBLE), false);
    planner->result = planner->has_result
                          ? operand_select(builder, builder->active, value, planner->result)
                          : value;
    planner->has_result = true;
    builder->active = operand_constant(script_boolean(false));
    return value;
}

static bool is_in_state(const Node *node)
{
    return node && (node->kind == NODE_PROPERTY || node->kind == NODE_INDEX) &&
           node->a->kind == NODE_VARIABLE && node->a->slot == SCRIPT_VARIABLE_STATE;
}

/* A whole statement may add to `state`. As nothing may read it, the rows stay independent. */
static Operand plan_statement(Planner *planner, const Node *node)
{
    ProgramBuilder *builder = &planner->builder;
    bool appends = node->kind == NODE_METHOD && node->items.len == 1 &&
                   node->methods == library_methods(STR("add"), 1);
    bool accumulates = node->kind == NODE_ASSIGN && node->op >= OP_ADD && node->op <= OP_MULTIPLY;
    if (!planner->for_effects || !(appends || accumulates) || !is_in_state(node->a))
        return plan(planner, node);
    Operand key = node->a->b ? plan(planner, node->a->b) : operand_constant(node->a->value);
    Operand value = plan(planner, appends ? node->items.items[0] : node->b);
    if (key.lanes || key.value.type != SCRIPT_STRING || value.yes || !script_is_number(value.value))
        return operand_fail(builder);
    vec_push(builder->arena, &builder->batch->effects,
             (Effect){key.value, appends ? OP_NONE : node->op, value.value.type,
                      operand_lanes(builder, value), operand_lanes(builder, builder->active),
                      NULL});
    return value;
}

static Operand plan(Planner *planner, const Node *node)
{
    ProgramBuilder *builder = &planner->builder;
    Operand first;
    if (builder->failed)
        return operand_fail(builder);
    switch (node->kind) {
    case NODE_CONSTANT:
        return operand_constant(node->value);
    case NODE_LOCAL:
        return planner->locals[node->slot];
    case NODE_VARIABLE:
        if (node->slot == SCRIPT_VARIABLE_SCORE)
            return operand_emit(builder, SCRIPT_DOUBLE, (Instruction){.opcode = DO_SCORE});
        return node->slot <= SCRIPT_VARIABLE_DOC
                   ? operand_constant(builder->run->variables[node->slot])
                   : operand_fail(builder);
    case NODE_DOC_VALUES:
        return operand_folded(builder, doc_lookup(builder->run, node->value, SCRIPT_DOC_VALUES));
    case NODE_UNARY:
        return operand_unary(builder, node->op, plan(planner, node->a));
    case NODE_BINARY: {
        first = plan(planner, node->a);
        Operand second = plan(planner, node->b);
        bool reads_values = (is_field(first) && (second.value.type || second.yes)) ||
                            (is_field(second) && (first.value.type || first.yes));
        return reads_values ? operand_fail(builder)
                            : operand_binary(builder, node->op, first, second);
    }
    case NODE_LOGICAL:
        return plan_logical(planner, node);
    case NODE_CONDITIONAL:
    case NODE_IF:
        return plan_branch(planner, node);
    case NODE_ELVIS:
        first = plan(planner, node->a);
        return first.yes          ? operand_fail(builder)
               : first.value.type ? first
                                  : plan(planner, node->b);
    case NODE_CONVERT:
        return operand_convert(builder, plan(planner, node->a), node->target, node->flag);
    case NODE_ASSIGN:
        return plan_assignment(planner, node);
    case NODE_PROPERTY:
    case NODE_INDEX:
        return plan_access(planner, node);
    case NODE_METHOD:
    case NODE_STATIC:
        return plan_call(planner, node);
    case NODE_BLOCK:
        return plan_block(planner, node);
    case NODE_EVALUATE:
        return plan_statement(planner, node->a);
    case NODE_RETURN:
        return finish(planner, plan_statement(planner, node->a));
    default:
        return operand_fail(builder);
    }
}

ScriptBatch *script_batch_plan(ScriptRun *run)
{
    const Function *main_function = &run->script->main;
    Arena *arena = arena_create_child(run->home), *values = run->values;
    ScriptBatch *batch = arena_new(arena, ScriptBatch);
    Planner planner = {
        .builder = {batch, run, arena, operand_constant(script_boolean(true)), 0, false},
        .locals = arena_array(arena, Operand, main_function->slot_count + 1),
        .for_effects = run->script->context == SCRIPT_FOR_STATE_MAP};
    ProgramBuilder *builder = &planner.builder;
    batch->run = run;
    /* The program's constants outlive the run's resets. */
    run->values = arena;
    run_prepare(run);
    plan(&planner, main_function->body);
    if (!operand_is(builder->active, false))
        finish(&planner,
               operand_constant(main_function->result ? class_default(main_function->result)
                                                      : script_null()));
    Operand result = planner.result;
    if (result.value.type == SCRIPT_BOOLEAN)
        result = operand_select(builder, result, operand_constant(script_double(1)),
                                operand_constant(script_double(0)));
    batch->result = operand_lanes(builder, result);
    run->values = values;
    run->tail = run->tail_end = NULL;
    if (!builder->failed && !run->halted)
        return batch;
    arena_free(arena);
    return NULL;
}
