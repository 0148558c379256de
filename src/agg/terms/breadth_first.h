/* `terms` may count first, and collect its children only for the buckets that a shard keeps. */
#pragma once
#include "agg/bucket/terms.h"
#include "agg/replay/log.h"

typedef struct BoundTerms {
    BoundAgg base;
    bool is_breadth_first;
    const View *visible; /* For `min_doc_count` 0. */
} BoundTerms;

typedef struct TermsCollector {
    LoggingCollector base;
    /* In a replay: the chosen keys that the segment has, ascending, and their places. */
    VEC(int64_t) chosen;
    VEC(uint32_t) chosen_places;
    VEC(uint8_t) is_chosen; /* By the low bits of a key; rules most others out. */
    VEC(uint32_t) rows;
    VEC(uint32_t) places;
    size_t list_len;
} TermsCollector;

bool breadth_first_pays(const BoundAgg *bound);
/* Sets the children of the list's buckets. */
bool breadth_first_finish(const BoundAgg *bound, BucketList *list, AggFinish *finish,
                          AggSlots slots, Error *err);
