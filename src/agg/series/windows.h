/* Spans for metrics that read each sample: cut at the edges of windows, which columns are read by.
 */
#pragma once
#include "agg/series/spans.h"

enum { WINDOW_PARTS_MAX = 512 };

typedef struct WindowPart {
    uint32_t from, end; /* Offsets. */
    uint32_t owner;
} WindowPart;

/* Starts zeroed but for `rest`. The other members describe the parts that were last taken. */
typedef struct SpanWalk {
    AggSpans rest;
    uint32_t taken; /* Documents of the first span. */
    uint32_t window;
    WindowPart *items;
    size_t len;
} SpanWalk;

/* Takes the next parts that lie in one window and ascend. False when there are none. */
bool span_walk_next(SpanWalk *walk, WindowPart parts[WINDOW_PARTS_MAX]);

typedef bool (*ValuesRead)(ValuesReader *reader, const DocBatch *batch, ColumnValues *values,
                           Error *err);

/* Reads the parts' values, and makes their `from` and `end` places among those. */
bool span_walk_read(SpanWalk *walk, ValuesReader *reader, ValuesRead read, ColumnValues *values,
                    Error *err);

/* A SpanStages.collect for a metric that takes its batches in any order. */
bool spans_collect_as_batches(Collector *collector, AggSpans spans, Error *err);
/* The same, with only the `count` newest or oldest documents of each span. */
bool spans_collect_ends(Collector *collector, AggSpans spans, uint32_t count, bool newest,
                        Error *err);
