/* Spans for bucket aggregations, whose collectors are bucket tables. */
#pragma once
#include "agg/series/spans.h"

/* A bucket for each value of a dimension. */
extern const SpanStages spans_by_value;
/* A bucket for each query of a QueriesCollector. */
extern const SpanStages spans_by_query;
/* One bucket, of the series that have no value. */
extern const SpanStages spans_by_absence;

/* Adds the filter of the next fixed bucket, for spans_collect_filtered. False if it is NULL. */
bool spans_add_filter(Collector *collector, const SeriesFilter *filter);
bool spans_collect_filtered(Collector *collector, AggSpans spans, Error *err);

/* Consecutive intervals of milliseconds: of `length` from `origin`, or else between `edges`. */
typedef struct TimeGrid {
    int64_t origin, length;
    const int64_t *edges;
    size_t edge_count;
} TimeGrid;

/* Whether the collector's values are the times of the samples. */
bool spans_have_times(Collector *collector);
/* A bucket's key is its place in the grid, which covers the segment's times. */
bool spans_collect_by_time(Collector *collector, AggSpans spans, TimeGrid grid, Error *err);
