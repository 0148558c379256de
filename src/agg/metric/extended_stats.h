/* The numbers of `extended_stats`, for any aggregation that has their sums. */
#pragma once
#include "agg/metric/summary.h"
#include "agg/metric/value.h"

typedef struct ExtendedSummary {
    Summary values;
    CompensatedSum squares;
} ExtendedSummary;

/* As AggType.metric and AggType.render. The bounds lie `sigma` deviations from the mean. */
bool extended_summary_metric(const ExtendedSummary *summary, double sigma, Str key, double *value);
void extended_summary_render(const Agg *agg, const ExtendedSummary *summary, double sigma,
                             AggRender *render);
