/* `cumulative_cardinality` and `moving_percentiles`, which merge the sketches of several buckets.
 */
#include "agg/metric/value.h"
#include "agg/pipeline/pipeline.h"
#include "codec/sketch/distinct.h"
#include <math.h>

static const PathStep *last_step(const Pipeline *pipeline)
{
    const BucketsPath *path = pipeline->paths.items;
    return &path->steps.items[path->steps.len - 1];
}

static bool check_source(const Pipeline *pipeline, const char *type, Error *err)
{
    const BucketsPath *path = pipeline->paths.items;
    if (path->end == PATH_METRIC && path->metric.len == 0 &&
        path_first_spread(path) == path->steps.len &&
        strcmp(last_step(pipeline)->agg->type->name, type) == 0)
        return true;
    return error_set(
        err, ERR_ILLEGAL_ARGUMENT,
        "buckets_path must reference a %s aggregation, got: [%.*s] at aggregation [%.*s]", type,
        STR_ARG(path->text), STR_ARG(pipeline->base.name));
}

static void *sketch_in(const PipelineRun *run, size_t index)
{
    const BucketsPath *path = run->pipeline->paths.items;
    const ShownBucket *holder =
        path_descend(path, 0, path->steps.len - 1, &run->shown->buckets.items[index], run->scratch);
    return holder ? holder->slots[last_step(run->pipeline)->slot] : NULL;
}

static bool cardinality_prepare(Pipeline *pipeline, UNUSED Arena *arena, Error *err)
{
    return check_source(pipeline, "cardinality", err);
}

static bool cardinality_run(const PipelineRun *run, Error *err)
{
    DistinctSketch total = {0};
    double count = 0;
    for (size_t i = 0; i < run->shown->buckets.len; i++) {
        const DistinctSketch *sketch = sketch_in(run, i);
        if (sketch) {
            total.precision = sketch->precision;
            if (!distinct_merge(&total, sketch, run->scratch, err) || !task_check(run->task, err))
                return false;
            count = (double)distinct_count(&total);
        }
        pipeline_put(run, i, &count, sizeof count);
    }
    return true;
}

static bool cardinality_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    if (!metric_render_count(agg, result, render, err))
        return false;
    if (agg_render_has_text(render, agg))
        json_put_string(render->out, "value_as_string",
                        agg_render_double_text(render, agg, *(const double *)result));
    return true;
}

static const char *cardinality_typed_name(UNUSED const AggShape *shape)
{
    return "simple_long_value";
}

static bool percentiles_prepare(Pipeline *pipeline, UNUSED Arena *arena, Error *err)
{
    if (!check_source(pipeline, "percentiles", err))
        return false;
    pipeline->shown_as = last_step(pipeline)->agg;
    return true;
}

/* Either may be NULL. */
static bool merge_pair(const PipelineRun *run, void *earlier, void *later, void **merged,
                       Error *err)
{
    const Agg *source = run->pipeline->shown_as;
    *merged = earlier ? earlier : later;
    return !earlier || !later ||
           (source->type->merge(source, (void *[]){earlier, later}, 2, run->render->arena, merged,
                                err) &&
            task_check(run->task, err));
}

/* The buckets are cut into blocks as long as the window, so that each window is the tail of one
 * block and the head of the next, however long it is. A result points to the source's kind of
 * result, which is NULL for a window without values. */
static bool percentiles_run(const PipelineRun *run, Error *err)
{
    size_t len = run->shown->buckets.len, block = (size_t)run->pipeline->window;
    void **heads = agg_array(run->scratch, void *, 2 * len + 1, err);
    if (!heads)
        return false;
    void **tails = heads + len;
    for (size_t i = 0, back = len - 1; i < len; i++, back--) {
        if (!merge_pair(run, i % block ? heads[i - 1] : NULL, sketch_in(run, i), &heads[i], err) ||
            !merge_pair(run, sketch_in(run, back), (back + 1) % block ? tails[back + 1] : NULL,
                        &tails[back], err))
            return false;
    }
    for (size_t i = 0; i < len; i++) {
        PipelineWindow window = pipeline_window(run->pipeline, i, len);
        if (window.start >= window.end)
            continue;
        bool is_head = window.start % block == 0;
        bool is_tail = !is_head && window.start / block == (window.end - 1) / block;
        void *merged;
        if (!merge_pair(run, is_head ? NULL : tails[window.start],
                        is_tail ? NULL : heads[window.end - 1], &merged, err))
            return false;
        pipeline_put(run, i, &merged, sizeof merged);
    }
    return true;
}

static bool percentiles_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    const Agg *source = ((const Pipeline *)agg)->shown_as;
    return source->type->render(source, *(void *const *)result, render, err);
}

static bool percentiles_metric(const Agg *agg, const void *result, Str key, double *value)
{
    const Agg *source = ((const Pipeline *)agg)->shown_as;
    return source->type->metric(source, result ? *(void *const *)result : NULL, key, value);
}

const PipelineType cumulative_cardinality_pipeline_type = {{.name = "cumulative_cardinality",
                                                            .family = AGG_PIPELINE,
                                                            .render = cardinality_render,
                                                            .metric = simple_value_metric,
                                                            .typed_name = cardinality_typed_name},
                                                           .place = INSIDE_HISTOGRAM,
                                                           .options = TAKES_PATH | TAKES_FORMAT |
                                                                      TAKES_SKETCHES,
                                                           .prepare = cardinality_prepare,
                                                           .run = cardinality_run};
const PipelineType moving_percentiles_pipeline_type = {{.name = "moving_percentiles",
                                                        .family = AGG_PIPELINE,
                                                        .render = percentiles_render,
                                                        .metric = percentiles_metric},
                                                       .place = INSIDE_HISTOGRAM,
                                                       .options = TAKES_PATH | TAKES_WINDOW |
                                                                  TAKES_SKETCHES,
                                                       .prepare = percentiles_prepare,
                                                       .run = percentiles_run};
