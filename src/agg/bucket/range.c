/* `range` and `date_range`: a bucket for each span of values, from included to excluded. They
 * differ only in how they read a bound that is a number. */
#include "agg/bucket/range.h"
#include "agg/series/buckets.h"
#include "mapping/types/type.h"
#include "query/match/series.h"
#include <math.h>
#include <stdlib.h>

typedef struct BoundRanges {
    BoundAgg base;
    BoundRange *ranges;
} BoundRanges;

static bool parse_range(RangeAgg *agg, Arena *arena, const Json *json, Error *err)
{
    const char *type = agg->base.type->name;
    RangeRequest range = {0};
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json) {
        bool is_to = json_key_is(member, "to"), is_name = json_key_is(member, "key");
        bool is_mask = json_key_is(member, "mask") && agg->base.type->values == VALUES_ADDRESSES;
        if (!is_to && !is_name && !is_mask && !json_key_is(member, "from"))
            return agg_option_unknown(type, member, err);
        if (member->type == JSON_NULL)
            continue;
        if (!agg_option_expect_scalar(type, member, err))
            return false;
        if (is_name)
            range.name = member->text.len ? member->text : STR("");
        else if (is_mask)
            range.mask = member;
        else
            range.ends[is_to] = member;
    }
    vec_push(arena, &agg->ranges, range);
    return true;
}

static bool parse_ranges(RangeAgg *agg, Arena *arena, const Json *json, Error *err)
{
    const Json *item = agg_option_first_item(json);
    for (size_t i = 0; i < agg_option_item_count(json); i++, item += item->span) {
        if (!parse_range(agg, arena, item, err))
            return false;
    }
    return true;
}

bool range_parse_options(RangeAgg *agg, Arena *arena, const Json *body, const char *const *own,
                         Error *err)
{
    Agg *base = &agg->base;
    JSON_FOR_EACH(member, body) {
        bool ok;
        if (json_key_is(member, "ranges"))
            ok = parse_ranges(agg, arena, member, err);
        else if (json_key_is(member, "keyed"))
            ok = json_read_bool(member, &agg->keyed, err);
        else if (json_key_is(member, "time_zone") && base->type->values == VALUES_DATES)
            ok = json_read_string(member, &base->values.time_zone, err);
        else
            ok = agg_option_is_listed(member, own) || agg_read_common_option(base, member, err);
        if (!ok)
            return false;
    }
    return agg->ranges.len > 0 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "No [ranges] specified for the [%.*s] aggregation",
                     STR_ARG(base->name));
}

static bool range_parse(Agg *agg, Arena *arena, const Json *body, Error *err)
{
    return range_parse_options((RangeAgg *)agg, arena, body, (const char *[]){NULL}, err);
}

static bool read_end(const BoundAgg *bound, const Json *json, double *value, Error *err)
{
    const ValueFormat *format = &bound->source.format;
    const ShardContext *shard = bound->plan->shard;
    bool in_format = bound->agg->type->values == VALUES_DATES && value_kind_is_date(format->kind);
    if (json->type != JSON_STRING && !in_format)
        return json_read_double(json, value, err);
    Json text = json_of_string(json->key, json->text);
    if (json->type == JSON_REAL)
        text.text = arena_format(shard->arena, "%.0f", trunc(json->real));
    return value_parse_double(format, &text, shard->now_millis, value, err);
}

static bool range_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    const RangeAgg *agg = (const RangeAgg *)base->agg;
    const ValuesSource *source = &base->source;
    BoundRange *ranges = arena_array(shard->arena, BoundRange, agg->ranges.len);
    double *limits = arena_array(shard->arena, double, 2 * agg->ranges.len);
    ((BoundRanges *)base)->ranges = ranges;
    base->shape.limits = limits;
    base->shape.limit_count = 2 * agg->ranges.len;
    double missing = values_key_to_double(source, source->missing_key);
    if (source->format.kind == VALUE_FLOAT)
        missing = real_field_round(source->field, (float)missing);
    for (size_t i = 0; i < agg->ranges.len; i++) {
        double ends[2] = {-INFINITY, INFINITY};
        for (size_t end = 0; end < 2; end++) {
            const Json *json = agg->ranges.items[i].ends[end];
            if (json && !read_end(base, json, &ends[end], err))
                return false;
            limits[2 * i + end] = ends[end];
            if (source->format.kind == VALUE_FLOAT)
                ends[end] = real_field_round(source->field, (float)ends[end]);
        }
        ranges[i].stored = values_stored_range(source, ends[0], ends[1]);
        ranges[i].holds_missing = source->has_missing && missing >= ends[0] && missing < ends[1];
    }
    return true;
}

