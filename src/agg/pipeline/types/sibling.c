#include "agg/pipeline/types/sibling.h"
#include <math.h>

bool sibling_prepare(Pipeline *pipeline, UNUSED Arena *arena, Error *err)
{
    const BucketsPath *path = pipeline->paths.items;
    size_t spread = path_first_spread(path);
    bool has_value = path->end != PATH_BUCKETS && path->end != PATH_BUCKET_COUNT;
    if (spread == path->steps.len)
        return error_invalid_request(
            err,
            "Unable to find unqualified multi-bucket aggregation in "
            "buckets_path. Path must include a multi-bucket aggregation for "
            "aggregation [%.*s] for buckets path: %.*s",
            STR_ARG(pipeline->base.name), STR_ARG(path->text));
    return has_value || spread + 1 < path->steps.len ||
           error_invalid_request(
               err, "buckets_path [%.*s] of aggregation [%.*s] names no value in the buckets",
               STR_ARG(path->text), STR_ARG(pipeline->base.name));
}

static bool read_values(const PipelineRun *run, const ShownBucket *bucket, SiblingValues *values,
                        Error *err)
{
    const BucketsPath *path = run->pipeline->paths.items;
    size_t spread = path_first_spread(path);
    const ShownBucket *holder = path_descend(path, 0, spread, bucket, run->scratch);
    if (!holder)
        return true;
    const Shown *sibling = holder->slots[path->steps.items[spread].slot];
    size_t room = sibling->buckets.len + 1;
    if (!(values->numbers = agg_raw_array(run->scratch, double, room, err)) ||
        !(values->buckets = agg_raw_array(run->scratch, const ShownBucket *, room, err)))
        return false;
    VEC_FOR_EACH(inner, &sibling->buckets) {
        PathValue value;
        if (!path_read(path, spread + 1, inner, run->pipeline->gaps, run->render, run->scratch,
                       &value, err))
            return false;
        values->numbers[values->len] = value.number;
        values->buckets[values->len] = inner;
        values->len += !isnan(value.number);
    }
    return true;
}

Summary sibling_summary(SiblingValues values)
{
    Summary summary = summary_of(NULL);
    summary.count = (int64_t)values.len;
    for (size_t i = 0; i < values.len; i++) {
        sum_add(&summary.sum, values.numbers[i]);
        summary.min = MIN(summary.min, values.numbers[i]);
        summary.max = MAX(summary.max, values.numbers[i]);
    }
    return summary;
}

bool sibling_run(const PipelineRun *run, SiblingReduce *reduce, Error *err)
{
    VEC_FOR_EACH(bucket, &run->shown->buckets) {
        SiblingValues values = {0};
        if (!read_values(run, bucket, &values, err) ||
            !(bucket->slots[run->pipeline->slot] = reduce(run, values, err)) ||
            !task_check(run->task, err))
            return false;
        arena_reset(run->scratch);
    }
    return true;
}
