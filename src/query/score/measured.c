/* A curve over a measure, as a score function. */
#include "query/score/measure.h"

enum { BISECTION_STEPS = 28 };
/* Keys that were found for one least value serve for those up to so many times higher. */
#define REUSE_RATIO 1.001

typedef struct Measured {
    ScoreFunction base;
    Measure measure;
    Curve curve;
    Str label;
} Measured;

typedef struct MeasuredRun {
    FunctionRun base;
    MeasureRun measure;
    double least; /* What `keys` were found for. */
    KeyRange keys;
} MeasuredRun;

static const Measured *measured_of(const FunctionRun *run)
{
    return (const Measured *)run->function;
}

static void measured_open(FunctionRun *run)
{
    ((MeasuredRun *)run)->measure = measure_open(&measured_of(run)->measure, run->workspace);
}

static bool measured_evaluate(FunctionRun *run, const DocBatch *batch, UNUSED const float *scores,
                              double *out, Error *err)
{
    const Measured *measured = measured_of(run);
    const MeasureRun *measure = &((MeasuredRun *)run)->measure;
    measure_read(measure, batch, out);
    curve_apply(&measured->curve, out, batch->count);
    uint32_t invalid = first_invalid_score(out, batch->count);
    if (LIKELY(invalid == batch->count))
        return true;
    double value;
    measure_read(
        measure,
        &(DocBatch){.window = batch->window, .count = 1, .offsets = batch->offsets + invalid},
        &value);
    if (isnan(value))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Missing value for field [%.*s]",
                         STR_ARG(measured->measure.field));
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "field value function must not produce negative scores, but got: [%s] for "
                     "field value: [%s]; consider using ln1p or log1p instead of ln or log",
                     double_text(out[invalid]).text, double_text(value).text);
}

static double measured_bound(FunctionRun *run, uint32_t window)
{
    const Measured *measured = measured_of(run);
    MeasureSpan span = measure_span(&((MeasuredRun *)run)->measure, window);
    double ends[3], bound = 0;
    uint32_t count = 0;
    if (span.low <= span.high) {
        ends[count++] = span.low;
        ends[count++] = span.high;
    }
    if (!span.complete)
        ends[count++] = measured->measure.missing;
    curve_apply(&measured->curve, ends, count);
    for (uint32_t i = 0; i < count; i++)
        bound = ends[i] >= 0 ? MAX(bound, ends[i]) : INFINITY;
    return bound;
}

/* Bisects for the measure at which the curve crosses `least`, so no curve needs an inverse. */
static KeyRange keys_reaching(const MeasuredRun *run, const Curve *curve, double least)
{
    MeasureSpan span = measure_span(&run->measure, NO_WINDOW);
    bool rises = curve_at(curve, span.low) < curve_at(curve, span.high);
    double good = rises ? span.high : span.low, bad = rises ? span.low : span.high;
    if (span.low < 0 || !isfinite(span.high) || !(curve_at(curve, bad) < least))
        return KEY_RANGE_ALL;
    for (int step = 0; step < BISECTION_STEPS; step++) {
        double middle = good / 2 + bad / 2;
        *(curve_at(curve, middle) < least ? &bad : &good) = middle;
    }
    return measure_keys(&run->measure, rises ? bad : span.low, rises ? span.high : bad);
}

static void measured_keep_from(FunctionRun *base, uint32_t window, double least, WindowBits *docs)
{
    MeasuredRun *run = (MeasuredRun *)base;
    const Measured *measured = measured_of(base);
    const Column *column = run->measure.column;
    if (!column)
        return;
    if (least < run->least || least > run->least * REUSE_RATIO) {
        run->keys = keys_reaching(run, &measured->curve, least);
        run->least = least;
    }
    if (run->keys.min <= column->bounds.min && run->keys.max >= column->bounds.max)
        return;
    ColumnReader *reader = workspace_reader(base->workspace, column);
    WindowBits valueless = {0};
    if (!column->dense && curve_at(&measured->curve, measured->measure.missing) >= least) {
        valueless = *docs;
        column_keep_present(reader, window, docs);
        window_and_not(&valueless, docs);
    }
    column_keep_range(reader, window, run->keys, docs);
    window_or(docs, &valueless);
}

static void measured_describe(const ScoreFunction *function, Buf *out)
{
    buf_append_str(out, ((const Measured *)function)->label);
}

const ScoreFunction *function_of_measure(Arena *arena, Measure measure, Curve curve, Str label)
{
    static const FunctionType type = {.run_size = sizeof(MeasuredRun),
                                      .open = measured_open,
                                      .evaluate = measured_evaluate,
                                      .bound = measured_bound,
                                      .keep_from = measured_keep_from,
                                      .describe = measured_describe};
    Measured *measured = arena_new(arena, Measured);
    *measured = (Measured){{&type, false}, measure, curve, label};
    return &measured->base;
}
