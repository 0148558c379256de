#include "agg/metric/value.h"
#include <math.h>

void metric_render_value(const Agg *agg, double value, bool present, AggRender *render)
{
    if (!present) {
        json_put_null(render->out, "value");
        return;
    }
    json_put_double(render->out, "value", value);
    if (agg_render_has_text(render, agg))
        json_put_string(render->out, "value_as_string", agg_render_double_text(render, agg, value));
}

bool metric_render_count(const Agg *agg, const void *result, AggRender *render, UNUSED Error *err)
{
    double count;
    agg->type->metric(agg, result, STR_NONE, &count);
    json_put_int(render->out, "value", (int64_t)count);
    return true;
}

bool metric_render_number(const Agg *agg, const void *result, AggRender *render, UNUSED Error *err)
{
    double value;
    agg->type->metric(agg, result, STR_NONE, &value);
    metric_render_value(agg, value, result || isfinite(value), render);
    return true;
}

bool metric_pick(const MetricName *names, const double *values, size_t count, Str key,
                 double *value)
{
    for (size_t i = 0; i < count; i++) {
        if (str_is(key, names[i].name)) {
            *value = values[i];
            return true;
        }
    }
    return false;
}

void metric_put_numbers(const MetricName *names, const double *values, size_t count,
                        JsonWriter *out)
{
    for (size_t i = 0; i < count; i++)
        json_put_double(out, names[i].name, values[i]);
}

void metric_put_texts(const Agg *agg, const MetricName *names, const double *values, size_t count,
                      AggRender *render)
{
    for (size_t i = 0; i < count && agg_render_has_text(render, agg); i++)
        json_put_string(render->out, names[i].text_name,
                        agg_render_double_text(render, agg, values[i]));
}
