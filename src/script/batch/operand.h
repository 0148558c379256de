/* Computing with values that may differ between lanes, by adding instructions to a program. An
 * operation that a program cannot do marks the builder as failed. */
#pragma once
#include "script/batch/program.h"

typedef struct Operand Operand;

/* A constant, lanes of one type, or a choice between operands of different types. */
struct Operand {
    ScriptValue value; /* The constant, or the prototype of the lanes. */
    const Lanes *lanes;
    ScriptField *field;      /* Of string lanes, which hold its ordinals. */
    const Operand *yes, *no; /* Of a choice, whose condition is in `lanes`. */
};

typedef struct ProgramBuilder {
    ScriptBatch *batch;
    ScriptRun *run;
    Arena *arena;
    Operand active; /* The lanes that have come this way. */
    unsigned work;
    bool failed;
} ProgramBuilder;

static inline Operand operand_constant(ScriptValue value)
{
    return (Operand){.value = value};
}

static inline bool operand_is(Operand operand, bool truth)
{
    return !operand.lanes && operand.value.type == SCRIPT_BOOLEAN && operand.value.integer == truth;
}

Operand operand_fail(ProgramBuilder *builder);
/* A constant, unless it is THROWN. */
Operand operand_folded(ProgramBuilder *builder, ScriptValue value);
const Lanes *operand_lanes(ProgramBuilder *builder, Operand operand);
Operand operand_emit(ProgramBuilder *builder, ScriptType type, Instruction instruction);

/* Fails unless it is a boolean. */
Operand operand_test(ProgramBuilder *builder, Operand operand);
Operand operand_not(ProgramBuilder *builder, Operand test);
Operand operand_and(ProgramBuilder *builder, Operand a, Operand b);
Operand operand_select(ProgramBuilder *builder, Operand test, Operand yes, Operand no);
Operand operand_unary(ProgramBuilder *builder, Operator op, Operand a);
Operand operand_binary(ProgramBuilder *builder, Operator op, Operand a, Operand b);
Operand operand_convert(ProgramBuilder *builder, Operand a, const ScriptClass *target, bool cast);
/* Sends the active lanes in which `count` is 0 to the interpreter. */
void operand_require(ProgramBuilder *builder, Operand count, ScriptField *field);
