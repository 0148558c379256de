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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listing_gives_the_set_offsets_at_every_density),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
