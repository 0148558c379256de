/* MovingFunctions: statistics and smoothing over a window of values. They pass over NaN. */
#include "script/library/library.h"
#include "script/run/containers.h"
#include <math.h>

typedef struct Series {
    double *values;
    uint32_t len;
    uint32_t given; /* With the NaNs. */
} Series;

static ScriptValue read_series(const Call *call, Series *series)
{
    ScriptRun *run = call->run;
    *series = (Series){.given = collection_size(run, call->args[0])};
    TRY(run_spend(run, series->given));
    TRY(run_reserve(run, series->given * sizeof(double)));
    series->values = run_alloc(run, series->given * sizeof(double));
    COLLECTION_FOR_EACH(item, run, call->args[0])
    {
        if (!script_is_number(item.value))
            return run_throw(run, "ClassCast", "MovingFunctions take an array of numbers");
        series->values[series->len] = script_real(item.value);
        series->len += !isnan(series->values[series->len]);
    }
    return script_null();
}

static ScriptValue summarize(const Call *call)
{
    Series series;
    TRY(read_series(call, &series));
    double max = NAN, min = NAN, sum = 0, weighted = 0, count = series.len;
    for (uint32_t i = 0; i < series.len; i++) {
        double value = series.values[i];
        max = max >= value ? max : value;
        min = min <= value ? min : value;
        sum += value;
        weighted += value * (i + 1);
    }
    double linear = series.len ? weighted / (count * (count + 1) / 2) : NAN;
    const double results[] = {max, min, sum, series.len ? sum / count : NAN, linear};
    return script_double(results[call->variant]);
}

static ScriptValue deviation(const Call *call)
{
    Series series;
    TRY(read_series(call, &series));
    double mean = call->args[1].real, squares = 0;
    for (uint32_t i = 0; i < series.len; i++)
        squares += (series.values[i] - mean) * (series.values[i] - mean);
    return script_double(series.len ? sqrt(squares / series.len) : NAN);
}

static double blend(double share, double fresh, double held)
{
    return share * fresh + (1 - share) * held;
}

/* Without a `beta` the trend stays 0, which makes it the plain exponential average. */
static ScriptValue smooth(const Call *call)
{
    Series series;
    TRY(read_series(call, &series));
    double level = series.len ? series.values[0] : NAN, trend = 0;
    for (uint32_t i = 1; i < series.len; i++) {
        double next = blend(call->args[1].real, series.values[i], level + trend);
        if (call->count > 2)
            trend = blend(call->args[2].real, next - level, trend);
        level = next;
    }
    return script_double(level);
}

/* One step ahead. Each season's factor takes the place of its value once that is used. */
static double forecast(double *values, uint32_t len, uint32_t period, const ScriptValue *shares,
                       bool multiplies)
{
    double level = 0, trend = 0;
    for (uint32_t i = 0; i < period; i++)
        level += values[i];
    level /= period;
    for (uint32_t i = 0; i < period; i++)
        values[i] = level == 0 ? 0 : values[i] / level;
    for (uint32_t i = period; i < len; i++) {
        double value = values[i], season = values[i - period];
        double next =
            blend(shares[0].real, multiplies ? value / season : value - season, level + trend);
        /* The additive form subtracts the trend, as Elasticsearch's does. */
        values[i] = blend(shares[2].real,
                          multiplies ? value / (level + trend) : value - (level - trend), season);
        trend = blend(shares[1].real, next - level, trend);
        level = next;
    }
    return multiplies ? (level + trend) * values[len - period]
                      : level + trend + values[len - period];
}

static ScriptValue holt_winters(const Call *call)
{
    static const double padding = 1e-10; /* Keeps a value of 0 from becoming a divisor. */
    Series series;
    TRY(read_series(call, &series));
    int64_t period = call->args[4].integer;
    if (call->args[5].type != SCRIPT_BOOLEAN || period < 1)
        return run_throw(call->run, "IllegalArgument",
                         "holtWinters takes a positive period and then a boolean");
    if (series.len == 0)
        return script_double(NAN);
    if (series.len < 2 * period)
        return run_throw(
            call->run, "IllegalArgument",
            "Holt-Winters aggregation requires at least (2 * period == 2 * %d == %lld) "
            "data-points to function.  Only [%u] were provided.",
            (int)period, 2LL * period, series.len);
    bool multiplies = call->args[5].integer;
    for (uint32_t i = 0; multiplies && i < series.len; i++)
        series.values[i] += padding;
    return script_double(
        forecast(series.values, series.len, (uint32_t)period, call->args + 1, multiplies));
}

#define MOVING "MovingFunctions"

const Method moving_methods[] = {
    STATIC(MOVING, "max, min, sum, unweightedAvg, linearWeightedAvg", "c", summarize),
    STATIC(MOVING, "stdDev", "cd", deviation),
    STATIC(MOVING, "ewma", "cd", smooth),
    STATIC(MOVING, "holt", "cdd", smooth),
    STATIC(MOVING, "holtWinters", "cdddio", holt_winters),
    {0},
};
