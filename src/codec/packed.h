/* Any number of integers of 0 to 32 bits each, end to end and low bits first. One load finds any
 * value, and one vector loop serves every width. The bytes need no alignment.
 *
 * Readers load up to PACKED_PADDING bytes past the end. Those that fill an array may write up to
 * PACKED_OVERSHOOT values past their result. */
#pragma once
#include "base/buf.h"

enum { PACKED_PADDING = 64, PACKED_OVERSHOOT = 16 };

typedef struct Packed {
    const uint8_t *bytes;
    unsigned bits;
} Packed;

static inline uint64_t packed_size(uint64_t count, unsigned bits)
{
    return DIV_CEIL(count * bits, 8);
}

static inline uint32_t packed_max(unsigned bits)
{
    return (uint32_t)((1ULL << bits) - 1);
}

static inline uint32_t packed_get(Packed packed, uint64_t position)
{
    uint64_t word, bit = position * packed.bits;
    memcpy(&word, packed.bytes + bit / 8, sizeof word);
    return (uint32_t)(word >> (bit % 8)) & packed_max(packed.bits);
}

/* The values from `start` on, which is a multiple of 8. */
static inline Packed packed_skip(Packed packed, uint64_t start)
{
    return (Packed){packed.bytes + start / 8 * packed.bits, packed.bits};
}

/* Every value must fit in `bits`. */
void packed_append(Buf *out, const uint32_t *values, size_t count, unsigned bits);

void packed_unpack(Packed packed, uint32_t count, uint32_t *out);
/* The values at `positions`. `mask` is NULL, or has a bit for each of the same, ascending
 * positions, which is faster when they are many. */
void packed_pick(Packed packed, const uint32_t *positions, const uint64_t *mask, uint32_t count,
                 uint32_t *out);
/* Clears the bit of each of `count` values outside [min, max]. Later bits of the last word may be
 * cleared too. */
void packed_keep_range(Packed packed, uint32_t count, uint32_t min, uint32_t max, uint64_t *mask);
