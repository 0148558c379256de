/* `top_metrics`: some fields of a bucket's best documents, read from columns once it is known which
 * those are. A hit's extra values are its metrics, with SORT_NO_TERM for one that it lacks. */
#include "agg/metric/top/top_metrics.h"
#include "agg/metric/top/best.h"
#include "agg/wire.h"
#include "base/map.h"
#include "collect/hit_wire.h"
#include "mapping/format_wire.h"
#include <inttypes.h>
#include <math.h>

enum { MAX_METRICS = 1024 };

const Setting setting_top_metrics_max_size = {.name = "index.top_metrics_max_size",
                                              .type = SETTING_INT,
                                              .fallback = "10",
                                              .flags = SETTING_DYNAMIC,
                                              .min = 1,
                                              .max = INT32_MAX};

typedef struct TopMetricsAgg {
    Agg base;
    Sort sort;
    int64_t size;
    VEC(ValuesSpec) metrics;
    /* By metric: an order or a pipeline reads it. They say so by asking for it as they are parsed.
     */
    bool *is_read;
} TopMetricsAgg;

typedef struct TopMetricsBound {
    BestBound best;
    ValuesSource *sources;
} TopMetricsBound;

/* A hit's origin: how its shard's mapping writes values. */
typedef struct ShardFormats {
    ValueFormat sort;
    int64_t missing_key; /* Of the sort. */
    ValueFormat metrics[];
} ShardFormats;

static size_t formats_size(const TopMetricsAgg *agg)
{
    return sizeof(ShardFormats) + agg->metrics.len * sizeof(ValueFormat);
}

static bool parse_metric(TopMetricsAgg *agg, Arena *arena, const Json *json, Error *err)
{
    ValuesSpec spec = {0};
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json) {
        if (!json_key_is(member, "field") && !json_key_is(member, "missing"))
            return agg_option_unknown("metrics", member, err);
        if (!values_spec_read(&spec, "top_metrics", member, err))
            return false;
    }
    if (spec.field.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[top_metrics] a metric needs a [field]");
    if (agg->metrics.len == MAX_METRICS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[top_metrics] takes at most [%d] metrics",
                         MAX_METRICS);
    VEC_FOR_EACH(other, &agg->metrics) {
        if (str_equals(other->field, spec.field))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "[top_metrics] has the metric [%.*s] twice",
                             STR_ARG(spec.field));
    }
    vec_push(arena, &agg->metrics, spec);
    return true;
}

static bool read_option(TopMetricsAgg *agg, Arena *arena, const Json *member, Error *err)
{
    if (json_key_is(member, "size"))
        return agg_option_read_count(member, "size", 1, agg->base.name, &agg->size, err);
    if (json_key_is(member, "sort"))
        return sort_parse(arena, member, &agg->sort, err) &&
               ((agg->sort.len == 1 && agg_option_item_count(member) == 1) ||
                error_set(err, ERR_ILLEGAL_ARGUMENT, "[sort] must contain exactly one sort"));
    if (!json_key_is(member, "metrics"))
        return agg_option_unknown("top_metrics", member, err);
    const Json *item = agg_option_first_item(member);
    for (size_t i = 0; i < agg_option_item_count(member); i++, item += item->span) {
        if (!parse_metric(agg, arena, item, err))
            return false;
    }
    return true;
}

static bool top_metrics_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    TopMetricsAgg *agg = (TopMetricsAgg *)base;
    agg->size = 1;
    JSON_FOR_EACH(member, body) {
        if (!read_option(agg, arena, member, err))
            return false;
    }
    if (agg->sort.len == 0 || agg->metrics.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Required [%s]",
                         agg->sort.len ? "metrics" : "sort");
    agg->is_read = arena_array(arena, bool, agg->metrics.len);
    base->needs_scores = sort_uses_score(agg->sort);
    return true;
}

