/* What the `*_bucket` pipelines share: one result from the buckets of a sibling. */
#pragma once
#include "agg/metric/summary.h"
#include "agg/pipeline/pipeline.h"

/* The buckets that are no gaps, in their order. */
typedef struct SiblingValues {
    double *numbers;
    const ShownBucket **buckets;
    size_t len;
} SiblingValues;

/* The result, in the render's arena; NULL on failure. It may reorder the numbers. */
typedef void *SiblingReduce(const PipelineRun *run, SiblingValues values, Error *err);

Summary sibling_summary(SiblingValues values);
bool sibling_prepare(Pipeline *pipeline, Arena *arena, Error *err);
bool sibling_run(const PipelineRun *run, SiblingReduce *reduce, Error *err);

#define SIBLING_STAGES .place = BESIDE_BUCKETS, .options = TAKES_USUAL, .prepare = sibling_prepare
