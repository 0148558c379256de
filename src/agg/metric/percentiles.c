/* `percentiles`, from a quantile sketch for each owner. A result is a settled sketch. */
#include "agg/agg.h"
#include "codec/sketch/quantile.h"
#include "codec/sort.h"
#include "json/number.h"
#include <math.h>

/* Elasticsearch is exact up to 20 values for each unit of `compression`, which is 100 by default.
 */
enum { DEFAULT_BINS = 2048, BINS_PER_COMPRESSION = 20, MOST_BINS = 1 << 18 };

typedef struct PercentilesAgg {
    Agg base;
    const double *percents; /* Ascending. */
    size_t percent_count;
    uint32_t max_bins;
    bool keyed;
} PercentilesAgg;

typedef struct PercentilesCollector {
    Collector base;
    VEC(QuantileSketch) sketches;
    QuantileWorkspace work;
} PercentilesCollector;

static bool refuse_percent(const char *before, double percent, const char *after, Error *err)
{
    char text[NUMBER_TEXT_MAX];
    int len = (int)number_format_double(percent, text);
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "%s[%.*s]%s", before, len, text, after);
}

static bool parse_percents(PercentilesAgg *agg, Arena *arena, const Json *json, Error *err)
{
    size_t count = agg_option_item_count(json);
    if (count == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[percents] must not be empty: [%.*s]",
                         STR_ARG(agg->base.name));
    int64_t *keys = arena_array(arena, int64_t, 2 * count);
    double *percents = arena_array(arena, double, count);
    const Json *item = agg_option_first_item(json);
    for (size_t i = 0; i < count; i++, item += item->span) {
        double percent;
        if (!json_read_double(item, &percent, err))
            return error_wrap(err, ERR_CONTENT_PARSE,
                              "[percentiles] failed to parse field [percents]");
        if (!(percent >= 0 && percent <= 100))
            return refuse_percent("percent must be in [0,100], got ", percent, "", err);
        keys[i] = key_from_double(percent + 0.0);
    }
    sort_keys(keys, count, 0, keys + count);
    for (size_t i = 0; i < count; i++) {
        percents[i] = key_to_double(keys[i]);
        if (i > 0 && keys[i] == keys[i - 1])
            return refuse_percent("percent ", percents[i], " has been specified twice", err);
    }
    agg->percents = percents;
    agg->percent_count = count;
    return true;
}

static bool parse_compression(PercentilesAgg *agg, const Json *json, Error *err)
{
    double compression;
    if (!json_read_double(json, &compression, err))
        return false;
    if (!(compression >= 0))
        return refuse_percent("[compression] must be greater than or equal to 0. Found ",
                              compression, "", err);
    agg->max_bins =
        (uint32_t)fmin(fmax(compression * BINS_PER_COMPRESSION, DEFAULT_BINS), MOST_BINS);
    return true;
}

static bool parse_tdigest(PercentilesAgg *agg, const Json *json, Error *err)
{
    static const char *const hints[] = {"default", "high_accuracy", NULL};
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json) {
        if (json_key_is(member, "compression")) {
            if (!parse_compression(agg, member, err))
                return false;
        } else if (!json_key_is(member, "execution_hint")) {
            return agg_option_unknown("tdigest", member, err);
        } else if (!agg_option_is_one_of(member, hints)) {
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Invalid execution_hint [%.*s], valid values are [default, "
                             "high_accuracy]",
                             STR_ARG(member->text));
        }
    }
    return true;
}

static bool percentiles_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    static const double defaults[] = {1, 5, 25, 50, 75, 95, 99};
    PercentilesAgg *agg = (PercentilesAgg *)base;
    agg->percents = defaults;
    agg->percent_count = COUNT_OF(defaults);
    agg->max_bins = DEFAULT_BINS;
    agg->keyed = true;
    JSON_FOR_EACH(member, body) {
        bool ok;
        if (json_key_is(member, "percents"))
            ok = parse_percents(agg, arena, member, err);
        else if (json_key_is(member, "keyed"))
            ok = json_read_bool(member, &agg->keyed, err);
        else if (json_key_is(member, "tdigest"))
            ok = parse_tdigest(agg, member, err);
        else if (json_key_is(member, "hdr"))
            ok = agg_option_unsupported("percentiles", "[hdr]", err);
        else
            ok = agg_read_common_option(base, member, err);
        if (!ok)
            return false;
    }
    return true;
}

static QuantileWorkspace workspace_for(const Agg *agg, Arena *arena)
{
    return (QuantileWorkspace){.arena = arena, .max_bins = ((const PercentilesAgg *)agg)->max_bins};
}