static bool top_metrics_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    const TopMetricsAgg *agg = (const TopMetricsAgg *)base->agg;
    TopMetricsBound *bound = (TopMetricsBound *)base;
    int64_t limit = setting_int(&setting_top_metrics_max_size, shard->settings);
    if (agg->size > limit)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[top_metrics.size] must not be more than [%" PRId64 "] but was [%" PRId64
                         "]. This limit can be set by changing the [%s] index level setting.",
                         limit, agg->size, setting_top_metrics_max_size.name);
    bound->best.shard = shard;
    bound->best.size = (uint32_t)agg->size;
    bound->best.extra_values = agg->metrics.len;
    bound->sources = arena_array(shard->arena, ValuesSource, agg->metrics.len);
    for (size_t i = 0; i < agg->metrics.len; i++) {
        if (!values_source_bind(&bound->sources[i], &agg->metrics.items[i], VALUES_ANY,
                                "top_metrics", shard, err))
            return false;
        if (agg->is_read[i] && bound->sources[i].field && values_have_terms(&bound->sources[i]))
            return agg_option_unsupported(
                "top_metrics", "ordering by a metric that is no number, or a path to one", err);
    }
    if (!(bound->best.sort = sort_bind(agg->sort, shard, err)))
        return false;
    ShardFormats *formats = arena_alloc(shard->arena, formats_size(agg));
    formats->sort = bound->best.sort->keys->format;
    formats->missing_key = bound->best.sort->keys->missing.key;
    for (size_t i = 0; i < agg->metrics.len; i++)
        formats->metrics[i] = bound->sources[i].format;
    bound->best.origin = formats;
    return true;
}

/* Of several values, the first term or the average number. */
static bool read_metric(ValuesReader *reader, const DocBatch *doc, Arena *arena, SortValue *metric,
                        Error *err)
{
    ValueKind kind = reader->source->format.kind;
    ColumnValues values;
    if (!(value_kind_has_terms(kind) ? values_read_ordinals : values_read_keys)(reader, doc,
                                                                                &values, err))
        return false;
    if (values.count == 0) {
        *metric = (SortValue){.type = SORT_NO_TERM};
    } else if (value_kind_has_terms(kind)) {
        Str term = values_terms_get(&reader->terms, values.ordinals[0]);
        *metric = (SortValue){.type = SORT_TERM, .term = arena_copy_str(arena, term)};
    } else {
        *metric = (SortValue){.type = value_kind_is_real(kind) ? SORT_REAL : SORT_LONG,
                              .key = sort_mode_choose(MODE_AVG, kind, values.keys, values.count)};
    }
    return true;
}

/* Each segment keeps its readers, since buckets come in no order of documents. */
static ValuesReader *readers_for(const TopMetricsBound *bound, AggFinish *finish,
                                 const ViewSegment *segment)
{
    const View *view = bound->best.shard->view;
    ValuesReader **by_segment = arena_local(finish->lasting, bound, view->len * sizeof(void *));
    ValuesReader **readers = &by_segment[segment - view->items];
    if (*readers)
        return *readers;
    *readers = arena_array(finish->lasting, ValuesReader, bound->best.extra_values);
    for (size_t i = 0; i < bound->best.extra_values; i++) {
        (*readers)[i] = (ValuesReader){.source = &bound->sources[i], .arena = finish->lasting};
        values_enter(&(*readers)[i], segment);
    }
    return *readers;
}

static bool top_metrics_finish(const BoundAgg *base, AggFinish *finish, AggSlots slots,
                               void **result, Error *err)
{
    const TopMetricsBound *bound = (const TopMetricsBound *)base;
    if (!best_finish(base, finish, slots, result, err))
        return false;
    HitList hits = *result ? ((BestHits *)*result)->hits : (HitList){0};
    VEC_FOR_EACH(hit, &hits) {
        const ViewSegment *segment = view_segment_holding(bound->best.shard->view, hit->doc);
        ValuesReader *readers = readers_for(bound, finish, segment);
        uint16_t offset = (uint16_t)window_offset(hit->doc - segment->base);
        DocBatch doc = {
            .window = window_of(hit->doc - segment->base), .count = 1, .offsets = &offset};
        for (size_t i = 0; i < bound->best.extra_values; i++) {
            if (!read_metric(&readers[i], &doc, finish->arena,
                             &best_hit_extras(bound->best.sort->sort, hit)[i], err))
                return false;
        }
    }
    return true;
}

static bool top_metrics_merge(const Agg *base, void *const *parts, size_t count, Arena *arena,
                              void **result, Error *err)
{
    const TopMetricsAgg *agg = (const TopMetricsAgg *)base;
    return best_merge(agg->sort, (size_t)agg->size, parts, count, arena, result, err);
}

