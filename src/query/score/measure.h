/* A score function in two steps: a measure that is read from a column, and a curve over it. The
 * bounds of a block bound the measure, and so the score; and the least score that is still of use
 * gives a range of keys, which is tested on the packed block before any value is read. */
#pragma once
#include "mapping/geo/point.h"
#include "query/score/curve.h"
#include "query/score/function.h"

typedef enum MeasureKind {
    MEASURE_VALUE,        /* The least value, times `factor`. */
    MEASURE_DISTANCE,     /* From `origin`, less `offset`. */
    MEASURE_GEO_DISTANCE, /* From `point`, less `offset`. */
    MEASURE_FEATURE,      /* Of a rank_feature. */
} MeasureKind;

/* Which of a document's distances counts. */
typedef enum MeasureMode { MEASURE_MIN, MEASURE_MAX, MEASURE_AVG, MEASURE_SUM } MeasureMode;

typedef struct Measure {
    MeasureKind kind;
    MeasureMode mode;
    Str field;
    /* Of a column of integers: the value is key - zero_key or, if that is 0, key / keys_per_unit.
     */
    int64_t zero_key, keys_per_unit;
    double factor, origin, offset;
    GeoPoint point;
    double missing; /* The measure of a document without a value; NaN makes that a failure. */
} Measure;

/* Of a numeric or date field; both kinds of date count milliseconds. NULL has no values. */
Measure measure_of_field(MeasureKind kind, const Field *field);
bool measure_read_point(Measure *measure, const Json *point, Error *err);

/* A measure on one segment. */
typedef struct MeasureRun {
    const Measure *measure;
    Workspace *workspace;
    const Column *column;
} MeasureRun;

typedef struct MeasureSpan {
    double low, high; /* Of the documents with a value; low > high if there are none. */
    bool complete;    /* Every document has one. */
} MeasureSpan;

MeasureRun measure_open(const Measure *measure, Workspace *workspace);
void measure_read(const MeasureRun *run, const DocBatch *batch, double *out);
/* Of a window, or for NO_WINDOW of the segment. */
MeasureSpan measure_span(const MeasureRun *run, uint32_t window);
/* Every document whose measure lies between the two has one of these keys. */
KeyRange measure_keys(const MeasureRun *run, double low, double high);

/* `label` describes it in explanations. */
const ScoreFunction *function_of_measure(Arena *arena, Measure measure, Curve curve, Str label);
