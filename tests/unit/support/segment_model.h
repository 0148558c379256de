/* Random documents for every kind of field, and a check of a segment against them that goes by the
 * definitions alone. */
#pragma once
#include "segment/build/builder.h"
#include "support/test.h"

typedef struct ModelDoc {
    Document document;
    DocStamp stamp;
} ModelDoc;

/* `first` numbers the documents, whose fields change character along the way. */
ModelDoc *model_docs_create(Arena *arena, Rng *rng, uint32_t first, uint32_t count);
/* The same as points of `series_count` time series, whose dimensions are the same in every call.
 * Every `residue_period`th has a residue, or none if that is 0. */
ModelDoc *model_points_create(Arena *arena, Rng *rng, uint32_t first, uint32_t count,
                              uint32_t series_count, uint32_t residue_period);
static inline int64_t model_point_time(const ModelDoc *point)
{
    return point->document.fields[point->document.field_count - 1].items[0].key;
}
/* Puts points into the order of a segment. */
void model_points_sort(ModelDoc *docs, uint32_t count);
Segment *model_segment_build(const ModelDoc *docs, uint32_t count, SourceCodec *codec,
                             const char *path);
/* An in-memory segment of such documents, the same each time. */
Segment *model_segment_sample(uint32_t count);
Segment *model_series_sample(uint32_t count);
/* Reads everything in the segment, by every means, and fails the test on a difference. */
void model_segment_check(const Segment *segment, const ModelDoc *docs, uint32_t count, Rng *rng);
