/* Every number is compared as a key: an int64 with the same order as the value. */
#pragma once
#include "base/str.h"

static inline int64_t key_from_double(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (int64_t)((uint64_t)(bits >> 63) >> 1);
}

static inline double key_to_double(int64_t key)
{
    int64_t bits = key ^ (int64_t)((uint64_t)(key >> 63) >> 1);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Both ends are included. Empty when min > max. */
typedef struct KeyRange {
    int64_t min, max;
} KeyRange;

#define KEY_RANGE_ALL ((KeyRange){INT64_MIN, INT64_MAX})
#define KEY_RANGE_NONE ((KeyRange){INT64_MAX, INT64_MIN})

enum { KEY_TERM_LEN = 8 };

/* The key as bytes with the same order. */
static inline Str key_to_term(int64_t key, char out[KEY_TERM_LEN])
{
    uint64_t bytes = __builtin_bswap64((uint64_t)key ^ (1ULL << 63));
    memcpy(out, &bytes, sizeof bytes);
    return (Str){out, KEY_TERM_LEN};
}

static inline int64_t key_of_term(Str term)
{
    uint64_t bytes = 0;
    memcpy(&bytes, term.ptr, MIN(term.len, sizeof bytes));
    return (int64_t)(__builtin_bswap64(bytes) ^ (1ULL << 63));
}

static inline int64_t key_from_unsigned(uint64_t value)
{
    return (int64_t)(value ^ (1ULL << 63));
}

static inline uint64_t key_to_unsigned(int64_t key)
{
    return (uint64_t)key ^ (1ULL << 63);
}
