/* `terms`: a bucket for each of the most frequent values, or the first in another order. */
#pragma once
#include "agg/terms/filter.h"
#include "agg/terms/ranking.h"

typedef struct TermsAgg {
    Agg base;
    int64_t size, shard_size;
    int64_t min_doc_count, shard_min_doc_count;
    bool shows_bucket_errors, asks_breadth_first;
    BucketOrder order;
    TermFilter filter;
} TermsAgg;

/* The four counts, which hold their defaults. */
bool terms_takes_count(const Json *member);
bool terms_parse_counts(TermsAgg *agg, const Json *body, Error *err);
/* Those and the rest that `multi_terms` shares. */
bool terms_takes_option(const Json *member);
bool terms_parse_options(TermsAgg *agg, Arena *arena, const Json *body, Error *err);
bool terms_check_execution_hint(const Json *member, Error *err);

/* An AggType.finish: a shard's `shard_size` best buckets. */
bool terms_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                  Error *err);

typedef void (*KeyRenderer)(const Agg *agg, const BucketList *list, const Bucket *bucket,
                            AggRender *render);
/* `list` may be NULL. */
bool terms_render_list(const TermsAgg *agg, const BucketList *list, KeyRenderer render_key,
                       AggRender *render, Error *err);
