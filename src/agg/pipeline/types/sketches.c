/* `cumulative_cardinality` and `moving_percentiles`, which merge the sketches of several buckets.
 */
#include "agg/metric/quantile/percentiles.h"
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

/* A window of sketches, which can be merged but not taken apart. It is the union of a tail, from
 * its start up to `middle`, and a head that grows from there. Tails are kept for every `stride`th
 * bucket, and for the buckets of one stride, so memory goes with the root of the window's length.
 * A NULL sketch has no values. */
typedef struct Slider {
    const PipelineRun *run;
    void **sketches; /* Of the buckets. */
    void **tails;    /* By their first bucket. */
    void **parts;
    size_t stride, middle, end;
    size_t known_end; /* Of the stride whose tails are all known. */
    void *head;
    Arena *strides, *within_stride, *heads[2], *brief;
} Slider;

/* The union of the buckets from `start` to `end`, and `rest`. It may be one of them. */
static bool unite(const Slider *slider, size_t start, size_t end, void *rest, Arena *arena,
                  void **united, Error *err)
{
    const Agg *source = slider->run->pipeline->shown_as;
    size_t count = 0;
    for (size_t i = start; i < end; i++)
        if (slider->sketches[i])
            slider->parts[count++] = slider->sketches[i];
    if (rest)
        slider->parts[count++] = rest;
    *united = count ? slider->parts[0] : NULL;
    return count < 2 || (source->type->merge(source, slider->parts, count, arena, united, err) &&
                         task_check(slider->run->task, err));
}

/* Works out the tails from `start` up to `end`, `step` apart. That of `end` is known. */
static bool find_tails(Slider *slider, size_t start, size_t end, size_t step, Arena *arena,
                       Error *err)
{
    arena_reset(arena);
    for (size_t count = DIV_CEIL(end - start, step); count-- > 0;) {
        size_t first = start + count * step, next = MIN(first + step, end);
        void *rest = next < slider->middle ? slider->tails[next] : NULL;
        if (!unite(slider, first, next, rest, arena, &slider->tails[first], err))
            return false;
    }
    return true;
}

static bool extend_head(Slider *slider, size_t end, Error *err)
{
    for (; slider->end < end; slider->end++) {
        if (!slider->sketches[slider->end])
            continue;
        Arena *spare = slider->heads[1];
        slider->heads[1] = slider->heads[0];
        slider->heads[0] = spare;
        arena_reset(spare);
        if (!unite(slider, slider->end, slider->end + 1, slider->head, spare, &slider->head, err))
            return false;
    }
    return true;
}

/* The window is not empty, and each of its ends is at most one past that of the window before. */
static bool slide(Slider *slider, PipelineWindow window, void **sketch, Error *err)
{
    if (window.start >= slider->middle) {
        slider->middle = slider->end = window.end;
        slider->known_end = window.start;
        slider->head = NULL;
        if (!find_tails(slider, window.start, window.end, slider->stride, slider->strides, err))
            return false;
    }
    if (window.start >= slider->known_end) {
        slider->known_end = MIN(window.start + slider->stride, slider->middle);
        if (!find_tails(slider, window.start + 1, slider->known_end, 1, slider->within_stride, err))
            return false;
    }
    if (!extend_head(slider, window.end, err))
        return false;
    const Agg *source = slider->run->pipeline->shown_as;
    void *both[] = {slider->tails[window.start], slider->head};
    *sketch = both[0] ? both[0] : both[1];
    arena_reset(slider->brief);
    return !both[0] || !both[1] || source->type->merge(source, both, 2, slider->brief, sketch, err);
}

/* A result points to the source's answers, which are NULL for a window without values. */
static bool percentiles_run(const PipelineRun *run, Error *err)
{
    Arena *scratch = run->scratch;
    size_t len = run->shown->buckets.len;
    size_t stride = (size_t)sqrt((double)MIN((size_t)run->pipeline->window, len)) + 1;
    void **room = agg_array(scratch, void *, 2 * len + stride + 1, err);
    if (!room)
        return false;
    Slider slider = {.run = run,
                     .sketches = room,
                     .tails = room + len,
                     .parts = room + 2 * len,
                     .stride = stride,
                     .strides = arena_create_child(scratch),
                     .within_stride = arena_create_child(scratch),
                     .heads = {arena_create_child(scratch), arena_create_child(scratch)},
                     .brief = arena_create_child(scratch)};
    for (size_t i = 0; i < len; i++)
        slider.sketches[i] = sketch_in(run, i);
    for (size_t i = 0; i < len; i++) {
        PipelineWindow window = pipeline_window(run->pipeline, i, len);
        if (window.start >= window.end)
            continue;
        void *sketch;
        const double *answers = NULL;
        if (!slide(&slider, window, &sketch, err) || !task_check(run->task, err) ||
            (sketch && !(answers = percentiles_answers(run->pipeline->shown_as, sketch,
                                                       run->render->arena, err))))
            return false;
        pipeline_put(run, i, &answers, sizeof answers);
    }
    return true;
}

static bool percentiles_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    return percentiles_render_answers(((const Pipeline *)agg)->shown_as,
                                      *(const double *const *)result, render, err);
}

static bool percentiles_metric(const Agg *agg, const void *result, Str key, double *value)
{
    return percentiles_pick_answer(((const Pipeline *)agg)->shown_as,
                                   result ? *(const double *const *)result : NULL, key, value);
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
