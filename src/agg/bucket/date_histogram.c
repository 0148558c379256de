/* `date_histogram`: a bucket for each calendar unit or fixed interval. Results are keyed by the
 * millisecond at which it starts. Tables are keyed as suits the dates that the shard holds. */
#include "agg/bucket/date_histogram.h"
#include "agg/buckets/intervals.h"
#include "agg/series/buckets.h"
#include "agg/values/range_field.h"
#include "agg/values/rounding_options.h"
#include "mapping/interval.h"
#include <math.h>

enum { EDGES_MAX = 1 << 17, EDGES_COMPARED_MAX = 6 };

/* The limits of its shape are the extended bounds. */
typedef struct DateHistogramAgg {
    IntervalsAgg base;
    Rounding rounding;
} DateHistogramAgg;

typedef struct BoundDateHistogram {
    BoundAgg base;
    enum {
        BY_STEP,  /* Buckets are equally long, and counted from `origin`. */
        BY_EDGE,  /* A bucket is its place in `edges`. */
        BY_START, /* There would be too many edges. */
    } keyed;
    int64_t origin;
    VEC(int64_t) edges;
    KeyRange kept; /* Starts within the hard bounds. */
} BoundDateHistogram;

typedef struct DateHistogramCollector {
    IntervalsCollector base;
    Rounding rounding;
} DateHistogramCollector;

static bool date_histogram_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    static const char *const own[] = {"calendar_interval", "fixed_interval", "offset", "time_zone",
                                      NULL};
    DateHistogramAgg *agg = (DateHistogramAgg *)base;
    return intervals_parse(&agg->base, arena, body, own, err) &&
           rounding_parse(&agg->rounding, &base->values.time_zone, body, arena, err);
}

/* Bounds are rounded without the offset. Absent ones are infinite. */
static bool read_bounds(const BoundAgg *bound, const Json *const given[2], double bounds[2],
                        Error *err)
{
    Rounding rounding = ((const DateHistogramAgg *)bound->agg)->rounding;
    rounding.shift = 0;
    for (size_t end = 0; end < 2; end++) {
        const Json *json = given[end];
        bounds[end] = end ? INFINITY : -INFINITY;
        if (!json)
            continue;
        double value;
        if (json->type == JSON_STRING
                ? !value_parse_double(&bound->source.format, json, bound->plan->shard->now_millis,
                                      &value, err)
                : !json_read_double(json, &value, err))
            return false;
        int64_t millis = values_convert_key(KEYS_REAL_TO_LONG, key_from_double(value));
        if (!rounding_check_millis(millis, json->key, err))
            return false;
        bounds[end] = (double)rounding_floor(&rounding, millis);
    }
    return true;
}

static bool bind_bounds(BoundDateHistogram *bound, Arena *arena, Error *err)
{
    const IntervalsAgg *agg = (const IntervalsAgg *)bound->base.agg;
    double *extended = arena_array(arena, double, 2), hard[2];
    if (!read_bounds(&bound->base, agg->extended_bounds, extended, err) ||
        !read_bounds(&bound->base, agg->hard_bounds, hard, err) ||
        !intervals_check_bounds(agg, extended, hard, err))
        return false;
    bound->base.shape.limits = extended;
    bound->base.shape.limit_count = 2;
    bound->kept = (KeyRange){agg->hard_bounds[0] ? (int64_t)hard[0] : -4 * ROUNDING_MAX_MILLIS,
                             agg->hard_bounds[1] ? (int64_t)hard[1] - 1 : 4 * ROUNDING_MAX_MILLIS};
    return true;
}

static bool list_edges(BoundDateHistogram *bound, Rounding *rounding, int64_t last,
                       const ShardContext *shard, Error *err)
{
    for (int64_t edge = bound->origin; edge <= last; edge = rounding_next(rounding, edge)) {
        if (!agg_reserve(shard->arena, &bound->edges, bound->edges.len + 1, err) ||
            !task_check(shard->task, err))
            return false;
        bound->edges.items[bound->edges.len++] = edge;
    }
    return true;
}

static int64_t start_after(const void *context, int64_t millis)
{
    Rounding rounding = *(const Rounding *)context;
    return rounding_next(&rounding, rounding_floor(&rounding, millis));
}

