#include "script/run/arithmetic.h"
#include "script/library/library.h"
#include "script/run/containers.h"
#include "script/run/text.h"
#include <math.h>

static ScriptValue integer_of(ScriptType type, int64_t value)
{
    switch (type) {
    case SCRIPT_BYTE:
        value = ((value & 0xff) ^ 0x80) - 0x80;
        break;
    case SCRIPT_SHORT:
        value = (int16_t)value;
        break;
    case SCRIPT_CHAR:
        value = (uint16_t)value;
        break;
    case SCRIPT_INT:
        value = (int32_t)value;
        break;
    default:
        break;
    }
    return (ScriptValue){.type = type, .integer = value};
}

ScriptValue number_cast(ScriptValue number, ScriptType type)
{
    bool real = number.type >= SCRIPT_FLOAT;
    if (type == number.type)
        return number;
    if (type == SCRIPT_DOUBLE)
        return script_double(script_real(number));
    if (type == SCRIPT_FLOAT)
        return (ScriptValue){.type = type,
                             .real = real ? (float)number.real : (float)number.integer};
    if (!real)
        return integer_of(type, number.integer);
    return integer_of(type,
                      type == SCRIPT_LONG ? real_to_long(number.real) : real_to_int(number.real));
}

ScriptValue number_negate(ScriptValue number)
{
    if (number.type >= SCRIPT_FLOAT)
        return (ScriptValue){.type = number.type, .real = -number.real};
    return integer_of(type_promote(number.type, SCRIPT_INT),
                      (int64_t)(0 - (uint64_t)number.integer));
}

ScriptValue class_default(const ScriptClass *declared)
{
    return SIGNAL(class_is_primitive(declared) ? declared->plain : SCRIPT_NULL);
}

ScriptValue throw_cannot_cast(ScriptRun *run, ScriptValue value, const char *target)
{
    return run_throw(run, value.type ? "ClassCast" : "NullPointer",
                     "Cannot cast from [%s] to [%s].", type_name(value.type), target);
}

ScriptValue value_convert(ScriptRun *run, ScriptValue value, const ScriptClass *target, bool cast)
{
    if (LIKELY(target->holds & TYPE_BIT(value.type)))
        return value;
    if (script_is_number(value) && target->plain >= SCRIPT_BYTE &&
        (cast || type_widens(value.type, target->plain)))
        return number_cast(value, target->plain);
    if (cast && value.type == SCRIPT_CHAR && target->holds & ON(STRING))
        return value_to_string(run, value);
    if (cast && value.type == SCRIPT_STRING && target->plain == SCRIPT_CHAR &&
        string_length(run, value) == 1)
        return integer_of(SCRIPT_CHAR, string_char_at(run, value, 0));
    return throw_cannot_cast(run, value, target->name);
}

static const char *const operator_names[] = {
    "",  "+",  "-",  "*",  "/",   "%",   "&",  "|",   "^",  "<<", ">>", ">>>", "<", "<=",
    ">", ">=", "==", "!=", "===", "!==", "=~", "==~", "&&", "||", "-",  "+",   "!", "~"};

ScriptValue apply_unary(ScriptRun *run, Operator op, ScriptValue value)
{
    ScriptType type = type_promote(value.type, SCRIPT_INT);
    if (op == OP_NOT)
        return script_boolean(!TRY(value_test(run, value)).integer);
    if (!type || (op == OP_COMPLEMENT && type >= SCRIPT_FLOAT))
        return run_throw(run, value.type ? "ClassCast" : "NullPointer",
                         "Cannot apply [%s] operation to type [%s].", operator_names[op],
                         type_name(value.type));
    if (op == OP_COMPLEMENT)
        return integer_of(type, ~value.integer);
    return op == OP_NEGATE ? number_negate(value) : number_cast(value, type);
}

static ScriptValue throw_inapplicable(ScriptRun *run, Operator op, ScriptValue a, ScriptValue b)
{
    return run_throw(run, a.type && b.type ? "ClassCast" : "NullPointer",
                     "Cannot apply [%s] operation to types [%s] and [%s].", operator_names[op],
                     type_name(a.type), type_name(b.type));
}

#define COMPARISON_CASES(a, b)             \
    case OP_LESS:                          \
        return script_boolean((a) < (b));  \
    case OP_LESS_EQUAL:                    \
        return script_boolean((a) <= (b)); \
    case OP_GREATER:                       \
        return script_boolean((a) > (b));  \
    case OP_GREATER_EQUAL:                 \
        return script_boolean((a) >= (b)); \
    case OP_EQUAL:                         \
    case OP_SAME:                          \
        return script_boolean((a) == (b)); \
    case OP_NOT_EQUAL:                     \
    case OP_NOT_SAME:                      \
        return script_boolean((a) != (b))

