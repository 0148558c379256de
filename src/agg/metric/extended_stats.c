/* `extended_stats`: a summary of the values, and one of their squares. */
#include "agg/metric/extended_stats.h"
#include "codec/sketch/wire.h"

typedef struct ExtendedAgg {
    Agg base;
    double sigma;
} ExtendedAgg;

typedef struct ExtendedCollector {
    SummaryCollector values, squares;
    VEC(double) squared;
} ExtendedCollector;

enum {
    SUMS = 5,
    SPREADS = 6,
    BOUNDS = 6,
    FIRST_BOUND = SUMS + SPREADS,
    ALL = FIRST_BOUND + BOUNDS
};
enum { SUM = 3 };

static const MetricName names[ALL] = {
    METRIC_NAME("min"),
    METRIC_NAME("max"),
    METRIC_NAME("avg"),
    METRIC_NAME("sum"),
    METRIC_NAME("sum_of_squares"),
    METRIC_NAME("variance"),
    METRIC_NAME("variance_population"),
    METRIC_NAME("variance_sampling"),
    METRIC_NAME("std_deviation"),
    METRIC_NAME("std_deviation_population"),
    METRIC_NAME("std_deviation_sampling"),
    METRIC_NAME("std_upper"),
    METRIC_NAME("std_lower"),
    METRIC_NAME("std_upper_population"),
    METRIC_NAME("std_lower_population"),
    METRIC_NAME("std_upper_sampling"),
    METRIC_NAME("std_lower_sampling"),
};

static double squared_distances(const ExtendedSummary *summary)
{
    const Summary *values = &summary->values;
    if (values->count == 0 || !isfinite(sum_total(summary->squares)))
        return values->count && values->min == values->max ? 0 : NAN;
    long double sum = (long double)values->sum.value + values->sum.error;
    long double squares = (long double)summary->squares.value + summary->squares.error;
    /* Rounding may leave a little of a difference that is 0. */
    return values->min == values->max ? 0 : fmax((double)(squares - sum * sum / values->count), 0);
}

static void list_values(const ExtendedSummary *summary, double sigma, double values[ALL])
{
    Summary plain = summary->values;
    double mean = summary_average(plain), distances = squared_distances(summary);
    double population = plain.count > 0 ? distances / (double)plain.count : NAN;
    double sampling = plain.count > 1 ? distances / (double)(plain.count - 1) : NAN;
    double reach = sigma * sqrt(population), sampling_reach = sigma * sqrt(sampling);
    const double listed[ALL] = {plain.min,
                                plain.max,
                                mean,
                                sum_total(plain.sum),
                                sum_total(summary->squares),
                                population,
                                population,
                                sampling,
                                sqrt(population),
                                sqrt(population),
                                sqrt(sampling),
                                mean + reach,
                                mean - reach,
                                mean + reach,
                                mean - reach,
                                mean + sampling_reach,
                                mean - sampling_reach};
    memcpy(values, listed, sizeof listed);
}

bool extended_summary_metric(const ExtendedSummary *summary, double sigma, Str key, double *value)
{
    double values[ALL];
    list_values(summary, sigma, values);
    *value = (double)summary->values.count;
    return str_is(key, "count") || metric_pick(names, values, ALL, key, value);
}

static void put_number(const char *name, double value, bool is_present, JsonWriter *out)
{
    if (is_present)
        json_put_double(out, name, value);
    else
        json_put_null(out, name);
}

static const char *bound_name(size_t at)
{
    return names[at].name + strlen("std_");
}

void extended_summary_render(const Agg *agg, const ExtendedSummary *summary, double sigma,
                             AggRender *render)
{
    JsonWriter *out = render->out;
    bool has_values = summary->values.count > 0;
    double values[ALL];
    list_values(summary, sigma, values);
    json_put_int(out, "count", summary->values.count);
    for (size_t i = 0; i < FIRST_BOUND; i++)
        put_number(names[i].name, values[i], has_values || i == SUM, out);
    json_put_object(out, "std_deviation_bounds");
    for (size_t i = FIRST_BOUND; i < ALL; i++)
        put_number(bound_name(i), values[i], has_values, out);
    json_end_object(out);
    if (!has_values || !agg_render_has_text(render, agg))
        return;
    metric_put_texts(agg, names, values, FIRST_BOUND, render);
    json_put_object(out, "std_deviation_bounds_as_string");
    for (size_t i = FIRST_BOUND; i < ALL; i++)
        json_put_string(out, bound_name(i), agg_render_double_text(render, agg, values[i]));
    json_end_object(out);
}