static bool percentiles_collect(Collector *base, const AggBatch *batch, Error *err)
{
    PercentilesCollector *collector = (PercentilesCollector *)base;
    if (!collector->work.arena)
        collector->work = workspace_for(base->agg, base->arena);
    ColumnValues values;
    if (!values_read_doubles(&base->values, &batch->docs, &values, err) ||
        !agg_reserve(base->arena, &collector->sketches, agg_batch_owner_end(batch), err))
        return false;
    QuantileSketch *sketches = collector->sketches.items + batch->first_owner;
    if (!batch->owners)
        return quantile_add_all(sketches, values.doubles, values.count, &collector->work, err);
    for (uint32_t i = 0; i < values.count; i++) {
        if (!quantile_add(&sketches[agg_batch_owner(batch, values.rows, i)], values.doubles[i],
                          &collector->work, err))
            return false;
    }
    return true;
}

/* Merges are worked out in an arena of their own, and only the bins are kept. */
static bool keep_settled(QuantileSketch *sketch, QuantileWorkspace *work, Arena *arena,
                         void **result, Error *err)
{
    *result = NULL;
    if (!quantile_settle(sketch, work, err))
        return false;
    if (sketch->bin_count == 0)
        return true;
    QuantileBin *bins = agg_raw_array(arena, QuantileBin, sketch->bin_count, err);
    if (!bins)
        return false;
    memcpy(bins, sketch->bins, sketch->bin_count * sizeof *bins);
    QuantileSketch kept = {.bins = bins, .bin_count = sketch->bin_count, .shift = sketch->shift};
    *result = arena_copy(arena, &kept, sizeof kept);
    return true;
}

static bool percentiles_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots,
                               void **result, Error *err)
{
    QuantileWorkspace work = workspace_for(bound->agg, arena_create_child(finish->arena));
    QuantileSketch total = {0};
    bool ok = true;
    VEC_FOR_EACH(slot, &slots) {
        const PercentilesCollector *collector = agg_slot_collector(finish, bound->agg, *slot);
        if (ok && slot->owner < collector->sketches.capacity)
            ok = quantile_merge(&total, &collector->sketches.items[slot->owner], &work, err);
    }
    ok = ok && keep_settled(&total, &work, finish->arena, result, err);
    arena_free(work.arena);
    return ok;
}

static bool percentiles_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                              void **result, Error *err)
{
    QuantileWorkspace work = workspace_for(agg, arena_create_child(arena));
    QuantileSketch total = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = quantile_merge(&total, parts[i], &work, err);
    ok = ok && keep_settled(&total, &work, arena, result, err);
    arena_free(work.arena);
    return ok;
}

static void render_value(const Agg *agg, const QuantileSketch *sketch, double percent, Str key,
                         AggRender *render)
{
    JsonWriter *out = render->out;
    json_key_str(out, key);
    if (!sketch) {
        json_null(out);
        return;
    }
    double value = quantile_value(sketch, percent / 100);
    json_double(out, value);
    if (agg_render_has_text(render, agg)) {
        render->text.len = 0;
        buf_format(&render->text, "%.*s_as_string", STR_ARG(key));
        json_key_str(out, buf_str(&render->text));
        json_string(out, agg_render_double_text(render, agg, value));
    }
}

static bool percentiles_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const PercentilesAgg *agg = (const PercentilesAgg *)base;
    JsonWriter *out = render->out;
    (agg->keyed ? json_put_object : json_put_array)(out, "values");
    for (size_t i = 0; i < agg->percent_count; i++) {
        double percent = agg->percents[i];
        if (agg->keyed) {
            char key[NUMBER_TEXT_MAX];
            render_value(base, result, percent, (Str){key, number_format_double(percent, key)},
                         render);
        } else {
            json_begin_object(out);
            json_put_double(out, "key", percent);
            render_value(base, result, percent, STR("value"), render);
            json_end_object(out);
        }
        if (!task_check(render->options->task, err))
            return false;
    }
    (agg->keyed ? json_end_object : json_end_array)(out);
    return true;
}

static bool percentiles_metric(const Agg *base, const void *result, Str key, double *value)
{
    const PercentilesAgg *agg = (const PercentilesAgg *)base;
    double percent = agg->percents[0];
    if (key.len ? !number_parse_double(key, &percent) : agg->percent_count > 1)
        return false;
    for (size_t i = 0; i < agg->percent_count; i++) {
        if (agg->percents[i] == percent) {
            *value = result ? quantile_value(result, percent / 100) : NAN;
            return true;
        }
    }
    return false;
}

static const char *percentiles_typed_name(UNUSED const AggShape *shape)
{
    return "tdigest_percentiles";
}

const AggType percentiles_agg_type = {
    .name = "percentiles",
    .values = VALUES_NUMBERS,
    .agg_size = sizeof(PercentilesAgg),
    .collector_size = sizeof(PercentilesCollector),
    .parse = percentiles_parse,
    .collect = percentiles_collect,
    .finish = percentiles_finish,
    .merge = percentiles_merge,
    .render = percentiles_render,
    .typed_name = percentiles_typed_name,
    .metric = percentiles_metric,
};