/* A shard's formats travel with the first of its hits. */
static void transfer_metrics(const Agg *base, Hit *hit, Transfer *t)
{
    const TopMetricsAgg *agg = (const TopMetricsAgg *)base;
    transfer_sort_values(t, best_hit_extras(agg->sort, hit), agg->metrics.len);
    void **by_shard = agg_transfer_memo(t, base);
    *by_shard = *by_shard ? *by_shard : arena_new(t->arena, StrMap);
    StrMapEntry *known =
        str_map_entry(t->arena, *by_shard, (Str){(const char *)&hit->shard, sizeof hit->shard});
    if (known->value) {
        if (transfer_reads(t))
            *best_hit_origin(hit) = known->value;
        return;
    }
    ShardFormats *formats = transfer_object(t, (void *)best_hit_origin(hit), formats_size(agg));
    known->value = formats;
    transfer_value_format(t, &formats->sort);
    transfer_signed(t, &formats->missing_key);
    for (size_t i = 0; i < agg->metrics.len; i++)
        transfer_value_format(t, &formats->metrics[i]);
}

static void top_metrics_transfer(const Agg *base, void **result, Transfer *t)
{
    const TopMetricsAgg *agg = (const TopMetricsAgg *)base;
    best_transfer(base, agg->sort, (size_t)agg->size, agg->metrics.len, result, transfer_metrics,
                  t);
    transfer_require(t, ((const BestHits *)*result)->hits.len > 0);
}

static void write_value(const ValueFormat *format, const SortValue *value, AggRender *render)
{
    if (value->type == SORT_NO_TERM) {
        json_null(render->out);
    } else if (value->type == SORT_TERM) {
        value_write_term(format, value->term, render->out);
    } else if (value_format_has_text(format)) {
        render->text.len = 0;
        value_format_key(format, value->key, &render->text);
        json_string(render->out, buf_str(&render->text));
    } else if (value->type == SORT_REAL) {
        json_double(render->out, key_to_double(value->key));
    } else {
        value_write_key(format, value->key, render->out);
    }
}

static void write_hit(const TopMetricsAgg *agg, const Hit *hit, AggRender *render)
{
    const ShardFormats *formats = *best_hit_origin(hit);
    JsonWriter *out = render->out;
    json_begin_object(out);
    json_put_array(out, "sort");
    if (value_kind_is_date(formats->sort.kind) && !agg->sort.items->missing &&
        hit->values->key == formats->missing_key)
        json_null(out);
    else
        write_value(&formats->sort, hit->values, render);
    json_end_array(out);
    json_put_object(out, "metrics");
    for (size_t i = 0; i < agg->metrics.len; i++) {
        json_key_str(out, agg->metrics.items[i].field);
        write_value(&formats->metrics[i], &best_hit_extras(agg->sort, hit)[i], render);
    }
    json_end_object(out);
    json_end_object(out);
}

static bool top_metrics_render(const Agg *agg, const void *result, AggRender *render,
                               UNUSED Error *err)
{
    HitList hits = result ? ((const BestHits *)result)->hits : (HitList){0};
    json_put_array(render->out, "top");
    VEC_FOR_EACH(hit, &hits)
        write_hit((const TopMetricsAgg *)agg, hit, render);
    json_end_array(render->out);
    return true;
}

static double number_of(const TopMetricsAgg *agg, const Hit *hit, size_t metric)
{
    const SortValue *value = &best_hit_extras(agg->sort, hit)[metric];
    const ShardFormats *formats = *best_hit_origin(hit);
    if (value->type != SORT_LONG)
        return value->type == SORT_REAL ? key_to_double(value->key) : NAN;
    return formats->metrics[metric].kind == VALUE_UNSIGNED ? (double)key_to_unsigned(value->key)
                                                           : (double)value->key;
}

static bool top_metrics_metric(const Agg *base, const void *result, Str key, double *value)
{
    const TopMetricsAgg *agg = (const TopMetricsAgg *)base;
    for (size_t i = 0; i < agg->metrics.len; i++) {
        if (key.len ? str_equals(key, agg->metrics.items[i].field) : agg->metrics.len == 1) {
            if (!agg->is_read[i])
                agg->is_read[i] = true;
            *value = result ? number_of(agg, ((const BestHits *)result)->hits.items, i) : NAN;
            return true;
        }
    }
    return false;
}

const AggType top_metrics_agg_type = {
    .name = "top_metrics",
    .agg_size = sizeof(TopMetricsAgg),
    .bound_size = sizeof(TopMetricsBound),
    .collector_size = sizeof(BestCollector),
    .parse = top_metrics_parse,
    .bind = top_metrics_bind,
    .enter = best_enter,
    .collect = best_collect,
    .spans = &best_spans,
    .finish = top_metrics_finish,
    .merge = top_metrics_merge,
    .transfer = top_metrics_transfer,
    .render = top_metrics_render,
    .metric = top_metrics_metric,
};
