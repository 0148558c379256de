#pragma once
#include "base/str.h"

/* XXH3. The same in every run, so it may be stored. */
uint64_t hash_bytes(const void *data, size_t len, uint64_t seed);

typedef struct Hash128 {
    uint64_t low, high;
} Hash128;

Hash128 hash_bytes_wide(const void *data, size_t len, uint64_t seed);
/* A seed drawn once per process, for tables whose keys come from users. */
uint64_t hash_table_seed(void);

/* A bijection that spreads every input bit over the result. */
static inline uint64_t hash_mix(uint64_t x)
{
    x = (x ^ (x >> 33)) * 0xff51afd7ed558ccdULL;
    x = (x ^ (x >> 33)) * 0xc4ceb9fe1a85ec53ULL;
    return x ^ (x >> 33);
}
