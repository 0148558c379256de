/* `avg_bucket`, `sum_bucket`, `min_bucket`, `max_bucket` and `stats_bucket`. */
#include "agg/pipeline/types/sibling.h"

enum { WANTS_SUM, WANTS_AVERAGE, WANTS_MIN, WANTS_MAX, WANTS_ALL };

typedef struct Extreme {
    double value;
    VEC(Str) keys;
} Extreme;

static void *reduce(const PipelineRun *run, SiblingValues values, UNUSED Error *err)
{
    Arena *arena = run->render->arena;
    Summary summary = sibling_summary(values);
    unsigned wanted = run->pipeline->base.type->variant;
    if (wanted == WANTS_ALL)
        return arena_copy(arena, &summary, sizeof summary);
    const double results[] = {sum_total(summary.sum), summary_average(summary), summary.min,
                              summary.max};
    Extreme result = {.value = results[wanted]};
    for (size_t i = 0; wanted >= WANTS_MIN && i < values.len; i++) {
        if (values.numbers[i] == result.value)
            vec_push(arena, &result.keys, shown_key_text(values.buckets[i], arena));
    }
    return arena_copy(arena, &result, sizeof result);
}

static bool statistics_run(const PipelineRun *run, Error *err)
{
    return sibling_run(run, reduce, err);
}

static bool extreme_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    simple_value_render(agg, result, render, err);
    json_put_array(render->out, "keys");
    VEC_FOR_EACH(key, &((const Extreme *)result)->keys)
        json_string(render->out, *key);
    json_end_array(render->out);
    return true;
}

static const char *extreme_typed_name(UNUSED const AggShape *shape)
{
    return "bucket_metric_value";
}

extern const AggType stats_agg_type;

/* `stats` takes NULL for no values. */
static const Summary *unless_empty(const Summary *summary)
{
    return summary && summary->count ? summary : NULL;
}

static bool stats_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    return stats_agg_type.render(agg, unless_empty(result), render, err);
}

static bool stats_metric(const Agg *agg, const void *result, Str key, double *value)
{
    return stats_agg_type.metric(agg, unless_empty(result), key, value);
}

#define STATISTICS_STAGES SIBLING_STAGES, .run = statistics_run
#define EXTREME_STAGES                                                               \
    .family = AGG_PIPELINE, .render = extreme_render, .metric = simple_value_metric, \
    .typed_name = extreme_typed_name

const PipelineType sum_bucket_pipeline_type = {
    {.name = "sum_bucket", .variant = WANTS_SUM, SIMPLE_VALUE_STAGES}, STATISTICS_STAGES};
const PipelineType avg_bucket_pipeline_type = {
    {.name = "avg_bucket", .variant = WANTS_AVERAGE, SIMPLE_VALUE_STAGES}, STATISTICS_STAGES};
const PipelineType min_bucket_pipeline_type = {
    {.name = "min_bucket", .variant = WANTS_MIN, EXTREME_STAGES}, STATISTICS_STAGES};
const PipelineType max_bucket_pipeline_type = {
    {.name = "max_bucket", .variant = WANTS_MAX, EXTREME_STAGES}, STATISTICS_STAGES};
const PipelineType stats_bucket_pipeline_type = {{.name = "stats_bucket",
                                                  .family = AGG_PIPELINE,
                                                  .variant = WANTS_ALL,
                                                  .render = stats_render,
                                                  .metric = stats_metric},
                                                 STATISTICS_STAGES};
