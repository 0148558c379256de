/* Shared by the files that collect and finish the best documents. */
#pragma once
#include "agg/metric/top/best.h"

/* Zeroed, it admits every document. */
struct BestOwner {
    /* Once it is full: the first rank and the document of its worst row, as merits. */
    uint64_t bar;
    uint32_t bar_doc;
    uint32_t held;
    int64_t count;
    int64_t *rows; /* A heap, with the worst first. */
};

struct BestRows {
    const int64_t *rows;
    uint32_t held;
    BestRows *next;
};

/* A row's last word. It orders rows by document. */
static inline int64_t best_row_end(uint32_t doc, float score)
{
    uint32_t bits;
    memcpy(&bits, &score, sizeof bits);
    return key_from_unsigned((uint64_t)doc << 32 | bits);
}

static inline uint32_t best_row_doc(int64_t end)
{
    return (uint32_t)(key_to_unsigned(end) >> 32);
}

static inline float best_row_score(int64_t end)
{
    uint32_t bits = (uint32_t)end;
    float score;
    memcpy(&score, &bits, sizeof score);
    return score;
}

/* Adds `row` to a heap with room for it, or else in place of a worse one. False if it is not kept.
 * The rows of all of them must be those of `collector`, unless it has no texts. */
bool best_heap_offer(const BestCollector *collector, int64_t *rows, uint32_t *held,
                     const int64_t *row);
