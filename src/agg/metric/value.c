#include "agg/metric/value.h"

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
