/* Keeps the best documents of a shard, and says which windows can no longer hold one. It serves one
 * thread, and takes segments and windows in any order. */
#pragma once
#include "collect/hit.h"

typedef struct TopSpec {
    const SortPlan *plan;
    size_t size; /* At least 1. */
    uint32_t shard;
    /* Only documents after these values count (NULL for all), and of those that tie with them, the
     * ones above `after_doc`. */
    const SortValue *after;
    int64_t after_doc;
    /* Whether top_collect gets scores. If not, every hit has `fixed_score`, which may be NaN. */
    bool scored;
    float fixed_score;
    /* If not NULL, only the best document for each value of this key is kept. A hit's values then
     * end with that one. */
    const BoundKey *group;
} TopSpec;

/* How a search best feeds the collector. */
typedef enum TopOrder {
    TOP_BY_DOC,    /* In order, until a window does not compete. */
    TOP_BY_SCORE,  /* In order, passing over what scores no more than top_score_floor. */
    TOP_BY_BOUNDS, /* The windows with the best bounds first. */
    TOP_UNORDERED, /* Everything. */
} TopOrder;

TopOrder top_order(const TopSpec *spec);

typedef struct TopCollector TopCollector;

TopCollector *top_create(const TopSpec *spec, Arena *arena);
void top_enter_segment(TopCollector *top, const ViewSegment *segment);

/* The best rank that the window, or the whole segment for NO_WINDOW, can hold. False if `after`
 * rules it out. Bounds of different segments compare only if top_bounds_compare says so. */
bool top_bound(const TopCollector *top, uint32_t window, int64_t *bound);
bool top_bounds_compare(const TopCollector *top);
/* Whether a document with this bound, in this window or a later one, could still be kept. */
bool top_competes(const TopCollector *top, int64_t bound, uint32_t window);
/* For TOP_BY_SCORE: a later document must score above this. */
float top_score_floor(const TopCollector *top);

/* May change `docs`. `scores` go by offset, and are NULL unless the spec is `scored`. */
void top_collect(TopCollector *top, uint32_t window, WindowBits *docs, const float *scores);
HitList top_finish(TopCollector *top);
