/* MurmurHash3 (x86, 32 bits), where a value must hash as it does in Elasticsearch. */
#pragma once
#include "base/str.h"

/* Starts zeroed, but for the seed in `hash`. */
typedef struct Murmur {
    uint32_t hash;
    uint32_t pending; /* The bytes of an unfinished block. */
    uint32_t len;
} Murmur;

static inline uint32_t murmur_rotate(uint32_t x, int by)
{
    return x << by | x >> (32 - by);
}

static inline uint32_t murmur_scramble(uint32_t block)
{
    return murmur_rotate(block * 0xcc9e2d51U, 15) * 0x1b873593U;
}

static inline void murmur_add(Murmur *state, uint8_t byte)
{
    state->pending |= (uint32_t)byte << state->len % 4 * 8;
    if (++state->len % 4 != 0)
        return;
    state->hash =
        murmur_rotate(state->hash ^ murmur_scramble(state->pending), 13) * 5 + 0xe6546b64U;
    state->pending = 0;
}

static inline int32_t murmur_end(Murmur state)
{
    uint32_t hash = state.hash ^ murmur_scramble(state.pending) ^ state.len;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    return (int32_t)(hash ^ hash >> 16);
}

static inline int32_t murmur_of(Str bytes, uint32_t seed)
{
    Murmur state = {.hash = seed};
    for (size_t i = 0; i < bytes.len; i++)
        murmur_add(&state, (uint8_t)bytes.ptr[i]);
    return murmur_end(state);
}
