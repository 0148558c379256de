/* `rate`: the sum or the number of values for each unit of time in a `date_histogram`'s bucket, or
 * how fast a counter rose in a bucket of `time_series`. The mapping decides which. */
#include "agg/bucket/date_histogram.h"
#include "agg/metric/summary.h"
#include "agg/metric/value.h"
#include "agg/series/counter.h"
#include "agg/values/rounding_options.h"
#include "codec/sketch/wire.h"
#include "mapping/preaggregated.h"

typedef struct RateAgg {
    Agg base;
    bool has_unit, has_mode, counts_values, counts_documents;
    CalendarUnit unit;
    Str unit_name;
    const Agg *histogram; /* The nearest above it; may be NULL. */
    bool is_by_series;
} RateAgg;

typedef struct BoundRate {
    BoundAgg base;
    bool is_counter;
} BoundRate;

typedef struct RateCollector {
    SummaryCollector summaries;
    CounterNotes counter;
} RateCollector;

typedef struct Rate {
    CompensatedSum amount;
    double units; /* In the bucket; 0 for a counter. */
    CounterHistory history;
} Rate;

static bool parse_option(RateAgg *agg, const Json *member, Error *err)
{
    static const char *const modes[] = {"sum", "value_count", NULL}, *const counting[] = {
                                                                         "value_count", NULL};
    if (json_key_is(member, "unit")) {
        agg->has_unit = true;
        return json_read_string(member, &agg->unit_name, err) &&
               (rounding_find_unit(agg->unit_name, &agg->unit) ||
                error_set(err, ERR_ILLEGAL_ARGUMENT, "Unsupported unit %.*s",
                          STR_ARG(member->text)));
    }
    if (!json_key_is(member, "mode"))
        return agg_read_common_option(&agg->base, member, err);
    agg->has_mode = true;
    agg->counts_values = agg_option_is_one_of(member, counting);
    return agg_option_is_one_of(member, modes) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[mode] of [rate] must be [sum] or [value_count], but was [%.*s]",
                     STR_ARG(member->text));
}

static bool rate_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    RateAgg *agg = (RateAgg *)base;
    JSON_FOR_EACH(member, body) {
        if (!parse_option(agg, member, err))
            return false;
    }
    for (const Agg *above = base->parent; above; above = above->parent) {
        agg->is_by_series |= strcmp(above->type->name, "time_series") == 0;
        if (!agg->histogram && date_histogram_rounding(above))
            agg->histogram = above;
    }
    if (json_get(body, "field") || json_get(body, "script"))
        return true;
    agg->counts_documents = true;
    base->values.field = DOC_COUNT_FIELD;
    base->values.has_kind = true;
    base->values.kind = VALUE_LONG;
    base->values.missing = json_parse(arena, STR("1"), err);
    return !agg->has_mode || error_set(err, ERR_ILLEGAL_ARGUMENT,
                                       "The mode parameter is only supported with field or script");
}

static bool has_months(CalendarUnit unit)
{
    return unit >= UNIT_MONTH;
}

static double months_in(CalendarUnit unit)
{
    return unit == UNIT_YEAR ? 12 : unit == UNIT_QUARTER ? 3 : 1;
}

/* A month is a twelfth of the mean Gregorian year. */
static double millis_in(CalendarUnit unit)
{
    return has_months(unit) ? months_in(unit) * 2629746e3 : (double)rounding_of_unit(unit).length;
}

static bool rate_bind(BoundAgg *bound, const ShardContext *shard, Error *err)
{
    const RateAgg *agg = (const RateAgg *)bound->agg;
    if (agg->counts_documents)
        bound->source.field = mapping_doc_count(shard->mapping);
    const Field *field = bound->source.field;
    bool is_counter = field && field->in_time_series && field->metric == METRIC_COUNTER;
    ((BoundRate *)bound)->is_counter = is_counter;
    if (is_counter && (!agg->is_by_series || agg->has_mode))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[rate] on the counter [%.*s] must be inside a [time_series] aggregation, "
                         "and takes no [mode]",
                         STR_ARG(field->path));
    if (is_counter ||
        (!agg->histogram && agg->is_by_series && bound->shape.knowledge == SHAPE_UNMAPPED))
        return true;
    if (!agg->histogram)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "The rate aggregation can only be used inside a date histogram "
                         "aggregation; inside a [composite] one it is not supported");
    const Rounding *rounding = date_histogram_rounding(agg->histogram);
    if (agg->has_unit && has_months(agg->unit) &&
        !(rounding->is_calendar && has_months(rounding->unit)))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Cannot use month-based rate unit [%.*s] with %s histogram, only week, "
                         "day, hour, minute and second are supported for this histogram",
                         STR_ARG(agg->unit_name),
                         rounding->is_calendar ? "non-month based calendar interval"
                                               : "fixed interval based");
    return true;
}

