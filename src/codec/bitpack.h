/* Groups of 128 integers in a fixed number of bits, for data that is decoded a group at a time.
 *
 * Value i belongs to lane i % 4. Each lane packs its 32 values, low bits first, into `bits`
 * little-endian 32-bit words, and the lanes' words alternate: one vector shift yields four values.
 * Nothing needs alignment, and no byte outside the 16 * bits is touched.
 *
 * For random access and any count, see codec/packed.h. */
#pragma once
#include "base/compiler.h"

enum { BITPACK_GROUP = 128 };

/* The bits that `value` needs: 0 for 0. */
static inline unsigned bitpack_width(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline size_t bitpack128_size(unsigned bits)
{
    return (size_t)bits * BITPACK_GROUP / 8;
}

/* `bits` is 0 to 32. Higher bits of a value are dropped. */
void bitpack128_pack(const uint32_t *in, unsigned bits, uint8_t *out);
/* A width above 32, which only damage can give, reads nothing and yields zeros. */
void bitpack128_unpack(const uint8_t *in, unsigned bits, uint32_t *out);
