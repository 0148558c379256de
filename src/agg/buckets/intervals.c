#include "agg/buckets/intervals.h"
#include <math.h>

enum { INDEXED_SPAN_MAX = 1 << 28 };

static bool parse_bounds(const Json *json, const Json *bounds[2], const char *type, Error *err)
{
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json) {
        bool is_max = json_key_is(member, "max");
        if (!is_max && !json_key_is(member, "min"))
            return agg_option_unknown("bounds", member, err);
        if (member->type == JSON_NULL)
            continue;
        if (!agg_option_expect_scalar(type, member, err))
            return false;
        bounds[is_max] = member;
    }
    return true;
}

bool intervals_parse(IntervalsAgg *agg, Arena *arena, const Json *body, const char *const *own,
                     Error *err)
{
    Agg *base = &agg->base;
    JSON_FOR_EACH(member, body) {
        bool ok = true;
        if (json_key_is(member, "min_doc_count"))
            ok = agg_option_read_count(member, "minDocCount", 0, base->name, &agg->min_doc_count,
                                       err);
        else if (json_key_is(member, "keyed"))
            ok = json_read_bool(member, &agg->keyed, err);
        else if (json_key_is(member, "extended_bounds"))
            ok = parse_bounds(member, agg->extended_bounds, base->type->name, err);
        else if (json_key_is(member, "hard_bounds"))
            ok = parse_bounds(member, agg->hard_bounds, base->type->name, err);
        else if (!json_key_is(member, "order") && !agg_option_is_listed(member, own))
            ok = agg_read_common_option(base, member, err);
        if (!ok)
            return false;
    }
    base->drops_buckets = agg->min_doc_count > 1;
    base->has_hard_bounds = agg->hard_bounds[0] || agg->hard_bounds[1];
    return bucket_order_parse(&agg->order, base, json_get(body, "order"), false, arena, err);
}

static Str bound_text(const Json *bound)
{
    return bound ? bound->text : STR("");
}

static bool check_ends(const Agg *agg, const char *name, const Json *const given[2],
                       const double ends[2], Error *err)
{
    return !(ends[0] > ends[1]) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[%s.min][%.*s] cannot be greater than [%s.max][%.*s] for histogram "
                     "aggregation [%.*s]",
                     name, STR_ARG(bound_text(given[0])), name, STR_ARG(bound_text(given[1])),
                     STR_ARG(agg->name));
}

bool intervals_check_bounds(const IntervalsAgg *agg, const double extended[2], const double hard[2],
                            Error *err)
{
    const Json *const *soft = agg->extended_bounds, *const *firm = agg->hard_bounds;
    if (!check_ends(&agg->base, "extended_bounds", soft, extended, err) ||
        !check_ends(&agg->base, "hard_bounds", firm, hard, err))
        return false;
    if ((soft[0] && extended[0] < hard[0]) || (soft[1] && extended[1] > hard[1]))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Extended bounds have to be inside hard bounds, hard bounds: "
                         "[%.*s--%.*s], extended bounds: [%.*s--%.*s]",
                         STR_ARG(bound_text(firm[0])), STR_ARG(bound_text(firm[1])),
                         STR_ARG(bound_text(soft[0])), STR_ARG(bound_text(soft[1])));
    return true;
}

static KeyRange buckets_of(IntervalsCollector *collector, KeyRange keys)
{
    if (keys.min > keys.max)
        return keys;
    Collector *base = &collector->table.base;
    return (KeyRange){collector->scale->bucket_of(base, keys.min),
                      collector->scale->bucket_of(base, keys.max)};
}

bool intervals_enter(IntervalsCollector *collector, const IntervalScale *scale, Error *err)
{
    collector->scale = scale;
    collector->earlier_slots = collector->table.slots_used;
    KeyRange keys = scale->index ? collector->table.base.values.bounds : KEY_RANGE_NONE;
    return bucket_table_enter(&collector->table, buckets_of(collector, keys), false, err);
}

bool intervals_check_buckets(const IntervalsCollector *collector, Error *err)
{
    const Collector *base = &collector->table.base;
    int64_t limit = base->run->plan->max_buckets;
    /* A parent's bucket may be another owner in each segment, and two in one: paged and hashed. */
    size_t sure = collector->table.slots_used - (base->agg->parent ? collector->earlier_slots : 0);
    for (const Agg *agg = base->agg; agg && (int64_t)sure > limit; agg = agg->parent) {
        if (agg->drops_buckets || agg->has_hard_bounds)
            return true;
        sure /= agg->parent ? 2 : 1;
    }
    return agg_check_bucket_count((int64_t)sure, limit, err);
}

