#include "script/batch/operand.h"
#include "script/run/arithmetic.h"

Operand operand_fail(ProgramBuilder *builder)
{
    builder->failed = true;
    return operand_constant(script_boolean(false));
}

Operand operand_folded(ProgramBuilder *builder, ScriptValue value)
{
    return value.type == THROWN ? operand_fail(builder) : operand_constant(value);
}

/* Choices can multiply, so all work is counted. */
static bool may_work(ProgramBuilder *builder)
{
    builder->failed |= ++builder->work > 4 * INSTRUCTIONS_MAX ||
                       builder->batch->instructions.len == INSTRUCTIONS_MAX;
    return !builder->failed;
}

const Lanes *operand_lanes(ProgramBuilder *builder, Operand operand)
{
    if (operand.lanes || !may_work(builder))
        return operand.lanes;
    Lanes *lanes = arena_alloc_raw(builder->arena, sizeof *lanes);
    for (size_t i = 0; i < LANES; i++)
        lanes->integers[i] = operand.value.integer;
    return lanes;
}

static bool same_step(const Instruction *a, const Instruction *b)
{
    return a->opcode == b->opcode && a->opcode != DO_CALL && a->op == b->op && a->from == b->from &&
           a->to == b->to && a->a == b->a && a->b == b->b && a->c == b->c && a->field == b->field &&
           a->method == b->method && str_equals(a->text, b->text);
}

Operand operand_emit(ProgramBuilder *builder, ScriptType type, Instruction instruction)
{
    if (!may_work(builder))
        return operand_fail(builder);
    VEC_FOR_EACH(earlier, &builder->batch->instructions)
        if (same_step(earlier, &instruction))
            return (Operand){.value = SIGNAL(type), .lanes = earlier->out};
    instruction.out = arena_new(builder->arena, Lanes);
    vec_push(builder->arena, &builder->batch->instructions, instruction);
    return (Operand){.value = SIGNAL(type), .lanes = instruction.out};
}

static Operand emit_pair(ProgramBuilder *builder, ScriptType type, Opcode opcode, Operator op,
                         Operand a, Operand b)
{
    return operand_emit(builder, type,
                        (Instruction){.opcode = opcode,
                                      .op = op,
                                      .a = operand_lanes(builder, a),
                                      .b = operand_lanes(builder, b)});
}

Operand operand_test(ProgramBuilder *builder, Operand operand)
{
    return operand.value.type == SCRIPT_BOOLEAN && !operand.yes ? operand : operand_fail(builder);
}

Operand operand_not(ProgramBuilder *builder, Operand test)
{
    if (!test.lanes)
        return operand_constant(script_boolean(!test.value.integer));
    return emit_pair(builder, SCRIPT_BOOLEAN, DO_INTEGER, OP_BIT_XOR, test,
                     operand_constant(script_boolean(true)));
}

Operand operand_and(ProgramBuilder *builder, Operand a, Operand b)
{
    if (!a.lanes || !b.lanes)
        return operand_is(a, false) || operand_is(b, true) ? a : b;
    return emit_pair(builder, SCRIPT_BOOLEAN, DO_INTEGER, OP_BIT_AND, a, b);
}

Operand operand_select(ProgramBuilder *builder, Operand test, Operand yes, Operand no)
{
    if (!test.lanes)
        return test.value.integer ? yes : no;
    ScriptType type = yes.value.type;
    if (type == no.value.type && type >= SCRIPT_BOOLEAN && type <= SCRIPT_DOUBLE)
        return operand_emit(builder, type,
                            (Instruction){.opcode = DO_SELECT,
                                          .a = test.lanes,
                                          .b = operand_lanes(builder, yes),
                                          .c = operand_lanes(builder, no)});
    /* A field stands for its values, which are no constant. */
    if (!may_work(builder) ||
        (TYPE_BIT(type) | TYPE_BIT(no.value.type)) & (ON(DOC_VALUES) | ON(DOC_FIELD)))
        return operand_fail(builder);
    return (Operand){.lanes = test.lanes,
                     .yes = arena_copy(builder->arena, &yes, sizeof yes),
                     .no = arena_copy(builder->arena, &no, sizeof no)};
}

void operand_require(ProgramBuilder *builder, Operand count, ScriptField *field)
{
    if (count.lanes || count.value.integer == 0)
        operand_emit(builder, SCRIPT_NULL,
                     (Instruction){.opcode = DO_FAULT,
                                   .a = operand_lanes(builder, builder->active),
                                   .b = operand_lanes(builder, count),
                                   .field = field});
}

static Operand condition_of(Operand choice)
{
    return (Operand){.value = SIGNAL(SCRIPT_BOOLEAN), .lanes = choice.lanes};
}

static Operand emit_cast(ProgramBuilder *builder, Operand a, ScriptType from, ScriptType to)
{
    return operand_emit(builder, to,
                        (Instruction){.opcode = DO_CAST, .from = from, .to = to, .a = a.lanes});
}

static Operand cast_number(ProgramBuilder *builder, Operand a, ScriptType to)
{
    ScriptType from = a.value.type;
    if (!a.lanes)
        return operand_constant(number_cast(a.value, to));
    if (from == to ||
        (from < to && (to <= SCRIPT_LONG || from == SCRIPT_FLOAT) && to >= SCRIPT_INT))
        return (Operand){.value = SIGNAL(to), .lanes = a.lanes};
    return to >= SCRIPT_INT ? emit_cast(builder, a, from, to) : operand_fail(builder);
}

