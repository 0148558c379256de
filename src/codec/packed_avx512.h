/* Sixteen packed values in a register, for kernels that do more with them. Only under SIMD_X86. */
#pragma once
#include "codec/packed.h"
#include "codec/simd.h"
#include <immintrin.h>

/* A vector of values starts on a byte. Each lane fetches the two words that its value may span. */
typedef struct Shuffle512 {
    __m512i low_word, high_word, right, max;
} Shuffle512;

TARGET_AVX512 static inline __m512i lane_numbers512(void)
{
    return _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
}

TARGET_AVX512 static inline Shuffle512 shuffle512(unsigned bits)
{
    __m512i start = _mm512_mullo_epi16(lane_numbers512(), _mm512_set1_epi32((int)bits));
    __m512i word = _mm512_srli_epi32(start, 5);
    return (Shuffle512){word, _mm512_add_epi32(word, _mm512_set1_epi32(1)), start,
                        _mm512_set1_epi32((int)packed_max(bits))};
}

TARGET_AVX512 static inline __m512i load512(const Shuffle512 *shuffle, Packed packed,
                                            uint32_t start)
{
    __m512i words = _mm512_loadu_si512(packed_skip(packed, start).bytes);
    __m512i low = _mm512_permutexvar_epi32(shuffle->low_word, words);
    __m512i high = _mm512_permutexvar_epi32(shuffle->high_word, words);
    return _mm512_and_si512(_mm512_shrdv_epi32(low, high, shuffle->right), shuffle->max);
}
