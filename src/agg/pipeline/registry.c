/* The one list of pipeline types. */
#include "agg/pipeline/hooks.h"
#include "agg/pipeline/pipeline.h"

#define PIPELINE_TYPES(X)     \
    X(avg_bucket)             \
    X(bucket_script)          \
    X(bucket_selector)        \
    X(bucket_sort)            \
    X(cumulative_cardinality) \
    X(cumulative_sum)         \
    X(derivative)             \
    X(extended_stats_bucket)  \
    X(max_bucket)             \
    X(min_bucket)             \
    X(moving_fn)              \
    X(moving_percentiles)     \
    X(normalize)              \
    X(percentiles_bucket)     \
    X(serial_diff)            \
    X(stats_bucket)           \
    X(sum_bucket)

#define X(name) extern const PipelineType name##_pipeline_type;
PIPELINE_TYPES(X)
#undef X

const AggType *pipeline_type_find(Str name)
{
#define X(name) &name##_pipeline_type.base,
    static const AggType *const types[] = {PIPELINE_TYPES(X)};
#undef X
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (str_is(name, types[i]->name))
            return types[i];
    }
    return NULL;
}
