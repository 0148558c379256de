/* Values that a request works out, such as a script's. They are written to a column and terms in
 * memory, one for each segment, so that aggregations read them exactly as they read a field's.
 *
 * Only documents that the aggregation may be shown get values: the matches of the search, or their
 * descendants at a nested level. */
#pragma once
#include "query/context.h"

/* Takes one segment's values. */
typedef struct DerivedSink DerivedSink;

/* For the documents of the present batch: rows never descend, but a row's values may. */
bool derived_add_key(DerivedSink *sink, uint32_t row, int64_t key, Error *err);
bool derived_add_term(DerivedSink *sink, uint32_t row, Str term, Error *err);
/* Of the value added last. derived_add_key takes it for the same value, also if that is a term. */
int64_t derived_last_key(const DerivedSink *sink);
/* Room for one key for each row, which are all that the batch has. */
int64_t *derived_add_one_each(DerivedSink *sink, Error *err);
/* The row has no values, and an aggregation that meets it fails with `cause`. */
void derived_fail_row(DerivedSink *sink, uint32_t row, const Error *cause);

typedef struct Deriver {
    ColumnKind kind;
    bool needs_scores;
    bool reads_all;     /* Documents that the search does not match get values too. */
    bool keeps_repeats; /* Of one term in a document, which no field's column has. */
    /* Makes one segment's state. Segments are derived side by side. */
    void *(*open)(const struct Deriver *deriver, const ViewSegment *segment, Arena *arena);
    /* `scores` go by row, or are NULL. */
    bool (*derive)(void *state, const DocBatch *batch, const float *scores, DerivedSink *sink,
                   Error *err);
} Deriver;

typedef struct DerivedSegment {
    const Segment *segment;
    const SegmentField *field; /* NULL without values. */
    WindowBits *failed;        /* By window; NULL if no document did. */
    const Error *failure;
} DerivedSegment;

typedef struct DerivedValues {
    DerivedSegment *items; /* As in the view. */
    size_t len;
} DerivedValues;

const DerivedValues *derived_values_build(const Deriver *deriver, const ShardContext *shard,
                                          Error *err);
const DerivedSegment *derived_values_segment(const DerivedValues *values,
                                             const ViewSegment *segment);
