/* The `order` of buckets, and the choice of the first ones in it. */
#pragma once
#include "agg/buckets/list.h"

typedef struct OrderRule {
    enum { ORDER_BY_COUNT, ORDER_BY_KEY, ORDER_BY_METRIC } by;
    bool ascending;
    /* Of a metric: the place of each aggregation on the way among its siblings, and the value's
     * name within the last one. */
    VEC(size_t) path;
    Str metric_name;
} OrderRule;

/* The last rule, and no other, is by key. */
typedef struct BucketOrder {
    const Agg *agg;
    OrderRule *items;
    size_t len;
    bool has_metric;
} BucketOrder;

/* Without `json`, buckets go by descending count if `by_count`, or else by key. */
bool bucket_order_parse(BucketOrder *order, const Agg *agg, const Json *json, bool by_count,
                        Arena *arena, Error *err);

static inline bool bucket_order_is_by_key(const BucketOrder *order)
{
    return order->len == 1;
}

static inline bool bucket_order_is_by_most_docs(const BucketOrder *order)
{
    return order->items[0].by == ORDER_BY_COUNT && !order->items[0].ascending;
}

/* Finishes just those children that the order reads, into their places in `children`. */
bool bucket_order_finish_metrics(const BucketOrder *order, AggFinish *finish, AggSlots slots,
                                 void **children, Error *err);

/* Keeps the best of the buckets that it is offered. */
typedef struct BucketRanking {
    const BucketOrder *order;
    size_t len, capacity;
    int64_t least_count; /* Once it is full: a bucket with fewer documents need not be offered. */

    /* A bucket is a row of one word for each rule, in which lower is better. Offers pile up until
     * there is no `room`, and are then sorted and cut back. */
    int64_t *rows, *spare_rows;
    KeyedItem *sorting;
    size_t room;
    bool is_full;
} BucketRanking;

/* Keeps `wanted` of at most `offers`. */
bool bucket_ranking_init(BucketRanking *ranking, const BucketOrder *order, size_t wanted,
                         size_t offers, Arena *arena, Error *err);
/* `place` is any number that is ordered as the keys are. */
void bucket_ranking_offer(BucketRanking *ranking, int64_t place, int64_t doc_count,
                          void *const *children);
/* Ends the ranking, and returns its `len` places, best first. */
int64_t *bucket_ranking_end(BucketRanking *ranking);
