#include "codec/sketch/distinct.h"
#include "codec/sketch/quantile.h"
#include "codec/sketch/sum.h"
#include "support/arena_fixture.h"
#include "support/test.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PARTS = 7, MAX_BINS = 2048 };

static void shuffle_parts(Rng *rng, size_t order[PARTS])
{
    for (size_t i = 0; i < PARTS; i++) {
        size_t other = rng_below(rng, (uint32_t)i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}

/* Parts of very different sizes, so that exact and estimating ones meet. */
static size_t uneven_part(Rng *rng)
{
    return (size_t)__builtin_ctzll(rng_next(rng) | 1 << (PARTS - 1));
}

static void add_hash(DistinctSketch *sketch, uint64_t hash, Arena *arena)
{
    Error err;
    assert_ok(distinct_add(sketch, &hash, 1, arena, &err), err);
}

static void distinct_is_exact_up_to_the_threshold(void **state)
{
    static const int64_t thresholds[] = {1, 3, 100, 3000, 40000};
    for (size_t t = 0; t < COUNT_OF(thresholds); t++) {
        DistinctSketch sketch = {.precision = distinct_precision_for(thresholds[t])};
        for (int64_t n = 0; n < thresholds[t]; n++) {
            assert_int_equal(distinct_count(&sketch), n);
            add_hash(&sketch, n ? hash_mix((uint64_t)n) : 0, *state);
            add_hash(&sketch, n / 2 ? hash_mix((uint64_t)n / 2) : 0, *state);
        }
        assert_int_equal(distinct_count(&sketch), thresholds[t]);
    }
}

static void distinct_is_within_four_standard_errors(void **state)
{
    Rng rng = {1};
    for (int precision = 8; precision <= DISTINCT_MAX_PRECISION; precision += 2) {
        DistinctSketch sketch = {.precision = (uint8_t)precision};
        double bound = 4 * 1.04 / sqrt(1 << precision);
        for (int64_t n = 1, checked = 10; n <= 1000000; n++) {
            add_hash(&sketch, rng_next(&rng), *state);
            if (n < checked)
                continue;
            assert_true(fabs((double)distinct_count(&sketch) / (double)n - 1) <= bound);
            checked += checked / 2;
        }
        assert_true(sketch.estimating);
    }
}

static void distinct_merges_to_one_state_in_any_order(void **state)
{
    enum { PRECISION = 10 };
    Rng rng = {2};
    Error err;
    for (uint32_t count = 1; count < 20000; count += count / 8 + 1) {
        DistinctSketch whole = {.precision = PRECISION}, parts[PARTS];
        for (size_t i = 0; i < PARTS; i++)
            parts[i] = whole;
        for (uint32_t i = 0; i < count; i++) {
            uint64_t hash = hash_mix(rng_below(&rng, count));
            add_hash(&whole, hash, *state);
            add_hash(&parts[uneven_part(&rng)], hash, *state);
        }
        size_t order[PARTS];
        shuffle_parts(&rng, order);
        /* Each part goes into any earlier one, which makes a random tree. */
        for (uint32_t i = PARTS - 1; i > 0; i--)
            assert_ok(
                distinct_merge(&parts[order[rng_below(&rng, i)]], &parts[order[i]], *state, &err),
                err);
        const DistinctSketch *merged = &parts[order[0]];
        assert_int_equal(merged->estimating, whole.estimating);
        assert_int_equal(distinct_count(merged), distinct_count(&whole));
        if (whole.estimating)
            assert_memory_equal(merged->registers, whole.registers, 1 << PRECISION);
    }
}

typedef enum Spread { UNIFORM, SIGNED, LONG_TAILED, TIMESTAMPS, WITH_OUTLIERS, SPREADS } Spread;

static double draw(Rng *rng, Spread spread)
{
    double share = (double)(rng_next(rng) >> 11) * 0x1p-53;
    switch (spread) {
    case SIGNED:
        return (share - 0.5) * 1000;
    case LONG_TAILED:
        return exp(share * 20);
    case TIMESTAMPS:
        return 1.7e12 + floor(share * 1e7);
    case WITH_OUTLIERS:
        return rng_below(rng, 1000) ? 100 + share : 1e300 * share;
    default:
        return share;
    }
}

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Returns the values, sorted. */
static const double *fill(QuantileSketch *sketch, Rng *rng, Spread spread, size_t count,
                          Arena *arena)
{
    QuantileWorkspace work = {.arena = arena, .max_bins = MAX_BINS};
    Error err;
    double *values = arena_array(arena, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = draw(rng, spread);
    assert_ok(quantile_add_all(sketch, values, count, &work, &err), err);
    assert_ok(quantile_settle(sketch, &work, &err), err);
    qsort(values, count, sizeof *values, compare_doubles);
    return values;
}

static void quantiles_are_exact_while_values_fit(void **state)
{
    Rng rng = {3};
    assert_true(isnan(quantile_value(&(QuantileSketch){0}, 0.5)));
    for (Spread spread = 0; spread < SPREADS; spread++) {
        /* With 2^n + 1 values, each rank's share is a double. */
        enum { LAST = MAX_BINS / 2 };
        QuantileSketch sketch = {0};
        const double *sorted = fill(&sketch, &rng, spread, LAST + 1, *state);
        for (size_t rank = 0; rank <= LAST; rank++)
            assert_true(quantile_value(&sketch, (double)rank / LAST) == sorted[rank]);
        assert_true(quantile_value(&sketch, 0.5 / LAST) == sorted[0] + (sorted[1] - sorted[0]) / 2);
    }
}

static void quantiles_are_within_a_thousandth_in_rank(void **state)
{
    enum { LAST = 100000, SLACK = LAST / 1000 };
    Rng rng = {4};
    for (Spread spread = 0; spread < SPREADS; spread++) {
        QuantileSketch sketch = {0};
        const double *sorted = fill(&sketch, &rng, spread, LAST + 1, *state);
        assert_in_range(sketch.bin_count, MAX_BINS / 2, MAX_BINS);
        assert_true(quantile_value(&sketch, 0) == sorted[0]);
        assert_true(quantile_value(&sketch, 1) == sorted[LAST]);
        for (size_t rank = SLACK; rank <= LAST - SLACK; rank += 50) {
            double value = quantile_value(&sketch, (double)rank / LAST);
            assert_true(value >= sorted[rank - SLACK] && value <= sorted[rank + SLACK]);
        }
    }
}

static void quantiles_merge_to_one_state_in_any_order(void **state)
{
    Rng rng = {5};
    Error err;
    for (uint32_t round = 0; round < 300; round++) {
        QuantileWorkspace work = {.arena = *state, .max_bins = 2 + rng_below(&rng, 100)};
        QuantileSketch whole = {0}, parts[PARTS] = {{0}};
        for (uint32_t left = 1 + rng_below(&rng, 4U << round % 11); left > 0; left--) {
            double value = draw(&rng, round % SPREADS);
            value = round % 3 ? value : rint(value * 50);
            assert_ok(quantile_add(&whole, value, &work, &err), err);
            assert_ok(quantile_add(&parts[uneven_part(&rng)], value, &work, &err), err);
        }
        size_t order[PARTS];
        shuffle_parts(&rng, order);
        for (uint32_t i = PARTS - 1; i > 0; i--) {
            QuantileSketch *part = &parts[order[i]];
            if (rng_below(&rng, 2))
                assert_ok(quantile_settle(part, &work, &err), err);
            assert_ok(quantile_merge(&parts[order[rng_below(&rng, i)]], part, &work, &err), err);
        }
        QuantileSketch *merged = &parts[order[0]];
        assert_ok(quantile_settle(merged, &work, &err), err);
        assert_ok(quantile_settle(&whole, &work, &err), err);
        assert_int_equal(merged->shift, whole.shift);
        assert_int_equal(merged->bin_count, whole.bin_count);
        assert_memory_equal(merged->bins, whole.bins, whole.bin_count * sizeof *whole.bins);
    }
}

static void sums_keep_what_rounding_drops(void **state UNUSED)
{
    Rng rng = {6};
    CompensatedSum parts[PARTS] = {{0}}, total = {0};
    double exact = 0;
    for (int i = 0; i < 10000; i++) {
        double small = rng_below(&rng, 100), large = 0x1p60 * rng_below(&rng, 100);
        sum_add(&parts[uneven_part(&rng)], large);
        sum_add(&parts[uneven_part(&rng)], small);
        sum_add(&parts[uneven_part(&rng)], -large);
        exact += small;
    }
    for (size_t i = 0; i < PARTS; i++)
        sum_merge(&total, parts[i]);
    assert_true(sum_total(total) == exact);
    sum_add(&total, 1.5e308);
    sum_add(&total, 1.5e308);
    assert_true(sum_total(total) == INFINITY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distinct_is_exact_up_to_the_threshold),
        cmocka_unit_test(distinct_is_within_four_standard_errors),
        cmocka_unit_test(distinct_merges_to_one_state_in_any_order),
        cmocka_unit_test(quantiles_are_exact_while_values_fit),
        cmocka_unit_test(quantiles_are_within_a_thousandth_in_rank),
        cmocka_unit_test(quantiles_merge_to_one_state_in_any_order),
        cmocka_unit_test(sums_keep_what_rounding_drops),
    };
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
