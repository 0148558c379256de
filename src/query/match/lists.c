#include "query/match/lists.h"
#include "codec/simd.h"

/* Scores are never negative, so their bits are in the same order as their values. */
typedef uint32_t __attribute__((may_alias)) Ordered;

#ifdef SIMD_X86
#include <immintrin.h>

TARGET_AVX512 static uint32_t keep_above_avx512(uint16_t *offsets, Ordered *values, uint32_t count,
                                                uint32_t limit)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i += 16) {
        __m512i some_values = _mm512_loadu_si512(values + i);
        __m256i some_offsets = _mm256_loadu_si256((const __m256i *)(offsets + i));
        __mmask16 inside = (__mmask16)_bzhi_u32(0xffff, MIN(count - i, 16));
        __mmask16 above =
            _mm512_mask_cmpgt_epu32_mask(inside, some_values, _mm512_set1_epi32((int)limit));
        _mm512_storeu_si512(values + kept, _mm512_maskz_compress_epi32(above, some_values));
        _mm256_storeu_si256((__m256i *)(offsets + kept),
                            _mm256_maskz_compress_epi16(above, some_offsets));
        kept += (uint32_t)__builtin_popcount(above);
    }
    return kept;
}
#endif

static uint32_t keep_above(uint16_t *offsets, Ordered *values, uint32_t count, uint32_t limit)
{
#ifdef SIMD_X86
    if (count >= 8 && simd_level == SIMD_AVX512)
        return keep_above_avx512(offsets, values, count, limit);
#endif
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t value = values[i];
        offsets[kept] = offsets[i];
        values[kept] = value;
        kept += value > limit;
    }
    return kept;
}

uint32_t list_keep_above(uint16_t offsets[WINDOW_OFFSETS_MAX], uint32_t values[WINDOW_OFFSETS_MAX],
                         uint32_t count, uint32_t limit)
{
    return keep_above(offsets, values, count, limit);
}

void scored_docs_keep_above(ScoredDocs *list, float floor)
{
    if (floor < 0)
        return;
    uint32_t limit;
    memcpy(&limit, &floor, sizeof limit);
    /* Without the sign, which a zero may have. */
    list->count =
        keep_above(list->offsets, (Ordered *)list->scores, list->count, limit & INT32_MAX);
}

void scored_docs_keep_among(ScoredDocs *list, const WindowBits *docs)
{
    uint32_t kept = 0;
    for (uint32_t i = 0, count = list->count; i < count; i++) {
        uint16_t offset = list->offsets[i];
        list->offsets[kept] = offset;
        list->scores[kept] = list->scores[i];
        kept += window_has(docs, offset);
    }
    list->count = kept;
}

void scored_docs_to_bits(const ScoredDocs *list, WindowBits *docs)
{
    window_from_list(docs, list->offsets, list->count);
}
