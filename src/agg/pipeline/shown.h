/* The buckets that an aggregation has written, as pipelines read and rearrange them. */
#pragma once
#include "agg/agg.h"

typedef struct ShownBucket {
    /* For each child and then each pipeline: a metric's result, the Shown of a bucket aggregation
     * that has a scope, or a pipeline's result, which is NULL where it gave none. */
    void **slots;
    int64_t doc_count;
    Str text;          /* Its JSON without the closing brace, after its name if it is keyed. */
    Str key, key_text; /* As JSON; empty if it has none. */
    uint32_t place;    /* Before any pipeline ran. */
    size_t children_start, children_end; /* In the output. */
} ShownBucket;

struct Shown {
    const Agg *agg; /* NULL at the top. */
    const PipelineScope *scope;
    VEC(ShownBucket) buckets;
    Str opening, closing; /* The JSON around the buckets. */
};

/* Fills in the buckets from the aggregation's members, which begin at `start` and end the output.
 */
bool shown_read(Shown *shown, size_t start, AggRender *render, Error *err);

/* Such as the `key_as_string`. */
Str shown_key_text(const ShownBucket *bucket, Arena *arena);
/* False if the key is no number. */
bool shown_key_number(const ShownBucket *bucket, double *number);