static bool extended_parse(Agg *base, UNUSED Arena *arena, const Json *body, Error *err)
{
    ExtendedAgg *agg = (ExtendedAgg *)base;
    agg->sigma = 2;
    JSON_FOR_EACH(member, body) {
        if (!json_key_is(member, "sigma")) {
            if (!agg_read_common_option(base, member, err))
                return false;
        } else if (!json_read_double(member, &agg->sigma, err)) {
            return false;
        } else if (!(agg->sigma >= 0)) {
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[sigma] must be greater than or equal to 0. Found [%.*s] in [%.*s]",
                             STR_ARG(member->text), STR_ARG(base->name));
        }
    }
    return true;
}

SIMD_CLONES static void square(const double *values, uint32_t count, double *restrict squares)
{
    for (uint32_t i = 0; i < count; i++)
        squares[i] = values[i] * values[i];
}

static bool extended_collect(Collector *base, const AggBatch *batch, Error *err)
{
    ExtendedCollector *collector = (ExtendedCollector *)base;
    ColumnValues values;
    collector->squares.base.arena = base->arena;
    if (!values_read_doubles(&base->values, &batch->docs, &values, err) ||
        !agg_reserve(base->arena, &collector->squared, values.count, err))
        return false;
    ColumnValues squares = {values.count, values.rows, {.doubles = collector->squared.items}};
    square(values.doubles, values.count, collector->squared.items);
    return summary_add(&collector->values, batch, values, SUMMARY_SUM | SUMMARY_EXTREMES, err) &&
           summary_add(&collector->squares, batch, squares, SUMMARY_SUM, err);
}

static bool extended_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                            UNUSED Error *err)
{
    Summary values = summary_of(NULL), squares = values;
    VEC_FOR_EACH(slot, &slots) {
        ExtendedCollector *collector = agg_slot_collector(finish, bound->agg, *slot);
        summary_take(&collector->values, slot->owner, &values);
        summary_take(&collector->squares, slot->owner, &squares);
    }
    ExtendedSummary total = {values, squares.sum};
    *result = values.count ? arena_copy(finish->arena, &total, sizeof total) : NULL;
    return true;
}

static bool extended_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                           void **result, Error *err)
{
    for (size_t i = 1; i < count; i++)
        sum_merge(&((ExtendedSummary *)parts[0])->squares, ((ExtendedSummary *)parts[i])->squares);
    return summary_merge(agg, parts, count, arena, result, err);
}

static void extended_transfer(UNUSED const Agg *agg, void **result, Transfer *t)
{
    ExtendedSummary *summary = transfer_object(t, result, sizeof *summary);
    summary_transfer_parts(t, &summary->values, SUMMARY_SUM | SUMMARY_EXTREMES);
    transfer_sum(t, &summary->squares);
}

static ExtendedSummary extended_of(const void *result)
{
    return result ? *(const ExtendedSummary *)result
                  : (ExtendedSummary){.values = summary_of(NULL)};
}

static bool extended_metric(const Agg *agg, const void *result, Str key, double *value)
{
    ExtendedSummary summary = extended_of(result);
    return extended_summary_metric(&summary, ((const ExtendedAgg *)agg)->sigma, key, value);
}

static bool extended_render(const Agg *agg, const void *result, AggRender *render,
                            UNUSED Error *err)
{
    ExtendedSummary summary = extended_of(result);
    extended_summary_render(agg, &summary, ((const ExtendedAgg *)agg)->sigma, render);
    return true;
}

const AggType extended_stats_agg_type = {
    .name = "extended_stats",
    .values = VALUES_NUMBERS,
    .agg_size = sizeof(ExtendedAgg),
    .collector_size = sizeof(ExtendedCollector),
    .parse = extended_parse,
    .collect = extended_collect,
    .finish = extended_finish,
    .merge = extended_merge,
    .transfer = extended_transfer,
    .render = extended_render,
    .metric = extended_metric,
};
