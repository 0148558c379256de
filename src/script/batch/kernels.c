/* Runs a batch's program. */
#include "script/batch/program.h"
#include "script/library/numbers.h"
#include "script/run/arithmetic.h"

#define EACH_LANE(statement)             \
    for (size_t i = 0; i < count; i++) { \
        statement;                       \
    }                                    \
    break

#define COMPARISONS(out)                    \
    case OP_LESS:                           \
        EACH_LANE((out)[i] = a[i] < b[i]);  \
    case OP_LESS_EQUAL:                     \
        EACH_LANE((out)[i] = a[i] <= b[i]); \
    case OP_GREATER:                        \
        EACH_LANE((out)[i] = a[i] > b[i]);  \
    case OP_GREATER_EQUAL:                  \
        EACH_LANE((out)[i] = a[i] >= b[i]); \
    case OP_EQUAL:                          \
        EACH_LANE((out)[i] = a[i] == b[i]); \
    case OP_NOT_EQUAL:                      \
        EACH_LANE((out)[i] = a[i] != b[i])

/* Integers below 2^51 convert by adding this, which vectorizes where a conversion does not. */
#define SHIFTER 0x1.8p52
#define SHIFTER_BITS 0x4338000000000000LL

static inline double small_to_real(int64_t value)
{
    union {
        int64_t bits;
        double real;
    } shifted = {.bits = value + SHIFTER_BITS};
    return shifted.real - SHIFTER;
}

static inline int64_t whole_to_small(double value)
{
    union {
        double real;
        int64_t bits;
    } shifted = {.real = value + SHIFTER};
    return shifted.bits - SHIFTER_BITS;
}

static inline bool are_small(const int64_t *values, size_t count)
{
    uint64_t excess = 0;
    for (size_t i = 0; i < count; i++)
        excess |= ((uint64_t)values[i] + (1ULL << 50)) >> 51;
    return excess == 0;
}

/* The lanes that divide by zero are faults or are not selected, so any result serves for them. */
SIMD_CLONES static void divide(int64_t *restrict out, const int64_t *a, const int64_t *b,
                               size_t count)
{
    if (!are_small(a, count) || !are_small(b, count)) {
        for (size_t i = 0; i < count; i++)
            out[i] = b[i] == 0 || b[i] == -1 ? (int64_t)(0 - (uint64_t)a[i]) : a[i] / b[i];
        return;
    }
    /* The nearest integer to the quotient is at most one too far from zero. */
    for (size_t i = 0; i < count; i++) {
        double exact = small_to_real(a[i]) / small_to_real(b[i] | (b[i] == 0));
        int64_t nearest = whole_to_small(exact);
        out[i] = nearest - (fabs(small_to_real(nearest)) > fabs(exact) ? (nearest >> 63) | 1 : 0);
    }
}

SIMD_CLONES static void on_integers(Operator op, int64_t *restrict out, const int64_t *a,
                                    const int64_t *b, size_t count)
{
    switch (op) {
        COMPARISONS(out);
    case OP_ADD:
        EACH_LANE(out[i] = (int64_t)((uint64_t)a[i] + (uint64_t)b[i]));
    case OP_SUBTRACT:
        EACH_LANE(out[i] = (int64_t)((uint64_t)a[i] - (uint64_t)b[i]));
    case OP_MULTIPLY:
        EACH_LANE(out[i] = (int64_t)((uint64_t)a[i] * (uint64_t)b[i]));
    case OP_DIVIDE:
        divide(out, a, b, count);
        break;
    case OP_REMAINDER:
        divide(out, a, b, count);
        EACH_LANE(out[i] = (int64_t)((uint64_t)a[i] - (uint64_t)out[i] * (uint64_t)b[i]));
    case OP_BIT_AND:
        EACH_LANE(out[i] = a[i] & b[i]);
    case OP_BIT_OR:
        EACH_LANE(out[i] = a[i] | b[i]);
    case OP_BIT_XOR:
        EACH_LANE(out[i] = a[i] ^ b[i]);
    case OP_SHIFT_LEFT:
        EACH_LANE(out[i] = (int64_t)((uint64_t)a[i] << b[i]));
    case OP_SHIFT_RIGHT:
        EACH_LANE(out[i] = a[i] >> b[i]);
    default:
        EACH_LANE(out[i] = (int64_t)((uint64_t)a[i] >> b[i]));
    }
}

SIMD_CLONES static void on_reals(Operator op, Lanes *restrict out, const double *a, const double *b,
                                 size_t count)
{
    switch (op) {
        COMPARISONS(out->integers);
    case OP_ADD:
        EACH_LANE(out->reals[i] = a[i] + b[i]);
    case OP_SUBTRACT:
        EACH_LANE(out->reals[i] = a[i] - b[i]);
    case OP_MULTIPLY:
        EACH_LANE(out->reals[i] = a[i] * b[i]);
    case OP_DIVIDE:
        EACH_LANE(out->reals[i] = a[i] / b[i]);
    default:
        EACH_LANE(out->reals[i] = fmod(a[i], b[i]));
    }
}

SIMD_CLONES static void cast(ScriptType from, ScriptType to, Lanes *restrict out, const Lanes *in,
                             size_t count)
{
    if (from >= SCRIPT_FLOAT) {
        switch (to) {
        case SCRIPT_FLOAT:
            EACH_LANE(out->reals[i] = (float)in->reals[i]);
        case SCRIPT_LONG:
            EACH_LANE(out->integers[i] = real_to_long(in->reals[i]));
        default:
            EACH_LANE(out->integers[i] = real_to_int(in->reals[i]));
        }
        return;
    }
    switch (to) {
    case SCRIPT_INT:
        EACH_LANE(out->integers[i] = (int32_t)in->integers[i]);
    case SCRIPT_FLOAT:
        EACH_LANE(out->reals[i] = (float)in->integers[i]);
    default:
        if (are_small(in->integers, count)) {
            EACH_LANE(out->reals[i] = small_to_real(in->integers[i]));
        }
        EACH_LANE(out->reals[i] = (double)in->integers[i]);
    }
}

