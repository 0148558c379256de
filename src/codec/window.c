#include "codec/window.h"
#include "codec/simd.h"

typedef uint16_t Offsets8 __attribute__((vector_size(16), aligned(2), may_alias));

/* Up to this many bits of a word are listed faster one by one than a byte at a time. */
enum { SPARSE_WORD = 6 };
/* A shorter list does not repay a byte for each document of the window. */
enum { FLAGGED_MIN = 32 };

static Offsets8 offsets_of_byte[256];

__attribute__((constructor)) static void build_byte_table(void)
{
    for (unsigned byte = 0; byte < 256; byte++)
        for (unsigned bit = 0, count = 0; bit < 8; bit++)
            if (byte >> bit & 1)
                offsets_of_byte[byte][count++] = (uint16_t)bit;
}

static uint32_t list_portable(const WindowBits *bits, uint16_t *offsets)
{
    uint16_t *out = offsets;
    for (unsigned base = 0; base < WINDOW_DOCS; base += 64) {
        uint64_t word = bits->words[base / 64];
        if (__builtin_popcountll(word) <= SPARSE_WORD) {
            for (; word; word &= word - 1)
                *out++ = (uint16_t)(base + __builtin_ctzll(word));
            continue;
        }
        for (unsigned shift = 0; shift < 64; shift += 8) {
            uint8_t byte = (uint8_t)(word >> shift);
            *(Offsets8 *)out = offsets_of_byte[byte] + (uint16_t)(base + shift);
            out += __builtin_popcount(byte);
        }
    }
    return (uint32_t)(out - offsets);
}

#ifdef SIMD_X86
#include <immintrin.h>

/* A word at a time, with stores so short that they seldom span two cache lines. */
TARGET_AVX512 static uint32_t list_sparse_avx512(const WindowBits *bits, uint16_t *offsets)
{
    const __m512i places = _mm512_add_epi64(
        _mm512_set1_epi64(0x0706050403020100),
        _mm512_mullo_epi32(_mm512_set_epi32(7, 7, 6, 6, 5, 5, 4, 4, 3, 3, 2, 2, 1, 1, 0, 0),
                           _mm512_set1_epi8(8)));
    uint32_t count = 0;
    for (unsigned i = 0; i < WINDOW_WORDS; i++) {
        uint64_t word = bits->words[i];
        uint32_t own = (uint32_t)__builtin_popcountll(word);
        __m512i set = _mm512_mask_compress_epi8(places, word, places);
        __m256i base = _mm256_set1_epi16((short)(i * 64));
        for (uint32_t done = 0;; set = _mm512_alignr_epi32(set, set, 4)) {
            __m256i some = _mm256_cvtepu8_epi16(_mm512_castsi512_si128(set));
            _mm256_storeu_si256((__m256i *)(offsets + count + done), _mm256_add_epi16(some, base));
            if (LIKELY((done += 16) >= own))
                break;
        }
        count += own;
    }
    return count;
}

