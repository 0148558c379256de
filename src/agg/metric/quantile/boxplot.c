/* `boxplot`: the extremes, the quartiles and the ends of the whiskers. */
#include "agg/metric/quantile/sketches.h"
#include "agg/metric/value.h"
#include <math.h>

static const MetricName names[] = {METRIC_NAME("min"),  METRIC_NAME("max"), METRIC_NAME("q1"),
                                   METRIC_NAME("q2"),   METRIC_NAME("q3"),  METRIC_NAME("lower"),
                                   METRIC_NAME("upper")};

static bool boxplot_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    SketchAgg *agg = (SketchAgg *)base;
    agg->compression = SKETCH_DEFAULT_COMPRESSION;
    return sketch_parse(base, arena, body, err) &&
           (agg->compression >= 0 ||
            sketch_refuse("[compression] must be greater than or equal to 0. Found ",
                          agg->compression, arena_format(arena, " in [%.*s]", STR_ARG(base->name)),
                          err));
}

static void list_values(const void *result, double values[COUNT_OF(names)])
{
    BoxPlot box = result ? distribution_box_plot(result)
                         : (BoxPlot){INFINITY, -INFINITY, NAN, NAN, NAN, NAN, NAN};
    const double listed[] = {box.min, box.max, box.q1, box.q2, box.q3, box.lower, box.upper};
    memcpy(values, listed, sizeof listed);
}

static bool boxplot_metric(UNUSED const Agg *agg, const void *result, Str key, double *value)
{
    double values[COUNT_OF(names)];
    list_values(result, values);
    return metric_pick(names, values, COUNT_OF(names), key, value);
}

static bool boxplot_render(const Agg *agg, const void *result, AggRender *render, UNUSED Error *err)
{
    double values[COUNT_OF(names)];
    list_values(result, values);
    metric_put_numbers(names, values, COUNT_OF(names), render->out);
    if (result)
        metric_put_texts(agg, names, values, COUNT_OF(names), render);
    return true;
}

const AggType boxplot_agg_type = {
    .name = "boxplot",
    .agg_size = sizeof(SketchAgg),
    .parse = boxplot_parse,
    .render = boxplot_render,
    .metric = boxplot_metric,
    SKETCH_STAGES,
};
