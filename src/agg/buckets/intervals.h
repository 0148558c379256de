/* What `histogram` and `date_histogram` share: consecutive buckets, with the gaps filled in. */
#pragma once
#include "agg/buckets/order.h"

typedef struct IntervalsAgg {
    Agg base;
    int64_t min_doc_count;
    bool keyed;
    BucketOrder order;
    /* Minimum and maximum; NULL where not given. */
    const Json *extended_bounds[2], *hard_bounds[2];
} IntervalsAgg;

/* Reads the options that both have, and refuses any but those among the NULL-terminated `own`. */
bool intervals_parse(IntervalsAgg *agg, Arena *arena, const Json *body, const char *const *own,
                     Error *err);
/* Refuses bounds that contradict each other. An absent minimum is -Infinity, and so on. */
bool intervals_check_bounds(const IntervalsAgg *agg, const double extended[2], const double hard[2],
                            Error *err);

/* How a column's keys fall into buckets. Its functions keep the order. */
typedef struct IntervalScale {
    int64_t (*bucket_of)(Collector *collector, int64_t key);
    /* Optional: the buckets of many keys, counted from buckets.min. `keys` bounds the values, and
     * `buckets` theirs; it spans less than 2^28. */
    void (*index)(Collector *collector, const int64_t *values, uint32_t count, KeyRange keys,
                  KeyRange buckets, uint32_t *indexes);
} IntervalScale;

typedef struct IntervalsCollector {
    BucketTable table;
    const IntervalScale *scale;
    VEC(int64_t) scratch;
    size_t earlier_slots; /* Of the table, from the segments before. */
} IntervalsCollector;

bool intervals_enter(IntervalsCollector *collector, const IntervalScale *scale, Error *err);
/* Where hashed keys are sure to be buckets of the reply, too many show before they are all made. */
bool intervals_check_buckets(const IntervalsCollector *collector, Error *err);
/* An AggType.collect. */
bool intervals_collect(Collector *collector, const AggBatch *batch, Error *err);

/* Each value's step of `length` from `start`, up to `last`. They lie within 2^50 after `start`. */
void intervals_index_steps(const int64_t *values, uint32_t count, int64_t start, int64_t length,
                           uint32_t last, uint32_t *restrict indexes);

/* The keys of the reply, for empty buckets. */
typedef struct IntervalSteps {
    int64_t (*next)(struct IntervalSteps *steps, int64_t key);
    /* The first key and the limit of the last that are shown even if empty. An end that is not
     * given is as in KEY_RANGE_NONE. */
    KeyRange extent;
    bool keys_are_real;
} IntervalSteps;

bool intervals_render(const IntervalsAgg *agg, const BucketList *list, IntervalSteps *steps,
                      AggRender *render, Error *err);
