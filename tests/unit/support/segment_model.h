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
Segment *model_segment_build(const ModelDoc *docs, uint32_t count, SourceCodec *codec,
                             const char *path);
/* An in-memory segment of such documents, the same each time. */
Segment *model_segment_sample(uint32_t count);
/* Reads everything in the segment, by every means, and fails the test on a difference. */
void model_segment_check(const Segment *segment, const ModelDoc *docs, uint32_t count, Rng *rng);
