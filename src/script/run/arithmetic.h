/* Java's operators and conversions. */
#pragma once
#include "script/run/run.h"

/* The type in which two numbers meet, or null unless both are numbers. */
static inline ScriptType type_promote(ScriptType a, ScriptType b)
{
    if (MIN(a, b) < SCRIPT_BYTE || MAX(a, b) > SCRIPT_DOUBLE)
        return SCRIPT_NULL;
    return MAX(MAX(a, b), SCRIPT_INT);
}

/* These two saturate, and give 0 for NaN. */
static inline int64_t real_to_long(double value)
{
    return value >= 0x1p63    ? INT64_MAX
           : value <= -0x1p63 ? INT64_MIN
           : value == value   ? (int64_t)value
                              : 0;
}

static inline int32_t real_to_int(double value)
{
    return value >= INT32_MAX   ? INT32_MAX
           : value <= INT32_MIN ? INT32_MIN
           : value == value     ? (int32_t)value
                                : 0;
}

/* From any number type to any other. */
ScriptValue number_cast(ScriptValue number, ScriptType type);
ScriptValue number_negate(ScriptValue number);
/* Zero, false or null. */
ScriptValue class_default(const ScriptClass *declared);

/* Without `cast`, numbers may only widen. */
ScriptValue value_convert(ScriptRun *run, ScriptValue value, const ScriptClass *target, bool cast);
ScriptValue throw_cannot_cast(ScriptRun *run, ScriptValue value, const char *target);
/* A boolean, or THROWN. */
static inline ScriptValue value_test(ScriptRun *run, ScriptValue value)
{
    return value.type == SCRIPT_BOOLEAN || value.type == THROWN
               ? value
               : throw_cannot_cast(run, value, "boolean");
}

ScriptValue apply_unary(ScriptRun *run, Operator op, ScriptValue value);
ScriptValue apply_binary(ScriptRun *run, Operator op, ScriptValue a, ScriptValue b);
/* `a op= b`: a number keeps its type. */
ScriptValue apply_compound(ScriptRun *run, Operator op, ScriptValue a, ScriptValue b);
