/* What metrics share in naming and writing their numbers. */
#pragma once
#include "agg/agg.h"

/* For AggType.metric. */
static inline bool metric_is_value(Str key)
{
    return key.len == 0 || str_is(key, "value");
}

/* Writes `value`, and its text if the format has one; or null if it is not `present`. */
void metric_render_value(const Agg *agg, double value, bool present, AggRender *render);
/* An AggType.render for a metric of one number, which is null for no result unless it is finite. */
bool metric_render_number(const Agg *agg, const void *result, AggRender *render, Error *err);
/* An AggType.render for a metric that counts. */
bool metric_render_count(const Agg *agg, const void *result, AggRender *render, Error *err);

/* One of the numbers of a metric that has several. */
typedef struct MetricName {
    const char *name, *text_name;
} MetricName;

#define METRIC_NAME(name)       \
    {                           \
        name, name "_as_string" \
    }

/* As AggType.metric. */
bool metric_pick(const MetricName *names, const double *values, size_t count, Str key,
                 double *value);
void metric_put_numbers(const MetricName *names, const double *values, size_t count,
                        JsonWriter *out);
/* Writes nothing unless the format has a text form. */
void metric_put_texts(const Agg *agg, const MetricName *names, const double *values, size_t count,
                      AggRender *render);
