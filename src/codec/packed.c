#include "codec/packed.h"
#include "codec/simd.h"

/* Unpacking and compressing a value costs about this fraction of picking one. */
enum { PICK_COST = 8 };

SIMD_CLONES void packed_append(Buf *out, const uint32_t *values, size_t count, unsigned bits)
{
    if (bits == 0)
        return;
    size_t size = packed_size(count, bits);
    char *at = buf_reserve(out, size + sizeof(uint64_t));
    uint64_t word = 0;
    unsigned used = 0;
    for (size_t i = 0, step; i < count; i += step) {
        /* Each step waits for the one before, so narrow values go four at a time. */
        uint64_t group = values[i];
        step = bits <= 14 && i + 4 <= count ? 4 : 1;
        if (step == 4)
            group |= (uint64_t)values[i + 1] << bits | (uint64_t)values[i + 2] << 2 * bits |
                     (uint64_t)values[i + 3] << 3 * bits;
        word |= group << used;
        memcpy(at, &word, sizeof word);
        used += (unsigned)step * bits;
        at += used / 8;
        word >>= used & ~7U;
        used %= 8;
    }
    out->len += size;
}

#ifdef SIMD_X86
#include "codec/packed_avx512.h"

/* As Shuffle512. */
typedef struct Shuffle256 {
    __m256i low_word, high_word, right, left, max;
} Shuffle256;

TARGET_AVX2 static inline Shuffle256 shuffle256(unsigned bits)
{
    __m256i lanes = _mm256_set_epi32(7, 6, 5, 4, 3, 2, 1, 0);
    __m256i start = _mm256_mullo_epi32(lanes, _mm256_set1_epi32((int)bits));
    __m256i word = _mm256_srli_epi32(start, 5);
    __m256i right = _mm256_and_si256(start, _mm256_set1_epi32(31));
    return (Shuffle256){word, _mm256_add_epi32(word, _mm256_set1_epi32(1)), right,
                        _mm256_sub_epi32(_mm256_set1_epi32(32), right),
                        _mm256_set1_epi32((int)packed_max(bits))};
}

TARGET_AVX2 static inline __m256i load256(const Shuffle256 *shuffle, Packed packed, uint32_t start)
{
    __m256i words = _mm256_loadu_si256((const __m256i *)packed_skip(packed, start).bytes);
    __m256i low = _mm256_permutevar8x32_epi32(words, shuffle->low_word);
    __m256i high = _mm256_permutevar8x32_epi32(words, shuffle->high_word);
    low = _mm256_srlv_epi32(low, shuffle->right);
    high = _mm256_sllv_epi32(high, shuffle->left);
    return _mm256_and_si256(_mm256_or_si256(low, high), shuffle->max);
}

TARGET_AVX2 static void unpack_avx2(Packed packed, uint32_t count, uint32_t *out)
{
    Shuffle256 shuffle = shuffle256(packed.bits);
    for (uint32_t i = 0; i < count; i += 8)
        _mm256_storeu_si256((__m256i *)(out + i), load256(&shuffle, packed, i));
}

TARGET_AVX512 static void unpack_avx512(Packed packed, uint32_t count, uint32_t *out)
{
    Shuffle512 shuffle = shuffle512(packed.bits);
    for (uint32_t i = 0; i < count; i += 16)
        _mm512_storeu_si512(out + i, load512(&shuffle, packed, i));
}

TARGET_AVX512 static void compress_avx512(Packed packed, const uint64_t *mask, uint32_t end,
                                          uint32_t *out)
{
    Shuffle512 shuffle = shuffle512(packed.bits);
    for (uint32_t i = 0; i < end; i += 16) {
        uint16_t wanted;
        memcpy(&wanted, (const char *)mask + i / 8, sizeof wanted);
        _mm512_storeu_si512(out, _mm512_maskz_compress_epi32(wanted, load512(&shuffle, packed, i)));
        out += __builtin_popcount(wanted);
    }
}

