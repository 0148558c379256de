/* BM25 with Elasticsearch's constants, in the order of operations that gives its exact floats.
 * Even after rounding, a score never falls as the frequency rises or the norm falls. */
#pragma once
#include "segment/terms/postings.h"

enum { NORM_VALUES = 256 };

/* Keeps scores and their sums finite whatever the boosts. */
#define BOOST_MAX 1e34f

typedef struct Bm25 {
    float weight;
    const float *inverse_norms; /* By norm. */
} Bm25;

float bm25_idf(uint64_t doc_freq, uint64_t doc_count);
float bm25_weight(float boost, float idf);
float bm25_inverse_norm(float length, float average_length);
void bm25_inverse_norms(float average_length, float out[NORM_VALUES]);

static inline float bm25_formula(float weight, float freq, float inverse_norm)
{
    return weight - weight / (1.0f + freq * inverse_norm);
}

static inline float bm25_score(const Bm25 *bm25, float freq, uint32_t norm)
{
    return bm25_formula(bm25->weight, freq, bm25->inverse_norms[norm % NORM_VALUES]);
}

void bm25_score_all(const Bm25 *bm25, const uint32_t *freqs, const uint32_t *norms, uint32_t count,
                    float *scores);
float bm25_best_impact(const Bm25 *bm25, const Impact *impacts, uint32_t count);