static bool spread_ranges(BoundDateHistogram *bound, const ShardContext *shard, Error *err)
{
    RangeSteps steps = {
        VALUE_DATE,
        {MAX(bound->kept.min, -ROUNDING_MAX_MILLIS), MIN(bound->kept.max + 1, ROUNDING_MAX_MILLIS)},
        bound->base.plan->max_buckets,
        &((const DateHistogramAgg *)bound->base.agg)->rounding,
        start_after};
    /* As in Elasticsearch, hard bounds cut the ranges, and the upper one is included. */
    if (bound->base.source.field && field_holds_intervals(bound->base.source.field))
        bound->kept = (KeyRange){-4 * ROUNDING_MAX_MILLIS, 4 * ROUNDING_MAX_MILLIS};
    return values_spread_ranges(&bound->base.source, &steps, shard, err);
}

static bool date_histogram_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    BoundDateHistogram *bound = (BoundDateHistogram *)base;
    Rounding rounding = ((const DateHistogramAgg *)base->agg)->rounding;
    if (!bind_bounds(bound, shard->arena, err) || !spread_ranges(bound, shard, err))
        return false;
    KeyRange dates = values_view_bounds(&base->source, shard->view);
    if (dates.min > dates.max)
        return true;
    Str field = base->agg->values.field;
    if (!rounding_check_millis(dates.min, field, err) ||
        !rounding_check_millis(dates.max, field, err))
        return false;
    bound->origin = rounding_floor(&rounding, dates.min);
    if (rounding_is_regular(&rounding, dates) && dates.max - bound->origin < INT64_C(1) << 50)
        return true;
    /* An edge costs about as much to work out as one document's bucket. */
    int64_t docs = 0;
    VEC_FOR_EACH(segment, shard->view)
        docs += segment->live_count;
    bound->keyed =
        (dates.max - dates.min) / rounding.length < MIN(docs, EDGES_MAX) ? BY_EDGE : BY_START;
    return bound->keyed == BY_START || list_edges(bound, &rounding, dates.max, shard, err);
}

static int64_t step_of(Collector *collector, int64_t millis)
{
    int64_t origin = ((const BoundDateHistogram *)collector->bound)->origin;
    return (millis - origin) / ((DateHistogramCollector *)collector)->rounding.length;
}

static void index_steps(Collector *collector, const int64_t *values, uint32_t count,
                        UNUSED KeyRange keys, KeyRange buckets, uint32_t *restrict indexes)
{
    int64_t length = ((DateHistogramCollector *)collector)->rounding.length;
    int64_t start = ((const BoundDateHistogram *)collector->bound)->origin + buckets.min * length;
    intervals_index_steps(values, count, start, length, (uint32_t)(buckets.max - buckets.min),
                          indexes);
}

static int64_t edge_of(Collector *collector, int64_t millis)
{
    const BoundDateHistogram *bound = (const BoundDateHistogram *)collector->bound;
    return (int64_t)sorted_keys_below(bound->edges.items + 1, bound->edges.len - 1, millis + 1);
}

/* Searches for all values together, so that no step waits for the one before. */
SIMD_CLONES static void index_edges(Collector *collector, const int64_t *values, uint32_t count,
                                    UNUSED KeyRange keys, KeyRange buckets,
                                    uint32_t *restrict indexes)
{
    const int64_t *edges =
        ((const BoundDateHistogram *)collector->bound)->edges.items + buckets.min;
    uint32_t span = (uint32_t)(buckets.max - buckets.min) + 1;
    for (uint32_t i = 0; i < count; i++)
        indexes[i] = 0;
    for (uint32_t edge = 1; span <= EDGES_COMPARED_MAX && edge < span; edge++) {
        for (uint32_t i = 0; i < count; i++)
            indexes[i] += values[i] >= edges[edge];
    }
    for (uint32_t left = span; span > EDGES_COMPARED_MAX && left > 1; left -= left / 2) {
        for (uint32_t i = 0, half = left / 2; i < count; i++)
            indexes[i] += half & -(uint32_t)(values[i] >= edges[indexes[i] + half]);
    }
}

static int64_t start_of(Collector *collector, int64_t millis)
{
    return rounding_floor(&((DateHistogramCollector *)collector)->rounding, millis);
}

static bool date_histogram_enter(Collector *base, Error *err)
{
    static const IntervalScale scales[] = {[BY_STEP] = {step_of, index_steps},
                                           [BY_EDGE] = {edge_of, index_edges},
                                           [BY_START] = {start_of, NULL}};
    DateHistogramCollector *collector = (DateHistogramCollector *)base;
    collector->rounding = ((const DateHistogramAgg *)base->agg)->rounding;
    return intervals_enter(&collector->base,
                           &scales[((const BoundDateHistogram *)base->bound)->keyed], err);
}

