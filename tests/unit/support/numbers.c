#include "support/numbers.h"
#include "codec/simd.h"
#include <float.h>
#include <math.h>

static void generate_integers(Rng *rng, int64_t *keys, size_t count)
{
    uint32_t pattern = rng_below(rng, 8), run_length = 1 + rng_below(rng, 300);
    uint64_t mask = UINT64_MAX >> rng_below(rng, 64);
    uint64_t base = (uint64_t)((int64_t)rng_next(rng) >> rng_below(rng, 64));
    uint64_t step = rng_below(rng, 2) ? 1 : 1 + (rng_next(rng) >> (24 + rng_below(rng, 40)));
    uint64_t slope = (uint64_t)((int64_t)rng_next(rng) >> (36 + rng_below(rng, 24))), code = 0;
    for (size_t i = 0; i < count; i++) {
        if (pattern == 1 || pattern == 2 || (pattern == 3 && rng_below(rng, run_length) == 0))
            code = rng_next(rng) & mask;
        else if (pattern == 4)
            code = (uint64_t)((int64_t)(slope * i) / 7) + (rng_next(rng) & mask >> 54);
        else if (pattern >= 6 && rng_below(rng, run_length) == 0)
            code = rng_next(rng) & mask;
        else if (pattern >= 6) /* Series, each with a trend. */
            code += (slope << (pattern == 7 ? 20 : 0)) + (rng_next(rng) & mask >> 40);
        keys[i] = (int64_t)(base + step * code);
        if (pattern == 5)
            keys[i] = (int64_t[]){INT64_MIN, INT64_MAX, 0, -1}[rng_below(rng, 4)];
    }
}

static void generate_reals(Rng *rng, NumberType type, int64_t *keys, size_t count)
{
    static const double odd[] = {-0.0, 0.0, INFINITY, -INFINITY, DBL_MAX, DBL_MIN, 5e-324, M_PI};
    generate_integers(rng, keys, count);
    bool decimal = rng_below(rng, 3) > 0;
    uint32_t odd_one_in = (uint32_t[]){0, 0, 100, 3}[rng_below(rng, 4)];
    int64_t modulus = 1LL << (1 + rng_below(rng, 52));
    double power = pow(10, rng_below(rng, 8));
    for (size_t i = 0; i < count; i++) {
        double value = decimal ? (double)(keys[i] % modulus) / power : key_to_double(keys[i]);
        if (isnan(value) || (odd_one_in && rng_below(rng, odd_one_in) == 0))
            value = odd[rng_below(rng, COUNT_OF(odd))];
        keys[i] = key_from_double(type == NUMBER_FLOAT ? (double)(float)value : value);
    }
}

void numbers_generate(Rng *rng, NumberType type, int64_t *keys, size_t count)
{
    if (type == NUMBER_INTEGER)
        generate_integers(rng, keys, count);
    else
        generate_reals(rng, type, keys, count);
}

static int64_t pick_end(Rng *rng, const int64_t *keys, size_t count, int64_t open)
{
    uint32_t choice = rng_below(rng, 10);
    if (choice == 0 || count == 0)
        return open;
    if (choice == 1)
        return (int64_t)rng_next(rng);
    return (int64_t)((uint64_t)keys[rng_below(rng, (uint32_t)count)] + rng_below(rng, 3) - 1);
}

KeyRange numbers_pick_range(Rng *rng, const int64_t *keys, size_t count)
{
    int64_t a = pick_end(rng, keys, count, INT64_MIN);
    int64_t b = rng_below(rng, 5) ? pick_end(rng, keys, count, INT64_MAX) : a;
    return rng_below(rng, 10) ? (KeyRange){MIN(a, b), MAX(a, b)} : (KeyRange){a, b};
}

void numbers_vary_simd(unsigned round)
{
    static unsigned levels;
    if (levels == 0)
        levels = simd_level + 1;
    simd_level = (SimdLevel)(round % levels);
}
