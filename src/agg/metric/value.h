/* Metrics that are one number. */
#pragma once
#include "agg/agg.h"

/* For AggType.metric. */
static inline bool metric_is_value(Str key)
{
    return key.len == 0 || str_is(key, "value");
}

/* Writes `value`, and its text if the format has one; or null if it is not `present`. */
void metric_render_value(const Agg *agg, double value, bool present, AggRender *render);
/* An AggType.render for a metric that counts. */
bool metric_render_count(const Agg *agg, const void *result, AggRender *render, Error *err);
