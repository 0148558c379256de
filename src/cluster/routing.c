#include "cluster/routing.h"
#include <unicode/utf16.h>
#include <unicode/utf8.h>

typedef struct Murmur {
    uint32_t hash;
    uint32_t pending; /* The first half of a block, when `units` is odd. */
    uint32_t units;
} Murmur;

static uint32_t rotate(uint32_t x, int by)
{
    return x << by | x >> (32 - by);
}

static uint32_t scramble(uint32_t block)
{
    return rotate(block * 0xcc9e2d51U, 15) * 0x1b873593U;
}

static void add_unit(Murmur *state, uint32_t unit)
{
    if (state->units++ % 2 == 0)
        state->pending = unit;
    else
        state->hash =
            rotate(state->hash ^ scramble(state->pending | unit << 16), 13) * 5 + 0xe6546b64U;
}

int32_t routing_hash(Str value)
{
    Murmur state = {0};
    for (size_t at = 0; at < value.len;) {
        UChar32 c;
        U8_NEXT_OR_FFFD((const uint8_t *)value.ptr, at, value.len, c);
        if (U16_LENGTH(c) == 2) {
            add_unit(&state, U16_LEAD(c));
            c = U16_TRAIL(c);
        }
        add_unit(&state, (uint32_t)c);
    }
    uint32_t hash = state.hash ^ (state.units % 2 ? scramble(state.pending) : 0) ^ state.units * 2;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    return (int32_t)(hash ^ hash >> 16);
}

int routing_shard(int shard_count, Str id, Str routing)
{
    if (shard_count == 1)
        return 0;
    int shard = routing_hash(routing.len ? routing : id) % shard_count;
    return shard < 0 ? shard + shard_count : shard;
}
