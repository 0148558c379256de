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

uint64_t hash_table_seed(void)
{
    return table_seed;
}