TARGET_AVX2 static void keep_avx2(Packed packed, uint32_t count, uint32_t min, uint32_t span,
                                  uint64_t *mask)
{
    Shuffle256 shuffle = shuffle256(packed.bits);
    __m256i mins = _mm256_set1_epi32((int)min), spans = _mm256_set1_epi32((int)span);
    for (uint32_t base = 0; base < count; base += 64) {
        if (!mask[base / 64])
            continue;
        uint64_t kept = 0;
        for (uint32_t i = 0; i < 64 && base + i < count; i += 8) {
            __m256i above = _mm256_sub_epi32(load256(&shuffle, packed, base + i), mins);
            __m256i inside = _mm256_cmpeq_epi32(_mm256_min_epu32(above, spans), above);
            kept |= (uint64_t)_mm256_movemask_ps(_mm256_castsi256_ps(inside)) << i;
        }
        mask[base / 64] &= kept;
    }
}

TARGET_AVX512 static void keep_avx512(Packed packed, uint32_t count, uint32_t min, uint32_t span,
                                      uint64_t *mask)
{
    Shuffle512 shuffle = shuffle512(packed.bits);
    __m512i mins = _mm512_set1_epi32((int)min), spans = _mm512_set1_epi32((int)span);
    for (uint32_t base = 0; base < count; base += 64) {
        if (!mask[base / 64])
            continue;
        uint64_t kept = 0;
        for (uint32_t i = 0; i < 64 && base + i < count; i += 16) {
            __m512i above = _mm512_sub_epi32(load512(&shuffle, packed, base + i), mins);
            kept |= (uint64_t)_mm512_cmple_epu32_mask(above, spans) << i;
        }
        mask[base / 64] &= kept;
    }
}
#endif

static void unpack_portable(Packed packed, uint32_t count, uint32_t *out)
{
    for (uint32_t i = 0; i < count; i++)
        out[i] = packed_get(packed, i);
}

static void keep_portable(Packed packed, uint32_t count, uint32_t min, uint32_t span,
                          uint64_t *mask)
{
    for (uint32_t base = 0; base < count; base += 64) {
        if (!mask[base / 64])
            continue;
        uint64_t kept = 0;
        for (uint32_t i = 0; i < 64 && base + i < count; i++)
            kept |= (uint64_t)(packed_get(packed, base + i) - min <= span) << i;
        mask[base / 64] &= kept;
    }
}

typedef struct Kernels {
    void (*unpack)(Packed packed, uint32_t count, uint32_t *out);
    void (*keep)(Packed packed, uint32_t count, uint32_t min, uint32_t span, uint64_t *mask);
    /* Optional: the values below `end` that `mask` names. */
    void (*compress)(Packed packed, const uint64_t *mask, uint32_t end, uint32_t *out);
} Kernels;

static const Kernels kernels[] = {
    [SIMD_PORTABLE] = {unpack_portable, keep_portable, NULL},
#ifdef SIMD_X86
    [SIMD_AVX2] = {unpack_avx2, keep_avx2, NULL},
    [SIMD_AVX512] = {unpack_avx512, keep_avx512, compress_avx512},
#endif
};

void packed_unpack(Packed packed, uint32_t count, uint32_t *out)
{
    kernels[simd_level].unpack(packed, count, out);
}

SIMD_CLONES void packed_pick(Packed packed, const uint32_t *positions, const uint64_t *mask,
                             uint32_t count, uint32_t *out)
{
    const Kernels *best = &kernels[simd_level];
    if (mask && best->compress && count > PICK_COST && count > positions[count - 1] / PICK_COST) {
        best->compress(packed, mask, positions[count - 1] + 1, out);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        out[i] = packed_get(packed, positions[i]);
}

void packed_keep_range(Packed packed, uint32_t count, uint32_t min, uint32_t max, uint64_t *mask)
{
    kernels[simd_level].keep(packed, count, min, max - min, mask);
}
