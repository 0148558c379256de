#include "segment/terms/select.h"
#include "codec/simd.h"

#ifdef SIMD_X86
#include "codec/packed_avx512.h"

/* Two registers hold all the window's bits, so sixteen documents look theirs up at once. */
TARGET_AVX512 static Selected select_avx512(const uint32_t *docs, uint32_t at, uint32_t base,
                                            const WindowBits *wanted, uint16_t *offsets,
                                            uint32_t *indexes)
{
    __m512i low = _mm512_loadu_si512(wanted->words), high = _mm512_loadu_si512(wanted->words + 8);
    for (uint32_t count = 0;; at += 16) {
        __m512i some =
            _mm512_sub_epi32(_mm512_loadu_si512(docs + at), _mm512_set1_epi32((int)base));
        __mmask16 inside = _mm512_cmplt_epu32_mask(some, _mm512_set1_epi32(WINDOW_DOCS));
        __m512i words = _mm512_permutex2var_epi32(low, _mm512_srli_epi32(some, 5), high);
        __mmask16 kept = _mm512_mask_test_epi32_mask(inside, _mm512_rorv_epi32(words, some),
                                                     _mm512_set1_epi32(1));
        __m512i places = _mm512_add_epi32(lane_numbers512(), _mm512_set1_epi32((int)at));
        _mm256_storeu_si256((__m256i *)(offsets + count),
                            _mm512_cvtepi32_epi16(_mm512_maskz_compress_epi32(kept, some)));
        _mm512_storeu_si512(indexes + count, _mm512_maskz_compress_epi32(kept, places));
        count += (uint32_t)__builtin_popcount(kept);
        if (inside != 0xffff)
            return (Selected){count, at + (uint32_t)__builtin_popcount(inside)};
    }
}
#endif

Selected select_docs(const uint32_t *docs, uint32_t start, uint32_t window,
                     const WindowBits *wanted, uint16_t *offsets, uint32_t *indexes)
{
    uint32_t base = window_base(window), count = 0, at = start;
#ifdef SIMD_X86
    if (simd_level == SIMD_AVX512)
        return select_avx512(docs, start, base, wanted, offsets, indexes);
#endif
    for (; docs[at] - base < WINDOW_DOCS; at++) {
        uint32_t offset = docs[at] - base;
        offsets[count] = (uint16_t)offset;
        indexes[count] = at;
        count += window_has(wanted, offset);
    }
    return (Selected){count, at};
}