TARGET_AVX512 static uint32_t list_avx512(const WindowBits *bits, uint16_t *offsets)
{
    if (window_population(bits) <= WINDOW_DOCS / 7)
        return list_sparse_avx512(bits, offsets);
    __m512i next = _mm512_set_epi16(31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16,
                                    15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    uint32_t count = 0;
    for (unsigned i = 0; i < WINDOW_DOCS / 32; i++) {
        uint32_t half = (uint32_t)(bits->words[i / 2] >> (i % 2 * 32));
        _mm512_storeu_si512(offsets + count, _mm512_mask_compress_epi16(next, half, next));
        count += (uint32_t)__builtin_popcount(half);
        next = _mm512_add_epi16(next, _mm512_set1_epi16(32));
    }
    return count;
}

/* Stores of bytes do not wait for each other, as those of bits do. */
TARGET_AVX512 static void from_list_avx512(WindowBits *bits, const uint16_t *offsets,
                                           uint32_t count)
{
    __m512i flags[WINDOW_WORDS];
#pragma GCC unroll 16
    for (int i = 0; i < WINDOW_WORDS; i++)
        _mm512_store_si512(&flags[i], _mm512_set1_epi8(1));
#pragma GCC unroll 4
    for (uint32_t i = 0; i < count; i++)
        ((int8_t *)flags)[offsets[i]] = -1;
    for (int i = 0; i < WINDOW_WORDS; i++)
        bits->words[i] = _mm512_movepi8_mask(flags[i]);
}
#endif

typedef uint64_t (*BitMover)(uint64_t bits, uint64_t places);

static inline uint64_t deposit(uint64_t dense, uint64_t places)
{
    uint64_t spread = 0;
    for (; places; places &= places - 1, dense >>= 1)
        spread |= places & -places & -(dense & 1);
    return spread;
}

static inline uint64_t extract(uint64_t spread, uint64_t places)
{
    uint64_t dense = 0;
    for (; spread; spread &= spread - 1)
        dense |= 1ULL << __builtin_popcountll(places & ((spread & -spread) - 1));
    return dense;
}

/* The word being filled stays in a register: reading it back would make each step wait. */
__attribute__((always_inline)) static inline void rank_with(BitMover move, WindowBits *bits,
                                                            const WindowBits *places)
{
    uint64_t dense[WINDOW_WORDS + 1], filling = 0;
    memset(dense, 0, sizeof *bits / 2);
    memset(dense + WINDOW_WORDS / 2, 0, sizeof *bits / 2);
    uint32_t used = 0;
    for (uint32_t i = 0; i < WINDOW_WORDS; i++) {
        uint64_t word = move(bits->words[i], places->words[i]);
        uint32_t end = used + (uint32_t)__builtin_popcountll(places->words[i]);
        dense[used / 64] = filling |= word << used % 64;
        filling = end / 64 == used / 64 ? filling : word >> 1 >> (63 - used % 64);
        used = end;
    }
    dense[used / 64] = filling;
    memcpy(bits->words, dense, sizeof bits->words);
}

__attribute__((always_inline)) static inline void
spread_with(BitMover move, WindowBits *bits, const WindowBits *places, const uint64_t *dense)
{
    for (uint32_t i = 0, used = 0; i < WINDOW_WORDS; i++) {
        uint64_t place_word = places->words[i];
        bits->words[i] &= move(bits_from(dense, used), place_word);
        used += (uint32_t)__builtin_popcountll(place_word);
    }
}

#ifdef SIMD_X86
TARGET_AVX2 static inline uint64_t deposit_bmi2(uint64_t dense, uint64_t places)
{
    return _pdep_u64(dense, places);
}

TARGET_AVX2 static inline uint64_t extract_bmi2(uint64_t spread, uint64_t places)
{
    return _pext_u64(spread, places);
}

TARGET_AVX2 static void rank_bmi2(WindowBits *bits, const WindowBits *places)
{
    rank_with(extract_bmi2, bits, places);
}

TARGET_AVX2 static void spread_bmi2(WindowBits *bits, const WindowBits *places,
                                    const uint64_t *dense)
{
    spread_with(deposit_bmi2, bits, places, dense);
}
#endif

void window_rank(WindowBits *bits, const WindowBits *places)
{
#ifdef SIMD_X86
    if (simd_level >= SIMD_AVX2) {
        rank_bmi2(bits, places);
        return;
    }
#endif
    rank_with(extract, bits, places);
}

void window_from_list(WindowBits *bits, const uint16_t *offsets, uint32_t count)
{
#ifdef SIMD_X86
    if (simd_level == SIMD_AVX512 && count >= FLAGGED_MIN) {
        from_list_avx512(bits, offsets, count);
        return;
    }
#endif
    window_clear(bits);
    /* The word is built in a register: reading it back would make each step wait for the last. */
    uint64_t word = 0;
    for (uint32_t i = 0, at = 0; i < count; i++) {
        uint32_t offset = offsets[i];
        word = (word & -(uint64_t)(offset / 64 == at)) | 1ULL << (offset % 64);
        bits->words[at = offset / 64] = word;
    }
}

void window_and_spread(WindowBits *bits, const WindowBits *places, const uint64_t *dense)
{
#ifdef SIMD_X86
    if (simd_level >= SIMD_AVX2) {
        spread_bmi2(bits, places, dense);
        return;
    }
#endif
    spread_with(deposit, bits, places, dense);
}

uint32_t window_list(const WindowBits *bits, uint16_t offsets[WINDOW_OFFSETS_MAX])
{
#ifdef SIMD_X86
    if (simd_level == SIMD_AVX512)
        return list_avx512(bits, offsets);
#endif
    return list_portable(bits, offsets);
}

#define FOUR(n) (n), (n) + 1, (n) + 2, (n) + 3
#define SIXTEEN(n) FOUR(n), FOUR((n) + 4), FOUR((n) + 8), FOUR((n) + 12)
#define WORD(n) SIXTEEN(n), SIXTEEN((n) + 16), SIXTEEN((n) + 32), SIXTEEN((n) + 48)
#define QUARTER(n) WORD(n), WORD((n) + 64), WORD((n) + 128), WORD((n) + 192)

const uint16_t window_all_offsets[WINDOW_OFFSETS_MAX] = {QUARTER(0), QUARTER(256), QUARTER(512),
                                                         QUARTER(768)};
