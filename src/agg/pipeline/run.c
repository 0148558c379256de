/* Runs an aggregation's pipelines, and writes its buckets again with their results. */
#include "agg/metric/value.h"
#include "agg/pipeline/hooks.h"
#include "agg/pipeline/pipeline.h"
#include <math.h>

PathValue *pipeline_read_all(const PipelineRun *run, GapPolicy gaps, Error *err)
{
    PathValue *values = agg_raw_array(run->scratch, PathValue, run->shown->buckets.len + 1, err);
    for (size_t i = 0; values && i < run->shown->buckets.len; i++) {
        if (!path_read(run->pipeline->paths.items, 0, &run->shown->buckets.items[i], gaps,
                       run->render, run->scratch, &values[i], err))
            return NULL;
    }
    return values;
}

void pipeline_put(const PipelineRun *run, size_t bucket, const void *result, size_t size)
{
    run->shown->buckets.items[bucket].slots[run->pipeline->slot] =
        arena_copy(run->render->arena, result, size);
}

PipelineWindow pipeline_window(const Pipeline *pipeline, size_t index, size_t count)
{
    int64_t end = (int64_t)index + pipeline->shift, start = end - pipeline->window;
    return (PipelineWindow){MIN((size_t)MAX(start, 0), count), MIN((size_t)MAX(end, 0), count)};
}

bool simple_value_render(const Agg *agg, const void *result, AggRender *render, UNUSED Error *err)
{
    double value = *(const double *)result;
    metric_render_value(agg, value, isfinite(value), render);
    return true;
}

bool simple_value_metric(UNUSED const Agg *agg, const void *result, Str key, double *value)
{
    *value = result ? *(const double *)result : NAN;
    return metric_is_value(key);
}

const char *simple_value_name(UNUSED const AggShape *shape)
{
    return "simple_value";
}

static bool run_pipelines(Shown *shown, AggRender *render, Error *err)
{
    PipelineRun run = {NULL, shown, render, arena_create_child(render->arena),
                       render->options->task};
    bool ok = true;
    for (size_t i = 0; ok && i < shown->scope->order.len; i++) {
        run.pipeline = shown->scope->order.items[i];
        ok = pipeline_type(run.pipeline)->run(&run, err) && task_check(run.task, err);
        arena_reset(run.scratch);
    }
    arena_free(run.scratch);
    return ok;
}

static bool render_result(const Pipeline *pipeline, const void *result, AggRender *render,
                          Error *err)
{
    const AggShape *shapes = render->shapes;
    const Agg *agg = pipeline->shown_as ? pipeline->shown_as : &pipeline->base;
    if (!pipeline->shown_as)
        render->shapes = &pipeline->shape; /* Its id is 0. */
    agg_render_open(render, agg, pipeline->base.name, pipeline->base.meta);
    bool ok = pipeline->base.type->render(&pipeline->base, result, render, err);
    json_end_object(render->out);
    render->shapes = shapes;
    return ok;
}

static bool render_results(const Shown *shown, const ShownBucket *bucket, AggRender *render,
                           Error *err)
{
    VEC_FOR_EACH(pipeline, &shown->scope->order) {
        const void *result = bucket->slots[(*pipeline)->slot];
        if (result && !render_result(*pipeline, result, render, err))
            return false;
    }
    return task_check(render->options->task, err);
}

static bool render_again(const Shown *shown, size_t start, AggRender *render, Error *err)
{
    JsonWriter *out = render->out;
    json_rewind(out, (JsonMark){start, false});
    buf_append_str(&out->buf, shown->opening);
    VEC_FOR_EACH(bucket, &shown->buckets) {
        json_raw(out, bucket->text);
        if (!render_results(shown, bucket, render, err))
            return false;
        json_end_object(out);
    }
    buf_append_str(&out->buf, shown->closing);
    out->needs_comma = true;
    return true;
}

static bool add_results(Shown *shown, size_t start, AggRender *render, Error *err)
{
    if (shown->scope->order.len == 0 || shown->buckets.len == 0)
        return true;
    if (!run_pipelines(shown, render, err))
        return false;
    return shown->opening.len ? render_again(shown, start, render, err)
                              : render_results(shown, shown->buckets.items, render, err);
}

bool pipelines_render(const Agg *agg, void **result, AggRender *render, Error *err)
{
    Shown *shown = arena_new(render->arena, Shown);
    *shown = (Shown){.agg = agg, .scope = agg->scope};
    size_t start = render->out->buf.len;
    render->shown = shown;
    bool ok = agg->type->render(agg, *result, render, err);
    render->shown = NULL;
    *result = shown;
    return ok && shown_read(shown, start, render, err) && add_results(shown, start, render, err);
}

bool pipelines_render_top(const Aggs *aggs, void *const *results, AggRender *render, Error *err)
{
    Shown shown = {.scope = aggs->scope};
    render->shown = &shown;
    bool ok = agg_render_list(render, aggs->top, results, err);
    render->shown = NULL;
    return ok && add_results(&shown, 0, render, err);
}
