#include "base/memory.h"
#include "codec/packed.h"
#include "support/numbers.h"

static void fill(Rng *rng, uint32_t *values, size_t count, unsigned bits)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (rng_below(rng, 8) ? (uint32_t)rng_next(rng) : UINT32_MAX) & packed_max(bits);
}

enum { MOST = 700 };

static void check_pick(Rng *rng, Packed packed, const uint32_t *values, uint32_t count)
{
    uint32_t positions[MOST], read[MOST + PACKED_OVERSHOOT], picked = 0;
    uint32_t one_in = 1 + rng_below(rng, 12);
    uint64_t mask[DIV_CEIL(MOST, 64)] = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (rng_below(rng, one_in) == 0) {
            positions[picked++] = i;
            mask[i / 64] |= 1ULL << (i % 64);
        }
    }
    packed_pick(packed, positions, mask, picked, read);
    for (uint32_t i = 0; i < picked; i++)
        assert_int_equal(read[i], values[positions[i]]);
}

static void packed_values_round_trip_at_every_width_and_level(void **state UNUSED)
{
    Rng rng = {2};
    for (unsigned round = 0; round < 33 * 12; round++) {
        numbers_vary_simd(round / 33);
        unsigned bits = round % 33;
        uint32_t count = 1 + rng_below(&rng, MOST), values[MOST], read[MOST + PACKED_OVERSHOOT];
        fill(&rng, values, count, bits);
        Buf bytes = {0};
        buf_append_char(&bytes, 0);
        packed_append(&bytes, values, count, bits);
        assert_int_equal(bytes.len, 1 + packed_size(count, bits));

        Packed packed = {(const uint8_t *)bytes.data + 1, bits};
        packed_unpack(packed, count, read);
        assert_memory_equal(read, values, count * sizeof *read);
        check_pick(&rng, packed, values, count);
        buf_free(&bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_values_round_trip_at_every_width_and_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
