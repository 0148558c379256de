/* `histogram`: buckets of one width. A value is in step floor((value - offset) / interval).
 *
 * Tables are keyed by the step, or by its key_from_double if a shard's steps are too large for
 * that. Results are keyed by the key_from_double of where the bucket starts. */
#include "agg/buckets/intervals.h"
#include "agg/values/range_field.h"
#include <math.h>

#define STEP_MAX 0x1p51

typedef struct HistogramAgg {
    IntervalsAgg base;
    double interval, offset;
    double extended[2], hard[2];
} HistogramAgg;

typedef struct BoundHistogram {
    BoundAgg base;
    bool has_huge_steps;
    KeyRange kept; /* By the hard bounds. */
} BoundHistogram;

static bool read_finite(const Json *json, double *value, Error *err)
{
    return !json || (json_read_double(json, value, err) &&
                     (isfinite(*value) || error_set(err, ERR_ILLEGAL_ARGUMENT,
                                                    "[%.*s] must be finite", STR_ARG(json->key))));
}

static bool read_bounds(const Json *const given[2], double bounds[2], Error *err)
{
    bounds[0] = -INFINITY;
    bounds[1] = INFINITY;
    return read_finite(given[0], &bounds[0], err) && read_finite(given[1], &bounds[1], err);
}

static bool histogram_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    static const char *const own[] = {"interval", "offset", NULL};
    HistogramAgg *agg = (HistogramAgg *)base;
    if (!intervals_parse(&agg->base, arena, body, own, err) ||
        !read_finite(json_get(body, "interval"), &agg->interval, err) ||
        !read_finite(json_get(body, "offset"), &agg->offset, err) ||
        !read_bounds(agg->base.extended_bounds, agg->extended, err) ||
        !read_bounds(agg->base.hard_bounds, agg->hard, err))
        return false;
    if (agg->interval <= 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[interval] must be >0 for histogram aggregation [%.*s]",
                         STR_ARG(base->name));
    return intervals_check_bounds(&agg->base, agg->extended, agg->hard, err);
}

static double step_of(const HistogramAgg *agg, double value)
{
    return floor((value - agg->offset) / agg->interval);
}

static int64_t step_start(const HistogramAgg *agg, double step)
{
    return key_from_double(step * agg->interval + agg->offset);
}

static int64_t table_key(const BoundHistogram *bound, double step)
{
    return bound->has_huge_steps ? key_from_double(step + 0.0) : (int64_t)step;
}

static double table_step(const BoundHistogram *bound, int64_t key)
{
    return bound->has_huge_steps ? key_to_double(key) : (double)key;
}

/* The last step within a hard bound, which lies in `direction`. As in Elasticsearch, the bound
 * applies to step * interval, without the offset. */
static int64_t last_step_within(const BoundHistogram *bound, double limit, double direction)
{
    double interval = ((const HistogramAgg *)bound->base.agg)->interval;
    double step = round(limit / interval);
    if (step * interval * direction > limit * direction)
        step -= direction;
    return table_key(bound, bound->has_huge_steps ? step : fmin(fmax(step, -STEP_MAX), STEP_MAX));
}

/* The first value of the next step, which rounding may put a little off its start. */
static int64_t value_after(const void *context, int64_t key)
{
    const HistogramAgg *agg = context;
    double step = step_of(agg, key_to_double(key));
    int64_t low = key, high = MAX(step_start(agg, step + 1.5), key + 1);
    int64_t start = step_start(agg, step + 1);
    if (step_of(agg, key_to_double(start)) > step && step_of(agg, key_to_double(start - 1)) <= step)
        return MAX(start, key + 1);
    while ((uint64_t)high - (uint64_t)low > 1) {
        int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
        *(step_of(agg, key_to_double(middle)) > step ? &high : &low) = middle;
    }
    return high;
}

static bool spread_ranges(BoundAgg *bound, const ShardContext *shard, Error *err)
{
    const HistogramAgg *agg = (const HistogramAgg *)bound->agg;
    RangeSteps steps = {VALUE_DOUBLE,
                        {key_from_double(agg->hard[0]), key_from_double(agg->hard[1])},
                        bound->plan->max_buckets,
                        agg,
                        value_after};
    return values_spread_ranges(&bound->source, &steps, shard, err);
}

static bool histogram_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    if (!spread_ranges(base, shard, err))
        return false;
    BoundHistogram *bound = (BoundHistogram *)base;
    const HistogramAgg *agg = (const HistogramAgg *)base->agg;
    KeyRange keys = values_view_bounds(&base->source, shard->view);
    bound->has_huge_steps =
        keys.min <= keys.max &&
        !(step_of(agg, values_key_to_double(&base->source, keys.min)) > -STEP_MAX &&
          step_of(agg, values_key_to_double(&base->source, keys.max)) < STEP_MAX);
    bound->kept = (KeyRange){last_step_within(bound, agg->hard[0], -1),
                             last_step_within(bound, agg->hard[1], 1)};
    return true;
}

