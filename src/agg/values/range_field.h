/* A range field as a source of values for a histogram: a range has one in each bucket it meets. */
#pragma once
#include "agg/values/source.h"

/* Works on keys of the kind that the source will have. */
typedef struct RangeSteps {
    ValueKind kind;
    KeyRange kept; /* Ranges are cut to this first. */
    int64_t max_buckets;
    const void *context;
    /* A key in the bucket after that of `key`; the bucket's first, as nearly as it can be told. */
    int64_t (*next)(const void *context, int64_t key);
} RangeSteps;

/* Does nothing unless `source` is of a range field. */
bool values_spread_ranges(ValuesSource *source, const RangeSteps *steps, const ShardContext *shard,
                          Error *err);
