/* BM25, in the order of operations that gives Elasticsearch's exact floats. Even after rounding, a
 * score never falls as the frequency rises or the norm falls. The boolean similarity is the case in
 * which one occurrence saturates it. */
#pragma once
#include "mapping/similarity.h"
#include "segment/terms/postings.h"

enum { NORM_VALUES = 256 };

/* Keeps scores and their sums finite whatever the boosts. */
#define BOOST_MAX 1e34f

typedef struct Bm25 {
    float weight;
    const float *inverse_norms; /* By norm. */
} Bm25;

float bm25_idf(uint64_t doc_freq, uint64_t doc_count);
float bm25_weight(Similarity similarity, float boost, float idf);
float bm25_inverse_norm(Similarity similarity, float length, float average_length);
void bm25_inverse_norms(Similarity similarity, float average_length, float out[NORM_VALUES]);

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
