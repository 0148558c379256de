/* `terms`: a bucket for each of the most frequent values, or the first in another order. */
#pragma once
#include "agg/buckets/order.h"

typedef struct TermsAgg {
    Agg base;
    int64_t size, shard_size;
    int64_t min_doc_count, shard_min_doc_count;
    bool shows_bucket_errors;
    BucketOrder order;
    const Json *include, *exclude; /* Arrays of values, or NULL. */
} TermsAgg;

/* An AggType.finish: a shard's `shard_size` best buckets. */
bool terms_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                  Error *err);
