/* What the points of one series in one interval add up to. Points come newest first. */
#pragma once
#include "codec/sketch/sum.h"
#include "mapping/preaggregated.h"
#include "node/admin/downsample/design.h"
#include "shard/view.h"

typedef struct PointRef {
    const Segment *segment;
    uint32_t doc;
} PointRef;

typedef struct FieldState {
    bool present; /* In this interval. */
    double min, max, count;
    CompensatedSum sum;
    /* Of a counter: its oldest value so far, which outlasts the interval. Of a metric that keeps
     * its last value: that. */
    bool has_key;
    int64_t key, time;
    bool key_is_listed; /* Among the resets. */
} FieldState;

/* A counter's value just before or after it fell. */
typedef struct ResetValue {
    int64_t time, key;
    size_t field;
} ResetValue;

/* Some consecutive live points of one window, with their times. */
typedef struct Stretch {
    const Segment *segment;
    DocBatch docs;
    const int64_t *times;
} Stretch;

typedef struct IntervalSample {
    const DownsampleDesign *design;
    Arena *arena;
    ColumnReader *reader;
    FieldState *states; /* For each of the design's fields. */
    int64_t start, doc_count;
    VEC(PointRef)
    labelled; /* The newest point, and then each that has a label which newer ones lack. */
    VEC(ResetValue) resets;
} IntervalSample;

/* The columns of one segment that a sample reads. */
typedef struct SampledColumns SampledColumns;
const SampledColumns *sampled_columns(const DownsampleDesign *design, const Segment *segment,
                                      Arena *arena);

void sample_init(IntervalSample *sample, const DownsampleDesign *design, Arena *arena);
/* Counters remember the newer interval, unless a new series begins. */
void sample_begin(IntervalSample *sample, int64_t start, bool new_series);
bool sample_add(IntervalSample *sample, const SampledColumns *columns, const Stretch *stretch,
                Error *err);
/* Leaves the resets that the interval's own point does not hold, in order of time. */
void sample_end(IntervalSample *sample);
