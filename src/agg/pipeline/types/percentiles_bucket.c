/* `percentiles_bucket`: the nearest of the sorted values, never one between two. */
#include "agg/pipeline/types/sibling.h"
#include "codec/key.h"
#include "codec/sort.h"
#include "json/number.h"
#include <math.h>

typedef struct PercentilesPipeline {
    Pipeline base;
    VEC(double) percents;
    bool is_listed;
} PercentilesPipeline;

static bool percentiles_parse(Agg *agg, Arena *arena, const Json *member, Error *err)
{
    PercentilesPipeline *pipeline = (PercentilesPipeline *)agg;
    bool keyed;
    if (json_key_is(member, "keyed")) {
        if (!json_read_bool(member, &keyed, err))
            return false;
        pipeline->is_listed = !keyed;
        return true;
    }
    if (!json_key_is(member, "percents"))
        return agg_option_unknown(agg->type->name, member, err);
    const Json *item = agg_option_first_item(member);
    for (size_t i = 0; i < agg_option_item_count(member); i++, item += item->span) {
        double percent;
        if (!json_read_double(item, &percent, err))
            return false;
        if (!(percent >= 0 && percent <= 100))
            return error_set(
                err, ERR_ILLEGAL_ARGUMENT,
                "percents must only contain non-null doubles from 0.0-100.0 inclusive");
        vec_push(arena, &pipeline->percents, percent);
    }
    return true;
}

static bool percentiles_prepare(Pipeline *base, Arena *arena, Error *err)
{
    static const double defaults[] = {1, 5, 25, 50, 75, 95, 99};
    for (size_t i = 0; !json_get(base->body, "percents") && i < COUNT_OF(defaults); i++)
        vec_push(arena, &((PercentilesPipeline *)base)->percents, defaults[i]);
    return sibling_prepare(base, arena, err);
}

/* A value for each percent. */
static void *percentiles_reduce(const PipelineRun *run, SiblingValues values, Error *err)
{
    const PercentilesPipeline *pipeline = (const PercentilesPipeline *)run->pipeline;
    int64_t *keys = agg_raw_array(run->scratch, int64_t, 2 * values.len + 1, err);
    double *result =
        keys ? agg_raw_array(run->render->arena, double, pipeline->percents.len + 1, err) : NULL;
    if (!result)
        return NULL;
    for (size_t i = 0; i < values.len; i++)
        keys[i] = key_from_double(values.numbers[i]);
    sort_keys(keys, values.len, 0, keys + values.len);
    for (size_t i = 0; i < pipeline->percents.len; i++) {
        double rank = pipeline->percents.items[i] / 100 * ((double)values.len - 1);
        result[i] = values.len ? key_to_double(keys[(size_t)round(rank)]) : NAN;
    }
    return result;
}

static bool percentiles_run(const PipelineRun *run, Error *err)
{
    return sibling_run(run, percentiles_reduce, err);
}

static bool percentiles_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    const PercentilesPipeline *pipeline = (const PercentilesPipeline *)agg;
    JsonWriter *out = render->out;
    (pipeline->is_listed ? json_put_array : json_put_object)(out, "values");
    for (size_t i = 0; i < pipeline->percents.len; i++) {
        double value = ((const double *)result)[i];
        char name[NUMBER_TEXT_MAX + sizeof "_as_string"];
        size_t len = number_format_double(pipeline->percents.items[i], name);
        if (pipeline->is_listed) {
            json_begin_object(out);
            json_put_double(out, "key", pipeline->percents.items[i]);
        }
        json_key_str(out, pipeline->is_listed ? STR("value") : (Str){name, len});
        if (isfinite(value))
            json_double(out, value);
        else
            json_null(out);
        if (isfinite(value) && agg_render_has_text(render, agg)) {
            memcpy(name + len, "_as_string", sizeof "_as_string");
            json_put_string(out, name, agg_render_double_text(render, agg, value));
        }
        if (pipeline->is_listed)
            json_end_object(out);
    }
    (pipeline->is_listed ? json_end_array : json_end_object)(out);
    return task_check(render->options->task, err);
}

static bool percentiles_metric(const Agg *agg, const void *result, Str key, double *value)
{
    const PercentilesPipeline *pipeline = (const PercentilesPipeline *)agg;
    double percent;
    if (key.len == 0 && pipeline->percents.len == 1)
        percent = pipeline->percents.items[0];
    else if (key.len == 0 || !number_parse_double(key, &percent))
        return false;
    for (size_t i = 0; i < pipeline->percents.len; i++) {
        if (pipeline->percents.items[i] == percent) {
            *value = result ? ((const double *)result)[i] : NAN;
            return true;
        }
    }
    return false;
}

const PipelineType percentiles_bucket_pipeline_type = {{.name = "percentiles_bucket",
                                                        .family = AGG_PIPELINE,
                                                        .agg_size = sizeof(PercentilesPipeline),
                                                        .parse = percentiles_parse,
                                                        .render = percentiles_render,
                                                        .metric = percentiles_metric},
                                                       .place = BESIDE_BUCKETS,
                                                       .options = TAKES_USUAL,
                                                       .prepare = percentiles_prepare,
                                                       .run = percentiles_run};
