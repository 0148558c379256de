/* A batch's program: straight-line instructions over lanes, a lane for each document. Both sides of
 * a branch run, and a selection picks between them. */
#pragma once
#include "script/library/library.h"

/* Few enough that a program's registers stay in the first-level cache. */
enum { LANES = 256, INSTRUCTIONS_MAX = 256 };

/* Booleans are 0 or 1, ints are sign-extended, and floats are widened. */
typedef union Lanes {
    int64_t integers[LANES];
    double reals[LANES];
} Lanes;

typedef enum Opcode {
    DO_SCORE,
    DO_FIRST,   /* of field */
    DO_COUNT,   /* of field */
    DO_ORDINAL, /* of `text` in field */
    DO_INTEGER, /* a op b */
    DO_REAL,    /* a op b */
    DO_CAST,    /* a, from type `from` to type `to` */
    DO_SELECT,  /* a ? b : c */
    DO_UNARY_MATH,
    DO_BINARY_MATH,
    DO_CALL,  /* method(arguments), where `a` is true */
    DO_FAULT, /* where a is true and b is 0; b is the count of `field`, if there is one */
} Opcode;

/* A constant, or a prototype whose payload comes from `lanes`. */
typedef struct Argument {
    ScriptValue value;
    const Lanes *lanes;
} Argument;

typedef struct Instruction {
    Opcode opcode;
    Operator op;
    ScriptType from, to;
    Lanes *out;
    const Lanes *a, *b, *c;
    ScriptField *field;
    Str text;
    const Method *method;
    const ScriptClass *owner;
    const Argument *arguments; /* The receiver first. */
    uint32_t count;
    ScriptValue prototype; /* Of a call's results. */
    /* What the present batch has for `field`. */
    ScriptColumn column;
    int64_t ordinal;
} Instruction;

/* `state.key op= values`, or without an operator `state.key.add(values)`, where `active` is true.
 */
typedef struct Effect {
    ScriptValue key;
    Operator op;
    ScriptType type;
    const Lanes *values, *active;
    ScriptValue *target; /* In the present state. */
} Effect;

struct ScriptBatch {
    ScriptRun *run;
    VEC(Instruction) instructions;
    const Lanes *result; /* Reals. */
    VEC(Effect) effects;
};

/* Once for the present batch, and then for each run of up to LANES rows. */
void batch_read_columns(ScriptBatch *batch);
void batch_execute(ScriptBatch *batch, const float *scores, size_t start, size_t len,
                   int64_t *faults);
