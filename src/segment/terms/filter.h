/* A Bloom filter in blocks of 32 bytes. A term picks one block and one bit in each of its eight
 * words, so a look-up reads one place. About 1 in 100 absent terms passes. */
#pragma once
#include "base/hash.h"
#include "segment/terms/bits.h"

enum { FILTER_BLOCK_SIZE = 32, FILTER_BLOCK_WORDS = 8, FILTER_TERMS_PER_BLOCK = 24 };

typedef struct FilterProbe {
    size_t offset; /* Of the block, in bytes. */
    uint64_t bits; /* Five for each word. */
} FilterProbe;

static inline FilterProbe filter_probe(Str term, uint32_t blocks)
{
    uint64_t hash = hash_bytes(term.ptr, term.len, 0);
    return (FilterProbe){((hash >> 32) * blocks >> 32) * FILTER_BLOCK_SIZE, hash_mix(hash)};
}

static inline void filter_block_add(uint8_t *block, FilterProbe probe)
{
    for (unsigned i = 0; i < FILTER_BLOCK_WORDS; i++)
        ((LooseU32 *)block)[i] |= 1U << (probe.bits >> (5 * i) & 31);
}

static inline bool filter_block_has(const uint8_t *block, FilterProbe probe)
{
    uint32_t all = 1;
    for (unsigned i = 0; i < FILTER_BLOCK_WORDS; i++)
        all &= ((const LooseU32 *)block)[i] >> (probe.bits >> (5 * i) & 31);
    return all;
}
