/* `median_absolute_deviation`. */
#include "agg/metric/quantile/sketches.h"
#include "agg/metric/value.h"
#include <math.h>

enum { DEFAULT_COMPRESSION = 1000 };

static bool deviation_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    SketchAgg *agg = (SketchAgg *)base;
    agg->compression = DEFAULT_COMPRESSION;
    return sketch_parse(base, arena, body, err) &&
           (agg->compression > 0 ||
            sketch_refuse("[compression] must be greater than 0. Found ", agg->compression,
                          arena_format(arena, " in [%.*s]", STR_ARG(base->name)), err));
}

static bool deviation_metric(UNUSED const Agg *agg, const void *result, Str key, double *value)
{
    *value = result ? distribution_median_deviation(result) : NAN;
    return metric_is_value(key);
}

const AggType median_absolute_deviation_agg_type = {
    .name = "median_absolute_deviation",
    .agg_size = sizeof(SketchAgg),
    .parse = deviation_parse,
    .render = metric_render_number,
    .metric = deviation_metric,
    SKETCH_STAGES,
};
