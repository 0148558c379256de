/* `stats`: count, minimum, maximum, average and sum. */
#include "agg/metric/summary.h"

enum { STAT_MIN, STAT_MAX, STAT_AVG, STAT_SUM, STAT_KINDS };

static const char *const names[STAT_KINDS][2] = {{"min", "min_as_string"},
                                                 {"max", "max_as_string"},
                                                 {"avg", "avg_as_string"},
                                                 {"sum", "sum_as_string"}};

static double stat_of(const Agg *agg, Summary summary, size_t kind)
{
    const double stats[STAT_KINDS] = {summary.min, summary.max, summary_average(summary),
                                      agg_scaled(agg, sum_total(summary.sum))};
    return stats[kind];
}

static bool stats_metric(const Agg *agg, const void *result, Str key, double *value)
{
    for (size_t kind = 0; kind < STAT_KINDS; kind++) {
        if (str_is(key, names[kind][0])) {
            *value = stat_of(agg, summary_of(result), kind);
            return true;
        }
    }
    *value = (double)agg_scaled_count(agg, summary_of(result).count);
    return str_is(key, "count");
}

static bool stats_render(const Agg *agg, const void *result, AggRender *render, UNUSED Error *err)
{
    Summary summary = summary_of(result);
    json_put_int(render->out, "count", agg_scaled_count(agg, summary.count));
    for (size_t kind = 0; kind < STAT_KINDS; kind++) {
        if (result || kind == STAT_SUM)
            json_put_double(render->out, names[kind][0], stat_of(agg, summary, kind));
        else
            json_put_null(render->out, names[kind][0]);
    }
    for (size_t kind = 0; result && kind < STAT_KINDS && agg_render_has_text(render, agg); kind++)
        json_put_string(render->out, names[kind][1],
                        agg_render_double_text(render, agg, stat_of(agg, summary, kind)));
    return true;
}

const AggType stats_agg_type = {
    .name = "stats",
    .values = VALUES_NUMBERS,
    .variant = SUMMARY_SUM | SUMMARY_EXTREMES,
    .render = stats_render,
    .metric = stats_metric,
    SUMMARY_STAGES,
};