SIMD_CLONES static void on_math(const Instruction *step, double *restrict out, size_t count)
{
    const double *a = step->a->reals, *b = step->b ? step->b->reals : a;
    int variant = step->method->variant;
    if (step->opcode == DO_BINARY_MATH) {
        switch (variant) {
        case MATH_MIN:
            EACH_LANE(out[i] = real_min(a[i], b[i]));
        case MATH_MAX:
            EACH_LANE(out[i] = real_max(a[i], b[i]));
        default:
            EACH_LANE(out[i] = binary_math[variant](a[i], b[i]));
        }
        return;
    }
    switch (variant) {
    case MATH_ABS:
        EACH_LANE(out[i] = fabs(a[i]));
    case MATH_SQRT:
        EACH_LANE(out[i] = sqrt(a[i]));
    case MATH_FLOOR:
        EACH_LANE(out[i] = floor(a[i]));
    case MATH_CEIL:
        EACH_LANE(out[i] = ceil(a[i]));
    default:
        EACH_LANE(out[i] = unary_math[variant](a[i]));
    }
}

static void call_each(ScriptRun *run, const Instruction *step, int64_t *faults, size_t count)
{
    ScriptValue args[ARGUMENTS_MAX], wanted = step->prototype;
    const Argument *receiver = step->arguments, *given = receiver + 1;
    Call call = {.run = run,
                 .self = receiver->value,
                 .args = args,
                 .count = step->count - 1,
                 .variant = step->method->variant,
                 .owner = step->owner};
    run_prepare(run);
    for (size_t i = 0; i < count; i++) {
        if (!step->a->integers[i] || faults[i])
            continue;
        if (receiver->lanes)
            call.self.integer = receiver->lanes->integers[i];
        for (uint32_t at = 0; at < call.count; at++) {
            args[at] = given[at].value;
            if (given[at].lanes)
                args[at].integer = given[at].lanes->integers[i];
        }
        ScriptValue result =
            call.count ? method_invoke(step->method, &call) : step->method->call(&call);
        faults[i] = result.type != wanted.type || result.detail != wanted.detail ||
                    result.zone != wanted.zone || result.len;
        step->out->integers[i] = result.integer;
    }
}

/* Rows `start` to `start + count` of the batch. */
SIMD_CLONES static void execute(ScriptRun *run, const Instruction *step, const float *scores,
                                size_t start, size_t count, int64_t *restrict faults)
{
    Lanes *restrict out = step->out;
    const Lanes *a = step->a, *b = step->b, *c = step->c;
    int64_t fill = step->opcode == DO_COUNT ? 1 : step->ordinal;
    switch (step->opcode) {
    case DO_SCORE:
        EACH_LANE(out->reals[i] = scores ? scores[start + i] : 0);
    case DO_FIRST:
        memcpy(out, (const int64_t *)step->column.firsts + start, count * sizeof(int64_t));
        break;
    case DO_COUNT:
    case DO_ORDINAL:
        if (step->column.counts) {
            memcpy(out, step->column.counts + start, count * sizeof(int64_t));
            break;
        }
        EACH_LANE(out->integers[i] = fill);
    case DO_INTEGER:
        on_integers(step->op, out->integers, a->integers, b->integers, count);
        break;
    case DO_REAL:
        on_reals(step->op, out, a->reals, b->reals, count);
        break;
    case DO_CAST:
        cast(step->from, step->to, out, a, count);
        break;
    case DO_SELECT:
        EACH_LANE(out->integers[i] =
                      (-a->integers[i] & b->integers[i]) | (~-a->integers[i] & c->integers[i]));
    case DO_UNARY_MATH:
    case DO_BINARY_MATH:
        on_math(step, out->reals, count);
        break;
    case DO_CALL:
        call_each(run, step, faults, count);
        break;
    case DO_FAULT:
        EACH_LANE(faults[i] |= a->integers[i] & (b->integers[i] == 0));
    }
}

void batch_read_columns(ScriptBatch *batch)
{
    ScriptDocs *docs = batch->run->docs;
    VEC_FOR_EACH(step, &batch->instructions) {
        if (step->opcode == DO_ORDINAL)
            step->ordinal = docs->ordinal(docs, step->field, step->text);
        else if (step->field)
            step->column = docs->column(docs, step->field);
    }
}

void batch_execute(ScriptBatch *batch, const float *scores, size_t start, size_t len,
                   int64_t *faults)
{
    memset(faults, 0, len * sizeof *faults);
    VEC_FOR_EACH(step, &batch->instructions) {
        bool all_present = step->opcode == DO_FAULT && step->field && !step->column.counts;
        if (!all_present)
            execute(batch->run, step, scores, start, len, faults);
    }
}

uint32_t script_batch_run(ScriptBatch *batch, uint32_t count, const float *scores, double *out,
                          uint32_t *faulty)
{
    batch_read_columns(batch);
    uint32_t fault_count = 0;
    for (uint32_t start = 0; start < count; start += LANES) {
        size_t len = MIN(count - start, (uint32_t)LANES);
        int64_t faults[LANES], any = 0;
        batch_execute(batch, scores, start, len, faults);
        memcpy(out + start, batch->result->reals, len * sizeof *out);
        for (size_t i = 0; i < len; i++)
            any |= faults[i];
        for (uint32_t i = 0; any && i < len; i++)
            if (faults[i])
                faulty[fault_count++] = start + i;
    }
    return fault_count;
}
