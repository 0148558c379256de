/* `extended_stats_bucket`. */
#include "agg/metric/extended_stats.h"
#include "agg/pipeline/types/sibling.h"

typedef struct ExtendedPipeline {
    Pipeline base;
    double sigma;
} ExtendedPipeline;

static bool extended_parse(Agg *agg, UNUSED Arena *arena, const Json *member, Error *err)
{
    double *sigma = &((ExtendedPipeline *)agg)->sigma;
    if (!json_key_is(member, "sigma"))
        return agg_option_unknown(agg->type->name, member, err);
    return json_read_double(member, sigma, err) &&
           (*sigma >= 0 ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "sigma must be a non-negative double"));
}

static bool extended_prepare(Pipeline *pipeline, Arena *arena, Error *err)
{
    if (!json_get(pipeline->body, "sigma"))
        ((ExtendedPipeline *)pipeline)->sigma = 2;
    return sibling_prepare(pipeline, arena, err);
}

static void *extended_reduce(const PipelineRun *run, SiblingValues values, UNUSED Error *err)
{
    ExtendedSummary summary = {.values = sibling_summary(values)};
    for (size_t i = 0; i < values.len; i++)
        sum_add(&summary.squares, values.numbers[i] * values.numbers[i]);
    return arena_copy(run->render->arena, &summary, sizeof summary);
}

static bool extended_run(const PipelineRun *run, Error *err)
{
    return sibling_run(run, extended_reduce, err);
}

static bool extended_render(const Agg *agg, const void *result, AggRender *render,
                            UNUSED Error *err)
{
    extended_summary_render(agg, result, ((const ExtendedPipeline *)agg)->sigma, render);
    return true;
}

static bool extended_metric(const Agg *agg, const void *result, Str key, double *value)
{
    ExtendedSummary empty = {.values = summary_of(NULL)};
    return extended_summary_metric(result ? result : &empty, ((const ExtendedPipeline *)agg)->sigma,
                                   key, value);
}

const PipelineType extended_stats_bucket_pipeline_type = {{.name = "extended_stats_bucket",
                                                           .family = AGG_PIPELINE,
                                                           .agg_size = sizeof(ExtendedPipeline),
                                                           .parse = extended_parse,
                                                           .render = extended_render,
                                                           .metric = extended_metric},
                                                          .place = BESIDE_BUCKETS,
                                                          .options = TAKES_USUAL,
                                                          .prepare = extended_prepare,
                                                          .run = extended_run};
