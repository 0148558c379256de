#include "base/hash.h"
#include "base/random.h"
#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t table_seed;

__attribute__((constructor)) static void draw_table_seed(void)
{
    random_bytes(&table_seed, sizeof table_seed);
}

uint64_t hash_bytes(const void *data, size_t len, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, len, seed);
}

Hash128 hash_bytes_wide(const void *data, size_t len, uint64_t seed)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(data, len, seed);
    return (Hash128){hash.low64, hash.high64};
}

uint64_t hash_table_seed(void)
{
    return table_seed;
}
