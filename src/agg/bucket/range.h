/* What the aggregations with a list of `ranges` share. */
#pragma once
#include "agg/buckets/fixed.h"

typedef struct RangeRequest {
    Str name;            /* `ptr` is NULL for none. */
    const Json *ends[2]; /* NULL for open. */
    const Json *mask;    /* Only of addresses, in place of the ends. */
} RangeRequest;

/* Of numbers, the shape's limits are each range's two ends. */
typedef struct RangeAgg {
    Agg base;
    VEC(RangeRequest) ranges;
    bool keyed;
} RangeAgg;

/* Reads `ranges`, `keyed` and the common options, and refuses any but the NULL-terminated `own`. */
bool range_parse_options(RangeAgg *agg, Arena *arena, const Json *body, const char *const *own,
                         Error *err);

typedef struct BoundRange {
    KeyRange stored;
    bool holds_missing;
} BoundRange;

/* As a FixedMatch, with a range for each set. */
void range_match(FixedCollector *collector, const BoundRange *ranges, uint32_t window,
                 WindowBits *sets);
/* An AggType.render, for numbers. */
bool range_render(const Agg *agg, const void *result, AggRender *render, Error *err);
