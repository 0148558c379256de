#include "base/murmur_wide.h"
#include <endian.h>

static uint64_t rotate(uint64_t x, int by)
{
    return x << by | x >> (64 - by);
}

/* A block that is short is filled with zeroes, which change nothing. */
static Hash128 scramble(Str block)
{
    const uint64_t first = 0x87c37b91114253d5ULL, second = 0x4cf5ad432745937fULL;
    uint64_t words[2] = {0};
    if (block.len)
        memcpy(words, block.ptr, MIN(block.len, sizeof words));
    return (Hash128){rotate(le64toh(words[0]) * first, 31) * second,
                     rotate(le64toh(words[1]) * second, 33) * first};
}

static Hash128 cross(uint64_t low, uint64_t high)
{
    return (Hash128){low + high, low + 2 * high};
}

Hash128 murmur_wide(Str bytes)
{
    Hash128 hash = {0};
    Str rest = bytes;
    for (; rest.len >= sizeof hash; rest = str_skip(rest, sizeof hash)) {
        Hash128 block = scramble(rest);
        hash.low = (rotate(hash.low ^ block.low, 27) + hash.high) * 5 + 0x52dce729;
        hash.high = (rotate(hash.high ^ block.high, 31) + hash.low) * 5 + 0x38495ab5;
    }
    Hash128 tail = scramble(rest);
    hash = cross(hash.low ^ tail.low ^ bytes.len, hash.high ^ tail.high ^ bytes.len);
    return cross(hash_mix(hash.low), hash_mix(hash.high));
}
