/* `derivative`, `serial_diff` and `cumulative_sum`: each bucket against those before it. */
#include "agg/pipeline/pipeline.h"
#include "base/units.h"
#include <limits.h>
#include <math.h>

typedef struct DerivativePipeline {
    Pipeline base;
    int64_t unit_millis; /* 0 for none. */
} DerivativePipeline;

typedef struct Derivative {
    double value;
    double units; /* Between the two buckets; not above 0 when there is no unit. */
} Derivative;

static bool derivative_parse(Agg *agg, UNUSED Arena *arena, const Json *member, Error *err)
{
    /* The longer ones are averages over the Gregorian calendar. */
    static const struct {
        const char *name, *symbol;
        int64_t seconds;
    } units[] = {{"second", "1s", 1},        {"minute", "1m", 60},    {"hour", "1h", 3600},
                 {"day", "1d", 86400},       {"week", "1w", 604800},  {"month", "1M", 2629746},
                 {"quarter", "1q", 7889238}, {"year", "1y", 31556952}};
    int64_t *millis = &((DerivativePipeline *)agg)->unit_millis;
    Str text;
    if (!json_key_is(member, "unit"))
        return agg_option_unknown("derivative", member, err);
    if (!json_read_string(member, &text, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (str_is(text, units[i].name) || str_is(text, units[i].symbol)) {
            *millis = units[i].seconds * 1000;
            return true;
        }
    }
    return units_parse_millis(text, "derivative.unit", millis, err) &&
           (*millis > 0 || error_set(err, ERR_ILLEGAL_ARGUMENT, "[unit] must be at least 1ms"));
}

static bool derivative_run(const PipelineRun *run, Error *err)
{
    int64_t unit = ((const DerivativePipeline *)run->pipeline)->unit_millis;
    const ShownBucket *buckets = run->shown->buckets.items;
    const PathValue *values = pipeline_read_all(run, run->pipeline->gaps, err);
    for (size_t i = 1; values && i < run->shown->buckets.len; i++) {
        if (values[i].is_absent || values[i - 1].is_absent)
            continue;
        Derivative result = {values[i].number - values[i - 1].number, 0};
        double key, previous;
        if (unit && shown_key_number(&buckets[i], &key) &&
            shown_key_number(&buckets[i - 1], &previous))
            result.units = (key - previous) / (double)unit;
        pipeline_put(run, i, &result, sizeof result);
    }
    return values != NULL;
}

static double normalized(const Derivative *derivative)
{
    return derivative->units > 0 ? derivative->value / derivative->units : derivative->value;
}

static bool derivative_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    simple_value_render(agg, result, render, err);
    if (!(((const Derivative *)result)->units > 0))
        return true;
    double value = normalized(result);
    if (!isfinite(value)) {
        json_put_null(render->out, "normalized_value");
        return true;
    }
    json_put_double(render->out, "normalized_value", value);
    if (agg_render_has_text(render, agg))
        json_put_string(render->out, "normalized_value_as_string",
                        agg_render_double_text(render, agg, value));
    return true;
}

static bool derivative_metric(const Agg *agg, const void *result, Str key, double *value)
{
    if (!str_is(key, "normalized_value"))
        return simple_value_metric(agg, result, key, value);
    *value = result ? normalized(result) : NAN;
    return true;
}

typedef struct SerialDiffPipeline {
    Pipeline base;
    int lag; /* 0 when not given. */
} SerialDiffPipeline;

static bool serial_diff_parse(Agg *agg, UNUSED Arena *arena, const Json *member, Error *err)
{
    int *lag = &((SerialDiffPipeline *)agg)->lag;
    if (!json_key_is(member, "lag"))
        return agg_option_unknown("serial_diff", member, err);
    return json_read_int(member, INT_MIN, INT_MAX, lag, err) &&
           (*lag > 0 ||
            error_set(err, ERR_PARSING,
                      "Lag must be a positive, non-zero integer. Value supplied was [%d] in [%.*s]",
                      *lag, STR_ARG(agg->name)));
}

static bool serial_diff_run(const PipelineRun *run, Error *err)
{
    size_t lag = (size_t)MAX(((const SerialDiffPipeline *)run->pipeline)->lag, 1);
    const PathValue *values = pipeline_read_all(run, run->pipeline->gaps, err);
    for (size_t i = lag; values && i < run->shown->buckets.len; i++) {
        double difference = values[i].number - values[i - lag].number;
        if (!isnan(difference))
            pipeline_put(run, i, &difference, sizeof difference);
    }
    return values != NULL;
}

static bool cumulative_sum_run(const PipelineRun *run, Error *err)
{
    const PathValue *values = pipeline_read_all(run, GAP_INSERT_ZEROS, err);
    double sum = 0;
    for (size_t i = 0; values && i < run->shown->buckets.len; i++) {
        sum += values[i].is_absent ? 0 : values[i].number;
        pipeline_put(run, i, &sum, sizeof sum);
    }
    return values != NULL;
}

const PipelineType derivative_pipeline_type = {{.name = "derivative",
                                                .family = AGG_PIPELINE,
                                                .agg_size = sizeof(DerivativePipeline),
                                                .parse = derivative_parse,
                                                .render = derivative_render,
                                                .metric = derivative_metric},
                                               .place = INSIDE_FULL_HISTOGRAM,
                                               .options = TAKES_USUAL,
                                               .run = derivative_run};
const PipelineType serial_diff_pipeline_type = {{.name = "serial_diff",
                                                 .agg_size = sizeof(SerialDiffPipeline),
                                                 .parse = serial_diff_parse,
                                                 SIMPLE_VALUE_STAGES},
                                                .place = INSIDE_HISTOGRAM,
                                                .options = TAKES_USUAL,
                                                .run = serial_diff_run};
const PipelineType cumulative_sum_pipeline_type = {{.name = "cumulative_sum", SIMPLE_VALUE_STAGES},
                                                   .place = INSIDE_HISTOGRAM,
                                                   .options = TAKES_PATH | TAKES_FORMAT,
                                                   .run = cumulative_sum_run};
