/* Aggregations whose buckets the request lists, each a set of documents that may overlap the
 * others. A bucket's key is its place in the list. */
#pragma once
#include "agg/buckets/list.h"

typedef struct FixedCollector FixedCollector;

/* Narrows each of `sets`, one for each bucket, to the bucket's documents. */
typedef void (*FixedMatch)(FixedCollector *collector, uint32_t window, WindowBits *sets);

struct FixedCollector {
    BucketTable table;
    FixedMatch match;
    VEC(WindowBits) sets;
    uint32_t window; /* That of the sets. */
};

/* For AggType.enter. `match` is then called at most once for a window, in ascending order. */
bool fixed_enter(FixedCollector *collector, size_t bucket_count, FixedMatch match, Error *err);

/* The two halves of fixed_collect: finding a window's sets, and counting a batch by them. */
const WindowBits *fixed_match(FixedCollector *collector, uint32_t window);
bool fixed_collect_sets(FixedCollector *collector, const AggBatch *batch, Error *err);

/* Members of an AggType. */
bool fixed_collect(Collector *collector, const AggBatch *batch, Error *err);
bool fixed_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                  Error *err);
bool single_bucket_render(const Agg *agg, const void *result, AggRender *render, Error *err);
bool single_bucket_metric(const Agg *agg, const void *result, Str key, double *value);

#define FIXED_BUCKET_STAGES                                                       \
    .collect = fixed_collect, .finish = fixed_finish, .merge = bucket_list_merge, \
    .transfer = placed_buckets_transfer
#define SINGLE_BUCKET_STAGES                                                          \
    FIXED_BUCKET_STAGES, .family = AGG_SINGLE_BUCKET, .render = single_bucket_render, \
                         .metric = single_bucket_metric
