/* The `shard_size` best buckets of one list of `terms` or `multi_terms`. */
#pragma once
#include "agg/buckets/order.h"

typedef struct TermsRanking {
    const struct TermsAgg *agg;
    BucketRanking ranking;
    /* For an order by metric: where the children are finished to learn it. */
    AggFinish trial;
    void **children;
} TermsRanking;

/* For at most `offers`. Nothing in `arena` is needed once the list is filled. */
bool terms_ranking_init(TermsRanking *best, const struct TermsAgg *agg, size_t offers,
                        const AggFinish *finish, Arena *arena, Error *err);
/* Offers come in ascending order of place. One with fewer documents than this cannot win. */
uint32_t terms_ranking_least(const TermsRanking *best);
bool terms_ranking_offer(TermsRanking *best, int64_t place, const KeyCounts *counts, size_t index,
                         Error *err);
/* Returns the winners' places in ascending order, and makes an empty list for them. */
const int64_t *terms_ranking_end(TermsRanking *best, AggFinish *finish, BucketList **list,
                                 Error *err);
