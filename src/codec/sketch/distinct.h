/* Counts distinct 64-bit hashes: exactly, in a set, up to 3/16 of 2^precision of them, and beyond
 * that in the 2^precision registers of a HyperLogLog, whose standard error is 1.04 / sqrt(2^p).
 * The content depends only on which hashes were added, not on their order or on how sketches were
 * merged. Memory comes from the arena that the caller passes, which must always be the same. */
#pragma once
#include "base/arena.h"

enum { DISTINCT_MIN_PRECISION = 4, DISTINCT_MAX_PRECISION = 18 };

/* Starts zeroed but for `precision`. */
typedef struct DistinctSketch {
    uint8_t precision;
    uint8_t slot_bits; /* The set has 2^slot_bits slots, in which 0 is a free one. */
    bool has_zero;
    bool estimating;
    uint32_t count; /* Of the set. */
    union {
        uint64_t *slots;
        uint8_t *registers;
    };
} DistinctSketch;

/* The least precision that counts `threshold` hashes exactly, as far as there is one. */
uint8_t distinct_precision_for(int64_t threshold);

/* Saves regrowing when at least `count` distinct hashes are certain to be added. */
bool distinct_expect(DistinctSketch *sketch, size_t count, Arena *arena, Error *err);
bool distinct_add(DistinctSketch *sketch, const uint64_t *hashes, size_t count, Arena *arena,
                  Error *err);
/* Both have the same precision. */
bool distinct_merge(DistinctSketch *sketch, const DistinctSketch *other, Arena *arena, Error *err);
int64_t distinct_count(const DistinctSketch *sketch);

/* For a sketch that is `estimating`. */
static inline void distinct_add_to_registers(uint8_t *registers, unsigned precision, uint64_t hash)
{
    uint8_t rank = (uint8_t)(__builtin_clzll(hash << precision | 1ULL << (precision - 1)) + 1);
    uint8_t *held = &registers[hash >> (64 - precision)];
    *held = MAX(*held, rank);
}
