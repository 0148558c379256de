/* A Bloom filter in blocks of 32 bytes. A term picks one block and one bit in each of its eight
 * words, so a look-up reads one place. About 1 in 200 absent terms passes. */
#pragma once
#include "base/hash.h"
#include "segment/terms/bits.h"
#include "segment/terms/terms.h"

enum { FILTER_BLOCK_SIZE = 32, FILTER_BLOCK_WORDS = 8, FILTER_TERMS_PER_BLOCK = 20 };

/* A term, as any filter sees it. */
typedef struct FilterKey {
    uint32_t place;
    uint32_t bits[FILTER_BLOCK_WORDS];
} FilterKey;

static inline FilterKey filter_key(Str term)
{
    uint64_t hash = hash_bytes(term.ptr, term.len, 0), choices = hash_mix(hash);
    FilterKey key = {.place = (uint32_t)(hash >> 32)};
    for (unsigned i = 0; i < FILTER_BLOCK_WORDS; i++)
        key.bits[i] = 1U << (choices >> (5 * i) & 31);
    return key;
}

/* Of the key's block, in bytes. */
static inline size_t filter_offset(const FilterKey *key, uint32_t blocks)
{
    return ((uint64_t)key->place * blocks >> 32) * FILTER_BLOCK_SIZE;
}

static inline void filter_block_add(uint8_t *restrict block, const FilterKey *key)
{
    for (unsigned i = 0; i < FILTER_BLOCK_WORDS; i++)
        ((LooseU32 *)block)[i] |= key->bits[i];
}

static inline bool filter_block_has(const uint8_t *block, const FilterKey *key)
{
    uint64_t missing = 0;
    for (unsigned i = 0; i < FILTER_BLOCK_WORDS / 2; i++)
        missing |= ((const LooseU64 *)key->bits)[i] & ~((const LooseU64 *)block)[i];
    return !missing;
}

/* Lists the indexes of the keys that may be among the terms, which are all if those have no
 * filter. Their cache misses overlap. */
size_t filter_sift(const Terms *terms, const FilterKey *keys, size_t count, uint32_t *passed);
