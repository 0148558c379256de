#include "codec/window.h"
#include "support/numbers.h"

static void listing_gives_the_set_offsets_at_every_density(void **state UNUSED)
{
    Rng rng = {1};
    for (uint32_t round = 0; round < 3 * 101; round++) {
        numbers_vary_simd(round);
        WindowBits bits = {0};
        uint16_t expected[WINDOW_DOCS], listed[WINDOW_OFFSETS_MAX];
        uint32_t count = 0;
        for (uint32_t offset = 0; offset < WINDOW_DOCS; offset++) {
            if (rng_below(&rng, 100) < round / 3) {
                window_add(&bits, offset);
                expected[count++] = (uint16_t)offset;
            }
        }
        assert_int_equal(window_list(&bits, listed), count);
        assert_memory_equal(listed, expected, count * sizeof *listed);
    }
}

static void lists_and_ranks_match_a_walk(void **state UNUSED)
{
    Rng rng = {2};
    for (uint32_t round = 0; round < 3 * 101; round++) {
        numbers_vary_simd(round);
        WindowBits places = {0}, chosen = {0}, ranks = {0}, made;
        uint16_t list[2 * WINDOW_DOCS];
        uint32_t count = 0, share = 1 + (uint32_t)rng_below(&rng, 100);
        for (uint32_t offset = 0, rank = 0; offset < WINDOW_DOCS; offset++) {
            if (rng_below(&rng, 100) >= round / 3)
                continue;
            window_add(&places, offset);
            for (int again = 0; again < 2 && rng_below(&rng, 100) < share; again++) {
                window_add(&chosen, offset);
                window_add(&ranks, rank);
                list[count++] = (uint16_t)offset;
            }
            rank++;
        }
        window_from_list(&made, list, count);
        assert_memory_equal(&made, &chosen, sizeof made);
        window_rank(&made, &places);
        assert_memory_equal(&made, &ranks, sizeof made);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listing_gives_the_set_offsets_at_every_density),
        cmocka_unit_test(lists_and_ranks_match_a_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
