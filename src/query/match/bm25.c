#include "query/match/bm25.h"
#include "segment/norm.h"
#include <math.h>
#include <pthread.h>

/* Saturates any frequency, and unlike infinity may be multiplied by 0. */
#define INVERSE_NORM_MAX 1e25f

static float lengths[NORM_VALUES];

static void fill_lengths(void)
{
    for (int norm = 0; norm < NORM_VALUES; norm++)
        lengths[norm] = (float)norm_decode((uint8_t)norm);
}

float bm25_idf(uint64_t doc_freq, uint64_t doc_count)
{
    return (float)log(1 + ((double)doc_count - (double)doc_freq + 0.5) / ((double)doc_freq + 0.5));
}

float bm25_weight(Similarity similarity, float boost, float idf)
{
    return similarity.boolean ? boost : fminf(boost * (1 + similarity.k1) * idf, BOOST_MAX);
}

float bm25_inverse_norm(Similarity similarity, float length, float average_length)
{
    float k1 = similarity.boolean ? 0 : similarity.k1, b = similarity.b;
    float inverse = 1.0f / (k1 * ((1 - b) + b * length / average_length));
    return MIN(inverse, INVERSE_NORM_MAX);
}

SIMD_CLONES void bm25_inverse_norms(Similarity similarity, float average_length,
                                    float out[NORM_VALUES])
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_lengths);
    for (int norm = 0; norm < NORM_VALUES; norm++)
        out[norm] = bm25_inverse_norm(similarity, lengths[norm], average_length);
}

SIMD_CLONES void bm25_score_all(const Bm25 *bm25, const uint32_t *freqs, const uint32_t *norms,
                                uint32_t count, float *restrict scores)
{
    const float weight = bm25->weight, *inverse_norms = bm25->inverse_norms;
    for (size_t i = 0; i < count; i++)
        scores[i] = bm25_formula(weight, (float)(int32_t)freqs[i],
                                 inverse_norms[(int32_t)(norms[i] % NORM_VALUES)]);
}

float bm25_best_impact(const Bm25 *bm25, const Impact *impacts, uint32_t count)
{
    float best = 0;
    for (uint32_t i = 0; i < count; i++) {
        float product = (float)impacts[i].freq * bm25->inverse_norms[impacts[i].norm];
        best = MAX(best, product);
    }
    return bm25_formula(bm25->weight, best, 1);
}
