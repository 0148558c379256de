/* `min`, `max`, `sum`, `avg` and `value_count`: each is one number of a summary. */
#include "agg/metric/summary.h"
#include "agg/metric/value.h"

static bool min_metric(UNUSED const Agg *agg, const void *result, Str key, double *value)
{
    *value = summary_of(result).min;
    return metric_is_value(key);
}

static bool max_metric(UNUSED const Agg *agg, const void *result, Str key, double *value)
{
    *value = summary_of(result).max;
    return metric_is_value(key);
}

static bool sum_metric(const Agg *agg, const void *result, Str key, double *value)
{
    *value = agg_scaled(agg, sum_total(summary_of(result).sum));
    return metric_is_value(key);
}

static bool avg_metric(UNUSED const Agg *agg, const void *result, Str key, double *value)
{
    *value = summary_average(summary_of(result));
    return metric_is_value(key);
}

static bool count_metric(const Agg *agg, const void *result, Str key, double *value)
{
    *value = (double)agg_scaled_count(agg, summary_of(result).count);
    return metric_is_value(key);
}

#define NUMBER_STAGES SUMMARY_STAGES, .values = VALUES_NUMBERS, .render = metric_render_number

const AggType min_agg_type = {
    .name = "min", .variant = SUMMARY_EXTREMES, .metric = min_metric, NUMBER_STAGES};
const AggType max_agg_type = {
    .name = "max", .variant = SUMMARY_EXTREMES, .metric = max_metric, NUMBER_STAGES};
const AggType sum_agg_type = {
    .name = "sum", .variant = SUMMARY_SUM, .metric = sum_metric, NUMBER_STAGES};
const AggType avg_agg_type = {
    .name = "avg", .variant = SUMMARY_SUM, .metric = avg_metric, NUMBER_STAGES};
const AggType value_count_agg_type = {
    .name = "value_count",
    .values = VALUES_ANY,
    .render = metric_render_count,
    .metric = count_metric,
    SUMMARY_STAGES,
};