static int64_t bucket_of(Collector *collector, int64_t key)
{
    double value = values_key_to_double(&collector->bound->source, key);
    return table_key((const BoundHistogram *)collector->bound,
                     step_of((const HistogramAgg *)collector->agg, value));
}

/* As step_of, in operations that vectorize. Multiplying by the inverse would move values that lie
 * on an edge. */
static inline uint32_t index_of(double value, const HistogramAgg *agg, double first, uint32_t last)
{
    double steps = (value - agg->offset) / agg->interval;
    int32_t index = (int32_t)(steps - first);
    index -= index + first > steps;
    return MIN((uint32_t)index, last);
}

SIMD_CLONES static void index_values(Collector *collector, const int64_t *values, uint32_t count,
                                     KeyRange keys, KeyRange buckets, uint32_t *restrict indexes)
{
    const HistogramAgg *agg = (const HistogramAgg *)collector->agg;
    double first = (double)buckets.min;
    uint32_t last = (uint32_t)(buckets.max - buckets.min);
    if (value_kind_is_real(collector->bound->source.format.kind)) {
        for (uint32_t i = 0; i < count; i++)
            indexes[i] = index_of(key_to_double(values[i]), agg, first, last);
    } else if (keys.min >= INT32_MIN && keys.max <= INT32_MAX) {
        for (uint32_t i = 0; i < count; i++)
            indexes[i] = index_of((int32_t)values[i], agg, first, last);
    } else {
        for (uint32_t i = 0; i < count; i++)
            indexes[i] = index_of((double)values[i], agg, first, last);
    }
}

static bool histogram_enter(Collector *collector, Error *err)
{
    static const IntervalScale steps = {bucket_of, index_values}, huge_steps = {bucket_of, NULL};
    bool is_huge = ((const BoundHistogram *)collector->bound)->has_huge_steps;
    return intervals_enter((IntervalsCollector *)collector, is_huge ? &huge_steps : &steps, err);
}

static bool histogram_finish(const BoundAgg *base, AggFinish *finish, AggSlots slots, void **result,
                             Error *err)
{
    const BoundHistogram *bound = (const BoundHistogram *)base;
    BucketList *list = bucket_list_of_slots(base->agg, finish, slots, bound->kept, err);
    if (!list)
        return false;
    list->keys = BUCKET_KEYS_REAL;
    VEC_FOR_EACH(bucket, list)
        bucket->key = step_start((const HistogramAgg *)base->agg, table_step(bound, bucket->key));
    *result = list;
    return true;
}

static void histogram_transfer(const Agg *agg, void **result, Transfer *t)
{
    KeyRange reals = {key_from_double(-INFINITY), key_from_double(INFINITY)};
    bucket_result_transfer(agg, result, (BucketRules){.keys = BUCKET_KEYS_REAL, .range = reals}, t);
}

typedef struct HistogramSteps {
    IntervalSteps base;
    const HistogramAgg *agg;
} HistogramSteps;

static int64_t next_start(IntervalSteps *steps, int64_t key)
{
    const HistogramAgg *agg = ((HistogramSteps *)steps)->agg;
    int64_t next = step_start(agg, step_of(agg, key_to_double(key) + 1.5 * agg->interval));
    return MAX(next, key + 1);
}

static bool histogram_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const HistogramAgg *agg = (const HistogramAgg *)base;
    HistogramSteps steps = {{next_start, KEY_RANGE_NONE, true}, agg};
    if (agg->base.extended_bounds[0])
        steps.base.extent.min = step_start(agg, step_of(agg, agg->extended[0]));
    if (agg->base.extended_bounds[1])
        steps.base.extent.max = key_from_double(agg->extended[1] + 0.0);
    return intervals_render(&agg->base, result, &steps.base, render, err);
}

const AggType histogram_agg_type = {
    .name = "histogram",
    .family = AGG_MULTI_BUCKET,
    .values = VALUES_NUMBERS,
    .agg_size = sizeof(HistogramAgg),
    .bound_size = sizeof(BoundHistogram),
    .collector_size = sizeof(IntervalsCollector),
    .parse = histogram_parse,
    .bind = histogram_bind,
    .enter = histogram_enter,
    .collect = intervals_collect,
    .finish = histogram_finish,
    .merge = bucket_list_merge,
    .transfer = histogram_transfer,
    .render = histogram_render,
};