Operand operand_convert(ProgramBuilder *builder, Operand a, const ScriptClass *target, bool cast)
{
    if (!may_work(builder))
        return operand_fail(builder);
    if (a.yes)
        return operand_select(builder, condition_of(a),
                              operand_convert(builder, *a.yes, target, cast),
                              operand_convert(builder, *a.no, target, cast));
    if (!a.lanes)
        return operand_folded(builder, value_convert(builder->run, a.value, target, cast));
    if (target->holds & TYPE_BIT(a.value.type))
        return a;
    if (script_is_number(a.value) && target->plain >= SCRIPT_BYTE &&
        (cast || type_widens(a.value.type, target->plain)))
        return cast_number(builder, a, target->plain);
    return operand_fail(builder);
}

Operand operand_unary(ProgramBuilder *builder, Operator op, Operand a)
{
    if (!may_work(builder))
        return operand_fail(builder);
    if (op == OP_NOT)
        return operand_not(builder, operand_test(builder, a));
    if (a.yes)
        return operand_select(builder, condition_of(a), operand_unary(builder, op, *a.yes),
                              operand_unary(builder, op, *a.no));
    if (!a.lanes)
        return operand_folded(builder, apply_unary(builder->run, op, a.value));
    return operand_binary(builder, op == OP_COMPLEMENT ? OP_BIT_XOR : OP_MULTIPLY, a,
                          operand_constant(script_int(op == OP_PLUS ? 1 : -1)));
}

static Operand on_numbers(ProgramBuilder *builder, Operator op, Operand a, Operand b)
{
    bool shifts = op >= OP_SHIFT_LEFT && op < OP_LESS, compares = op >= OP_LESS;
    ScriptType type = type_promote(a.value.type, b.value.type);
    if (type >= SCRIPT_FLOAT && op > OP_REMAINDER && !compares)
        return operand_fail(builder);
    if (shifts) {
        type = type_promote(a.value.type, SCRIPT_INT);
        b = operand_binary(builder, OP_BIT_AND, b,
                           operand_constant(script_int(type == SCRIPT_LONG ? 63 : 31)));
        if (op == OP_SHIFT_UNSIGNED && type == SCRIPT_INT)
            a = operand_binary(builder, OP_BIT_AND, a, operand_constant(script_long(UINT32_MAX)));
    } else {
        a = cast_number(builder, a, type);
        b = cast_number(builder, b, type);
    }
    if (type < SCRIPT_FLOAT && (op == OP_DIVIDE || op == OP_REMAINDER))
        operand_require(builder, b, NULL);
    Operand result = emit_pair(builder, compares ? SCRIPT_BOOLEAN : type,
                               type >= SCRIPT_FLOAT ? DO_REAL : DO_INTEGER, op, a, b);
    bool narrows = !compares && (type == SCRIPT_INT || type == SCRIPT_FLOAT);
    return narrows ? emit_cast(builder, result, type + 1, type) : result;
}

/* Works on each side of a choice, in its own lanes. */
static Operand on_choice(ProgramBuilder *builder, Operator op, Operand a, Operand b)
{
    Operand test = condition_of(a.yes ? a : b), active = builder->active;
    bool may_fault = op == OP_DIVIDE || op == OP_REMAINDER;
    builder->active = may_fault ? operand_and(builder, active, test) : active;
    Operand yes =
        a.yes ? operand_binary(builder, op, *a.yes, b) : operand_binary(builder, op, a, *b.yes);
    builder->active = may_fault ? operand_and(builder, active, operand_not(builder, test)) : active;
    Operand no =
        a.yes ? operand_binary(builder, op, *a.no, b) : operand_binary(builder, op, a, *b.no);
    builder->active = active;
    return operand_select(builder, test, yes, no);
}

static Operand on_equality(ProgramBuilder *builder, Operator op, Operand lanes, Operand other)
{
    if (lanes.value.type != other.value.type)
        return operand_constant(script_boolean(op == OP_NOT_EQUAL));
    if (lanes.field && !other.lanes)
        other = operand_emit(builder, SCRIPT_LONG,
                             (Instruction){.opcode = DO_ORDINAL,
                                           .field = lanes.field,
                                           .text = script_str(other.value)});
    else if (lanes.value.type != SCRIPT_BOOLEAN &&
             (lanes.value.type != SCRIPT_ENUM || lanes.value.detail != other.value.detail))
        return operand_fail(builder);
    return emit_pair(builder, SCRIPT_BOOLEAN, DO_INTEGER, op, lanes, other);
}

Operand operand_binary(ProgramBuilder *builder, Operator op, Operand a, Operand b)
{
    if (!may_work(builder) || op > OP_NOT_EQUAL)
        return operand_fail(builder);
    if (a.yes || b.yes)
        return on_choice(builder, op, a, b);
    if (!a.lanes && !b.lanes)
        return operand_folded(builder, apply_binary(builder->run, op, a.value, b.value));
    if (type_promote(a.value.type, b.value.type))
        return on_numbers(builder, op, a, b);
    if (op >= OP_EQUAL)
        return a.lanes ? on_equality(builder, op, a, b) : on_equality(builder, op, b, a);
    if (op < OP_BIT_AND || op > OP_BIT_XOR)
        return operand_fail(builder);
    return emit_pair(builder, SCRIPT_BOOLEAN, DO_INTEGER, op, operand_test(builder, a),
                     operand_test(builder, b));
}