void range_match(FixedCollector *collector, const BoundRange *ranges, uint32_t window,
                 WindowBits *sets)
{
    ValuesReader *values = &collector->table.base.values;
    WindowBits absent = sets[0];
    if (values->fills)
        values_keep_absent(values, window, &absent);
    for (size_t i = 0; i < collector->sets.len; i++) {
        column_keep_range(values->blocks, window, ranges[i].stored, &sets[i]);
        if (values->fills && ranges[i].holds_missing)
            window_or(&sets[i], &absent);
    }
}

static void match_ranges(FixedCollector *collector, uint32_t window, WindowBits *sets)
{
    range_match(collector, ((const BoundRanges *)collector->table.base.bound)->ranges, window,
                sets);
}

static bool range_enter(Collector *collector, Error *err)
{
    const RangeAgg *agg = (const RangeAgg *)collector->agg;
    return fixed_enter((FixedCollector *)collector, agg->ranges.len, match_ranges, err);
}

static bool range_accepts_spans(Collector *collector)
{
    const BoundRange *ranges = ((const BoundRanges *)collector->bound)->ranges;
    bool accepts = spans_have_plain_values(collector) && !collector->values.fills;
    for (size_t i = 0; accepts && i < ((const RangeAgg *)collector->agg)->ranges.len; i++)
        accepts = spans_add_filter(
            collector, series_filter_of_keys(collector->run->series, collector->values.column,
                                             &ranges[i].stored, 1, collector->arena));
    return accepts;
}

static const SpanStages range_spans = {range_accepts_spans, spans_collect_filtered};

/* Of pointers to a range's two limits. */
static int compare_ranges(const void *a, const void *b)
{
    const double *left = *(const double *const *)a, *right = *(const double *const *)b;
    size_t end = left[0] == right[0];
    return left[end] != right[end] ? COMPARE(left[end], right[end]) : COMPARE(left, right);
}

static Str default_name(AggRender *render, const Agg *agg, const double ends[2])
{
    render->text.len = 0;
    for (size_t end = 0; end < 2; end++) {
        if (end > 0)
            buf_append_char(&render->text, '-');
        if (isinf(ends[end]) || (agg->type->values == VALUES_POINTS && !end && ends[end] == 0))
            buf_append_char(&render->text, '*');
        else
            value_format_double(&render->shapes[agg->id].format, ends[end], &render->text);
    }
    return buf_str(&render->text);
}

static void render_head(const RangeAgg *agg, Str name, const double ends[2], AggRender *render)
{
    static const char *const keys[2][2] = {{"from", "from_as_string"}, {"to", "to_as_string"}};
    JsonWriter *out = render->out;
    if (!name.ptr)
        name = default_name(render, &agg->base, ends);
    bucket_render_open(out, name, agg->keyed);
    for (size_t end = 0; end < 2; end++) {
        if (isinf(ends[end]))
            continue;
        json_put_double(out, keys[end][0], ends[end]);
        if (agg_render_has_text(render, &agg->base))
            json_put_string(out, keys[end][1],
                            agg_render_double_text(render, &agg->base, ends[end]));
    }
}

bool range_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const RangeAgg *agg = (const RangeAgg *)base;
    const AggShape *shape = &render->shapes[base->id];
    size_t count = MIN(shape->limit_count / 2, agg->ranges.len);
    const double **sorted = arena_array(render->arena, const double *, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &shape->limits[2 * i];
    qsort(sorted, count, sizeof *sorted, compare_ranges);

    bucket_list_render_begin(render->out, agg->keyed);
    for (size_t i = 0; i < count; i++) {
        int64_t place = (sorted[i] - shape->limits) / 2;
        Bucket bucket = bucket_list_get(result, place);
        render_head(agg, agg->ranges.items[place].name, sorted[i], render);
        if (!bucket_render_close(base, &bucket, render, err))
            return false;
    }
    bucket_list_render_end(render->out, agg->keyed);
    return true;
}

#define RANGE_STAGES                                                                      \
    FIXED_BUCKET_STAGES, .family = AGG_MULTI_BUCKET, .agg_size = sizeof(RangeAgg),        \
                         .bound_size = sizeof(BoundRanges),                               \
                         .collector_size = sizeof(FixedCollector), .parse = range_parse,  \
                         .bind = range_bind, .enter = range_enter, .spans = &range_spans, \
                         .render = range_render

const AggType range_agg_type = {.name = "range", .values = VALUES_NUMBERS, RANGE_STAGES};
const AggType date_range_agg_type = {.name = "date_range", .values = VALUES_DATES, RANGE_STAGES};
