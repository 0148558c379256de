/* `bucket_script`, `bucket_selector` and `moving_fn`: a script for each bucket. */
#include "agg/pipeline/pipeline.h"
#include <math.h>

static ScriptRun *open_script(const PipelineRun *run)
{
    return script_run_create(run->pipeline->script, run->pipeline->params, run->task, run->scratch);
}

static bool put_params(const PipelineRun *run, ScriptRun *script, const ShownBucket *bucket,
                       bool *has_gap, Error *err)
{
    script_reset(script);
    *has_gap = false;
    VEC_FOR_EACH(path, &run->pipeline->paths) {
        PathValue value;
        if (!path_read(path, 0, bucket, run->pipeline->gaps, run->render, run->scratch, &value,
                       err))
            return false;
        *has_gap |= isnan(value.number);
        script_put_param(script, path->name,
                         value.is_absent ? script_null() : script_double(value.number));
    }
    return task_check(run->task, err);
}

static bool bucket_script_run(const PipelineRun *run, Error *err)
{
    ScriptRun *script = open_script(run);
    for (size_t i = 0; i < run->shown->buckets.len; i++) {
        bool has_gap;
        ScriptValue result;
        double number;
        if (!put_params(run, script, &run->shown->buckets.items[i], &has_gap, err))
            return false;
        if (has_gap && run->pipeline->gaps != GAP_INSERT_ZEROS)
            continue;
        if (!script_run(script, &result, err))
            return false;
        if (result.type == SCRIPT_NULL)
            continue;
        if (!script_to_double(script, result, &number, err))
            return false;
        pipeline_put(run, i, &number, sizeof number);
    }
    return true;
}

static bool bucket_selector_run(const PipelineRun *run, Error *err)
{
    ScriptRun *script = open_script(run);
    size_t kept = 0;
    VEC_FOR_EACH(bucket, &run->shown->buckets) {
        bool has_gap;
        ScriptValue result;
        if (!put_params(run, script, bucket, &has_gap, err) || !script_run(script, &result, err))
            return false;
        if (result.type != SCRIPT_BOOLEAN && result.type != SCRIPT_NULL)
            return error_set(
                err, ERR_ILLEGAL_ARGUMENT,
                "The script of bucket_selector aggregation [%.*s] must return a boolean",
                STR_ARG(run->pipeline->base.name));
        if (result.type == SCRIPT_BOOLEAN && result.integer)
            run->shown->buckets.items[kept++] = *bucket;
    }
    run->shown->buckets.len = kept;
    return true;
}

static bool moving_fn_run(const PipelineRun *run, Error *err)
{
    size_t len = run->shown->buckets.len, count = 0;
    const PathValue *values = pipeline_read_all(run, run->pipeline->gaps, err);
    ScriptValue *numbers =
        values ? agg_raw_array(run->scratch, ScriptValue, 2 * len + 1, err) : NULL;
    if (!numbers)
        return false;
    for (size_t i = 0; i < len; i++) {
        if (!isnan(values[i].number))
            numbers[count++] = script_double(values[i].number);
    }
    ScriptRun *script = open_script(run);
    for (size_t i = 0, index = 0; i < len; i++) {
        if (isnan(values[i].number))
            continue;
        PipelineWindow window = pipeline_window(run->pipeline, index++, count);
        uint32_t size = (uint32_t)(window.end - window.start);
        /* A copy, because the script may write to it. */
        ScriptList list = {memcpy(numbers + len, numbers + window.start, size * sizeof *numbers),
                           size, size, false};
        script_reset(script);
        script_set(script, SCRIPT_VARIABLE_VALUES,
                   (ScriptValue){.type = SCRIPT_ARRAY, .detail = SCRIPT_DOUBLE, .list = &list});
        ScriptValue result;
        double number = 0; /* Of a script that returns nothing. */
        if (!script_run(script, &result, err) || !task_check(run->task, err) ||
            (result.type != SCRIPT_NULL && !script_to_double(script, result, &number, err)))
            return false;
        pipeline_put(run, i, &number, sizeof number);
    }
    return true;
}

const PipelineType bucket_script_pipeline_type = {{.name = "bucket_script", SIMPLE_VALUE_STAGES},
                                                  .place = INSIDE_BUCKETS,
                                                  .options = TAKES_NAMED_PATHS | TAKES_GAP_POLICY |
                                                             TAKES_FORMAT | TAKES_SCRIPT,
                                                  .run = bucket_script_run};
const PipelineType bucket_selector_pipeline_type = {
    {.name = "bucket_selector", .family = AGG_PIPELINE},
    .place = INSIDE_BUCKETS,
    .options = TAKES_NAMED_PATHS | TAKES_GAP_POLICY | TAKES_SCRIPT,
    .run = bucket_selector_run};
const PipelineType moving_fn_pipeline_type = {{.name = "moving_fn", SIMPLE_VALUE_STAGES},
                                              .place = INSIDE_HISTOGRAM,
                                              .options = TAKES_USUAL | TAKES_SCRIPT | TAKES_WINDOW,
                                              .run = moving_fn_run};