static ScriptValue apply_to_integers(ScriptRun *run, Operator op, ScriptValue left,
                                     ScriptValue right)
{
    int64_t a = left.integer, b = right.integer;
    bool wide = left.type == SCRIPT_LONG || (right.type == SCRIPT_LONG && op < OP_SHIFT_LEFT);
    int shift = (int)(b & (wide ? 63 : 31));
    uint64_t result;
    switch (op) {
        COMPARISON_CASES(a, b);
    case OP_ADD:
        result = (uint64_t)a + (uint64_t)b;
        break;
    case OP_SUBTRACT:
        result = (uint64_t)a - (uint64_t)b;
        break;
    case OP_MULTIPLY:
        result = (uint64_t)a * (uint64_t)b;
        break;
    case OP_DIVIDE:
    case OP_REMAINDER:
        if (b == 0)
            return run_throw(run, "Arithmetic", "/ by zero");
        if (b == -1) /* The least long would trap. */
            result = op == OP_DIVIDE ? 0 - (uint64_t)a : 0;
        else
            result = (uint64_t)(op == OP_DIVIDE ? a / b : a % b);
        break;
    case OP_BIT_AND:
        result = (uint64_t)(a & b);
        break;
    case OP_BIT_OR:
        result = (uint64_t)(a | b);
        break;
    case OP_BIT_XOR:
        result = (uint64_t)(a ^ b);
        break;
    case OP_SHIFT_LEFT:
        result = (uint64_t)a << shift;
        break;
    case OP_SHIFT_RIGHT:
        result = (uint64_t)(a >> shift);
        break;
    case OP_SHIFT_UNSIGNED:
        result = (wide ? (uint64_t)a : (uint32_t)a) >> shift;
        break;
    default:
        return throw_inapplicable(run, op, left, right);
    }
    return wide ? script_long((int64_t)result) : script_int((int32_t)result);
}

/* A double has room enough that rounding its result gives what float arithmetic would. */
static ScriptValue apply_to_reals(ScriptRun *run, Operator op, ScriptValue left, ScriptValue right,
                                  ScriptType type)
{
    bool narrow = type == SCRIPT_FLOAT;
    double a = narrow ? number_cast(left, type).real : script_real(left);
    double b = narrow ? number_cast(right, type).real : script_real(right), result;
    switch (op) {
        COMPARISON_CASES(a, b);
    case OP_ADD:
        result = a + b;
        break;
    case OP_SUBTRACT:
        result = a - b;
        break;
    case OP_MULTIPLY:
        result = a * b;
        break;
    case OP_DIVIDE:
        result = a / b;
        break;
    case OP_REMAINDER:
        result = fmod(a, b);
        break;
    default:
        return throw_inapplicable(run, op, left, right);
    }
    return (ScriptValue){.type = type, .real = narrow ? (float)result : result};
}

static ScriptValue apply_to_others(ScriptRun *run, Operator op, ScriptValue a, ScriptValue b)
{
    if (op == OP_EQUAL || op == OP_NOT_EQUAL)
        return script_boolean(values_equal(run, a, b) == (op == OP_EQUAL));
    if (op == OP_SAME || op == OP_NOT_SAME)
        return script_boolean((a.type == b.type && a.len == b.len && a.integer == b.integer) ==
                              (op == OP_SAME));
    if (op == OP_ADD && (a.type == SCRIPT_STRING || b.type == SCRIPT_STRING))
        return string_concatenate(run, a, b);
    if (op >= OP_BIT_AND && op <= OP_BIT_XOR && a.type == SCRIPT_BOOLEAN &&
        b.type == SCRIPT_BOOLEAN)
        return script_boolean(apply_to_integers(run, op, a, b).integer);
    if (op >= OP_FIND && a.type == SCRIPT_STRING && b.type == SCRIPT_PATTERN)
        return pattern_test(run, b, a, op == OP_MATCH);
    return throw_inapplicable(run, op, a, b);
}

ScriptValue apply_binary(ScriptRun *run, Operator op, ScriptValue a, ScriptValue b)
{
    ScriptType type = type_promote(a.type, b.type);
    if (type >= SCRIPT_FLOAT)
        return apply_to_reals(run, op, a, b, type);
    return type ? apply_to_integers(run, op, a, b) : apply_to_others(run, op, a, b);
}

ScriptValue apply_compound(ScriptRun *run, Operator op, ScriptValue a, ScriptValue b)
{
    ScriptValue result = TRY(apply_binary(run, op, a, b));
    if (result.type == a.type || !script_is_number(a))
        return result;
    return value_convert(run, result, class_of_primitive(a.type), true);
}