static bool is_counter(const BoundAgg *bound)
{
    return ((const BoundRate *)bound)->is_counter;
}

static bool rate_collect_spans(Collector *base, AggSpans spans, Error *err)
{
    return is_counter(base->bound)
               ? counter_note(&((RateCollector *)base)->counter, base, spans, err)
               : summary_spans.collect(base, spans, err);
}

static bool rate_collect(Collector *base, const AggBatch *batch, Error *err)
{
    if (!is_counter(base->bound))
        return summary_collect(base, batch, err);
    const SeriesTable *series = segment_series(base->run->segment->segment);
    return !series || rate_collect_spans(base, spans_of_batch(base, series, batch, false), err);
}

static double units_in_bucket(const RateAgg *agg, const AggFinish *finish)
{
    Rounding rounding = *date_histogram_rounding(agg->histogram);
    if (!agg->has_unit)
        return 1;
    if (!rounding.is_calendar || !has_months(rounding.unit))
        return (double)rounding.length / millis_in(agg->unit);
    if (has_months(agg->unit))
        return months_in(rounding.unit) / months_in(agg->unit);
    const OpenBucket *bucket = finish->open_bucket;
    while (bucket->agg != agg->histogram)
        bucket = bucket->outer;
    int64_t start =
        date_histogram_bucket_start(finish->plan->bound[agg->histogram->id], bucket->key);
    return (double)(rounding_next(&rounding, start) - start) / millis_in(agg->unit);
}

static const CounterNotes *notes_of(const Collector *collector)
{
    return &((const RateCollector *)collector)->counter;
}

static bool rate_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                        Error *err)
{
    const RateAgg *agg = (const RateAgg *)bound->agg;
    Rate rate = {0};
    if (is_counter(bound)) {
        if (!counter_read(bound, finish, slots, notes_of, &rate.history, err))
            return false;
    } else {
        if (!summary_finish(bound, finish, slots, result, err))
            return false;
        if (!*result)
            return true;
        Summary summary = summary_of(*result);
        rate.amount = agg->counts_values ? (CompensatedSum){(double)summary.count, 0} : summary.sum;
        rate.units = units_in_bucket(agg, finish);
    }
    *result = arena_copy(finish->arena, &rate, sizeof rate);
    return true;
}

static bool rate_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                       void **result, Error *err)
{
    Rate *total = *result = parts[0];
    for (size_t i = 1; i < count; i++) {
        const Rate *part = parts[i];
        if ((part->units == 0) != (total->units == 0))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "The field of [rate] aggregation [%.*s] is a counter in only some of "
                             "the indices",
                             STR_ARG(agg->name));
        sum_merge(&total->amount, part->amount);
        if (!counter_merge(&total->history, &part->history, agg->name, arena, err))
            return false;
    }
    return true;
}

static void rate_transfer(UNUSED const Agg *agg, void **result, Transfer *t)
{
    Rate *rate = transfer_object(t, result, sizeof *rate);
    transfer_sum(t, &rate->amount);
    transfer_double(t, &rate->units);
    transfer_vec(t, &rate->history, SIZE_MAX);
    VEC_FOR_EACH(stretch, &rate->history) {
        transfer_signed(t, &stretch->times.min);
        transfer_near(t, &stretch->times.max, stretch->times.min);
        transfer_double(t, &stretch->first);
        transfer_double(t, &stretch->last);
        transfer_double(t, &stretch->lost);
    }
}

static bool rate_metric(const Agg *base, const void *result, Str key, double *value)
{
    const RateAgg *agg = (const RateAgg *)base;
    const Rate *rate = result;
    if (rate && rate->units == 0)
        *value = counter_rise_per_milli(&rate->history) *
                 millis_in(agg->has_unit ? agg->unit : UNIT_SECOND);
    else
        *value = rate ? sum_total(rate->amount) / rate->units : 0;
    return metric_is_value(key);
}

static bool rate_render(const Agg *agg, const void *result, AggRender *render, UNUSED Error *err)
{
    double value;
    rate_metric(agg, result, STR_NONE, &value);
    metric_render_value(agg, value, !isnan(value), render);
    return true;
}

const AggType rate_agg_type = {
    .name = "rate",
    .values = VALUES_NUMBERS,
    .variant = SUMMARY_SUM,
    .agg_size = sizeof(RateAgg),
    .bound_size = sizeof(BoundRate),
    .collector_size = sizeof(RateCollector),
    .parse = rate_parse,
    .bind = rate_bind,
    .collect = rate_collect,
    .spans = &(const SpanStages){spans_have_plain_values, rate_collect_spans},
    .finish = rate_finish,
    .merge = rate_merge,
    .transfer = rate_transfer,
    .render = rate_render,
    .metric = rate_metric,
};