bool intervals_collect(Collector *base, const AggBatch *batch, Error *err)
{
    IntervalsCollector *collector = (IntervalsCollector *)base;
    WindowValues window;
    if (!values_window(&base->values, batch->docs.window, &window))
        return true;
    KeyRange buckets = buckets_of(collector, window.bounds);
    if (buckets.min == buckets.max && window.all_have)
        return bucket_table_collect_key(&collector->table, batch, buckets.min, err);

    ColumnValues values;
    if (!intervals_check_buckets(collector, err) ||
        !values_read_keys(&base->values, &batch->docs, &values, err) ||
        !agg_reserve(base->arena, &collector->scratch, values.count, err))
        return false;
    uint64_t width = (uint64_t)buckets.max - (uint64_t)buckets.min;
    if (collector->scale->index && width < INDEXED_SPAN_MAX) {
        uint32_t *indexes = (uint32_t *)collector->scratch.items;
        collector->scale->index(base, values.keys, values.count, window.bounds, buckets, indexes);
        KeyIndexes keys = {values.count, values.rows, indexes, buckets.min, (uint32_t)width + 1};
        return bucket_table_collect_indexes(&collector->table, batch, keys, err);
    }
    for (uint32_t i = 0; i < values.count; i++)
        collector->scratch.items[i] = collector->scale->bucket_of(base, values.keys[i]);
    values.keys = collector->scratch.items;
    return bucket_table_collect_keys(&collector->table, batch, values, KEY_RANGE_ALL, err);
}

SIMD_CLONES void intervals_index_steps(const int64_t *values, uint32_t count, int64_t start,
                                       int64_t length, uint32_t last, uint32_t *restrict indexes)
{
    double inverse = 1 / (double)length;
    for (uint32_t i = 0; i < count; i++) {
        /* Under the exponent of 2^52, the bits of a smaller integer are that much more than it. The
         * half keeps the product further from an edge than its rounding error reaches. */
        double since =
            key_to_double(key_from_double(0x1p52) | (values[i] - start)) - (0x1p52 - 0.5);
        indexes[i] = MIN((uint32_t)(int32_t)(since * inverse), last);
    }
}

typedef VEC(Bucket) Buckets;

static bool show(Buckets *shown, Bucket bucket, AggRender *render, Error *err)
{
    if (!agg_render_count_bucket(render, err) ||
        !agg_reserve(render->arena, shown, shown->len + 1, err))
        return false;
    shown->items[shown->len++] = bucket;
    return true;
}

/* Shows empty buckets for the keys in `gap`, which begins at one. */
static bool show_gap(Buckets *shown, KeyRange gap, IntervalSteps *steps, AggRender *render,
                     Error *err)
{
    for (int64_t key = gap.min; key <= gap.max; key = steps->next(steps, key)) {
        if (!show(shown, (Bucket){.key = key}, render, err))
            return false;
    }
    return true;
}

static bool choose_buckets(const IntervalsAgg *agg, const BucketList *list, IntervalSteps *steps,
                           AggRender *render, Buckets *shown, Error *err)
{
    bool fills = agg->min_doc_count == 0;
    int64_t next = steps->extent.min;
    for (size_t i = 0; list && i < list->len; i++) {
        const Bucket *bucket = &list->items[i];
        if (fills && !show_gap(shown, (KeyRange){next, bucket->key - 1}, steps, render, err))
            return false;
        if (bucket->doc_count >= agg->min_doc_count && !show(shown, *bucket, render, err))
            return false;
        if (fills)
            next = steps->next(steps, bucket->key);
    }
    return !fills || show_gap(shown, (KeyRange){next, steps->extent.max}, steps, render, err);
}

static bool render_bucket(const IntervalsAgg *agg, const Bucket *bucket, bool key_is_real,
                          AggRender *render, Error *err)
{
    JsonWriter *out = render->out;
    bool has_text = agg_render_has_text(render, &agg->base);
    Str text = STR_NONE;
    if (has_text || agg->keyed)
        text = key_is_real ? agg_render_double_text(render, &agg->base, key_to_double(bucket->key))
                           : agg_render_key_text(render, &agg->base, bucket->key);
    if (agg->keyed)
        json_key_str(out, text);
    json_begin_object(out);
    if (has_text)
        json_put_string(out, "key_as_string", text);
    if (key_is_real)
        json_put_double(out, "key", key_to_double(bucket->key));
    else
        json_put_int(out, "key", bucket->key);
    if (!bucket_render_content(&agg->base, bucket, render, err))
        return false;
    json_end_object(out);
    return true;
}

bool intervals_render(const IntervalsAgg *agg, const BucketList *list, IntervalSteps *steps,
                      AggRender *render, Error *err)
{
    Buckets shown = {0};
    if ((list && !agg_reserve(render->arena, &shown, list->len, err)) ||
        !choose_buckets(agg, list, steps, render, &shown, err))
        return false;
    const int64_t *places = NULL;
    if (!bucket_order_is_by_key(&agg->order) || !agg->order.items[0].ascending) {
        BucketRanking ranking;
        if (!bucket_ranking_init(&ranking, &agg->order, shown.len, shown.len, render->arena, err))
            return false;
        for (size_t i = 0; i < shown.len; i++)
            bucket_ranking_offer(&ranking, (int64_t)i, shown.items[i].doc_count,
                                 shown.items[i].children);
        places = bucket_ranking_end(&ranking);
    }
    bucket_list_render_begin(render->out, agg->keyed);
    for (size_t i = 0; i < shown.len; i++) {
        const Bucket *bucket = &shown.items[places ? (size_t)places[i] : i];
        if (!render_bucket(agg, bucket, steps->keys_are_real, render, err))
            return false;
    }
    bucket_list_render_end(render->out, agg->keyed);
    return true;
}
