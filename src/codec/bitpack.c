#include "codec/bitpack.h"
#include <string.h>

typedef uint32_t Lanes __attribute__((vector_size(16), aligned(1), may_alias));

enum { ROWS = BITPACK_GROUP / 4 };

static inline uint32_t low_mask(unsigned bits)
{
    return (uint32_t)((1ULL << bits) - 1);
}

SIMD_CLONES void bitpack128_pack(const uint32_t *in, unsigned bits, uint8_t *out)
{
    const Lanes *rows = (const Lanes *)in;
    Lanes *words = (Lanes *)out;
    Lanes word = {0};
    unsigned used = 0;
    for (unsigned row = 0; row < ROWS; row++) {
        Lanes values = rows[row] & low_mask(bits);
        word |= values << used;
        used += bits;
        if (used >= 32) {
            *words++ = word;
            used -= 32;
            word = values >> 1 >> (bits - used - 1);
        }
    }
}

/* Inlined for each width, so that every shift is a constant and no branch remains. */
static inline __attribute__((always_inline)) void unpack_width(const Lanes *restrict words,
                                                               unsigned bits, Lanes *restrict rows)
{
#pragma GCC unroll 32
    for (unsigned row = 0; row < ROWS; row++) {
        unsigned word = row * bits / 32, shift = row * bits % 32;
        Lanes values = words[word] >> shift;
        if (shift + bits > 32)
            values |= words[word + 1] << (32 - shift);
        rows[row] = values & low_mask(bits);
    }
}

#define CASE_1(bits)                                         \
    case bits:                                               \
        unpack_width((const Lanes *)in, bits, (Lanes *)out); \
        return;
#define CASE_4(bits) CASE_1(bits) CASE_1((bits) + 1) CASE_1((bits) + 2) CASE_1((bits) + 3)
#define CASE_16(bits) CASE_4(bits) CASE_4((bits) + 4) CASE_4((bits) + 8) CASE_4((bits) + 12)

SIMD_CLONES void bitpack128_unpack(const uint8_t *in, unsigned bits, uint32_t *out)
{
    switch (bits) {
        CASE_16(1)
        CASE_16(17)
    default:
        memset(out, 0, BITPACK_GROUP * sizeof *out);
    }
}