static bool date_histogram_accepts_spans(Collector *collector)
{
    return ((const BoundDateHistogram *)collector->bound)->keyed != BY_START &&
           spans_have_times(collector);
}

static bool date_histogram_collect_spans(Collector *collector, AggSpans spans, Error *err)
{
    const BoundDateHistogram *bound = (const BoundDateHistogram *)collector->bound;
    TimeGrid grid = {bound->origin, ((DateHistogramCollector *)collector)->rounding.length,
                     bound->edges.items, bound->edges.len};
    return intervals_check_buckets((IntervalsCollector *)collector, err) &&
           spans_collect_by_time(collector, spans, grid, err);
}

/* The first table key whose bucket starts at or after `millis`. */
static int64_t first_key_from(const BoundDateHistogram *bound, int64_t length, int64_t millis)
{
    if (bound->keyed == BY_STEP)
        return millis > bound->origin ? DIV_CEIL(millis - bound->origin, length) : 0;
    if (bound->keyed == BY_EDGE)
        return (int64_t)sorted_keys_below(bound->edges.items, bound->edges.len, millis);
    return millis;
}

const Rounding *date_histogram_rounding(const Agg *agg)
{
    return agg->type->parse == date_histogram_parse ? &((const DateHistogramAgg *)agg)->rounding
                                                    : NULL;
}

int64_t date_histogram_bucket_start(const BoundAgg *base, int64_t key)
{
    const BoundDateHistogram *bound = (const BoundDateHistogram *)base;
    if (bound->keyed == BY_STEP)
        return bound->origin + key * ((const DateHistogramAgg *)base->agg)->rounding.length;
    return bound->keyed == BY_EDGE ? bound->edges.items[key] : key;
}

static bool date_histogram_finish(const BoundAgg *base, AggFinish *finish, AggSlots slots,
                                  void **result, Error *err)
{
    const BoundDateHistogram *bound = (const BoundDateHistogram *)base;
    int64_t length = ((const DateHistogramAgg *)base->agg)->rounding.length;
    KeyRange kept = {first_key_from(bound, length, bound->kept.min),
                     first_key_from(bound, length, bound->kept.max + 1) - 1};
    BucketList *list = bucket_list_of_slots(base->agg, finish, slots, kept, err);
    if (!list)
        return false;
    VEC_FOR_EACH(bucket, list)
        bucket->key = date_histogram_bucket_start(base, bucket->key);
    *result = list;
    return true;
}

static void date_histogram_transfer(const Agg *agg, void **result, Transfer *t)
{
    KeyRange starts = {-4 * ROUNDING_MAX_MILLIS, 4 * ROUNDING_MAX_MILLIS};
    bucket_result_transfer(agg, result, (BucketRules){.range = starts}, t);
}

typedef struct DateSteps {
    IntervalSteps base;
    Rounding rounding;
} DateSteps;

static int64_t next_start(IntervalSteps *steps, int64_t key)
{
    return rounding_next(&((DateSteps *)steps)->rounding, key);
}

static bool date_histogram_render(const Agg *base, const void *result, AggRender *render,
                                  Error *err)
{
    const DateHistogramAgg *agg = (const DateHistogramAgg *)base;
    const AggShape *shape = &render->shapes[base->id];
    DateSteps steps = {{next_start, KEY_RANGE_NONE, false}, agg->rounding};
    if (shape->limit_count > 0 && fabs(shape->limits[0]) <= 4.0 * ROUNDING_MAX_MILLIS)
        steps.base.extent.min = (int64_t)shape->limits[0] + agg->rounding.shift;
    if (shape->limit_count > 0 && fabs(shape->limits[1]) <= 4.0 * ROUNDING_MAX_MILLIS)
        steps.base.extent.max = (int64_t)shape->limits[1] + agg->rounding.shift;
    return intervals_render(&agg->base, result, &steps.base, render, err);
}

const AggType date_histogram_agg_type = {
    .name = "date_histogram",
    .family = AGG_MULTI_BUCKET,
    .values = VALUES_WHOLE_DATES,
    .agg_size = sizeof(DateHistogramAgg),
    .bound_size = sizeof(BoundDateHistogram),
    .collector_size = sizeof(DateHistogramCollector),
    .parse = date_histogram_parse,
    .bind = date_histogram_bind,
    .enter = date_histogram_enter,
    .collect = intervals_collect,
    .spans = &(const SpanStages){date_histogram_accepts_spans, date_histogram_collect_spans},
    .finish = date_histogram_finish,
    .merge = bucket_list_merge,
    .transfer = date_histogram_transfer,
    .render = date_histogram_render,
};
