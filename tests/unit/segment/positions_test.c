#include "base/memory.h"
#include "segment/file.h"
#include "segment/terms/positions.h"
#include "support/test.h"

enum { GAPS_MAX = 5000 };

/* As in a segment file, bytes that mean nothing follow. The caller frees the result. */
static Str encode(const uint32_t *gaps, uint32_t count, Rng *rng)
{
    Buf out = {0};
    positions_put(&out, gaps, count);
    char *bytes = memcpy(memory_alloc(out.len + SEGMENT_READ_PADDING), out.data, out.len);
    Str encoded = {bytes, out.len};
    memset(bytes + out.len, (int)rng_below(rng, 256), SEGMENT_READ_PADDING);
    buf_free(&out);
    return encoded;
}

/* Even, skewed, or with rare outliers, above a floor or not. */
static uint32_t draw_gaps(Rng *rng, uint32_t *gaps)
{
    uint32_t count = 1 + (rng_below(rng, GAPS_MAX) >> rng_below(rng, 12));
    uint32_t kind = rng_below(rng, 4), width = rng_below(rng, 31);
    uint32_t floor = rng_below(rng, 2) ? (uint32_t)rng_next(rng) >> (2 + rng_below(rng, 30)) : 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t own = kind == 0 ? width : kind == 1 ? width * rng_below(rng, 9) / 8 : width / 8;
        gaps[i] = floor + rng_below(rng, 1U << own);
    }
    if (kind == 2)
        gaps[(uint64_t)count * rng_below(rng, 64) / 64] = UINT32_MAX >> rng_below(rng, 24);
    return count;
}

static void check_ranges(Positions *positions, const uint32_t *gaps, Rng *rng)
{
    static uint32_t found[GAPS_MAX];
    for (uint32_t round = 0, to = 0, count = positions->count; round < 40; round++) {
        uint32_t from = round % 4 && to < count ? to : rng_below(rng, MAX(count, 1U));
        to = from + 1 + rng_below(rng, round % 8 ? 4 : GAPS_MAX);
        to = MIN(to, count);
        assert_true(positions_read(positions, from, to, found));
        for (uint32_t i = from, sum = 0; i < to; i++)
            assert_int_equal(found[i - from], sum += gaps[i]);
    }
}

static void every_reader_gives_back_the_gaps(void **state UNUSED)
{
    static uint32_t gaps[GAPS_MAX], found[GAPS_MAX + UNPACK_SLACK];
    Rng rng = {1};
    unsigned shapes = 0;
    for (int round = 0; round < 3000; round++) {
        uint32_t count = draw_gaps(&rng, gaps);
        Str bytes = encode(gaps, count, &rng);
        shapes |= 1U << ((uint8_t)bytes.ptr[0] >> 6);
        Positions positions;
        assert_true(positions_open(&positions, bytes, count));
        assert_true(positions_unpack_gaps(&positions, found));
        assert_memory_equal(found, gaps, count * sizeof *gaps);
        assert_true(positions_unpack_sums(&positions, found));
        for (uint32_t i = 0, sum = 0; i < count; i++)
            assert_int_equal(found[i], sum += gaps[i]);
        check_ranges(&positions, gaps, &rng);
        free((void *)bytes.ptr);
    }
    assert_int_equal(shapes, 15);
}

static void the_example_of_the_format_holds(void **state UNUSED)
{
    Str bytes = encode((uint32_t[]){1, 2, 0, 1, 3, 1, 2, 17, 0, 1}, 10, &(Rng){2});
    assert_true(str_equals(bytes, STR("\x81\xb9\x02\xdd\x02\x1c")));
    free((void *)bytes.ptr);
}

static void missing_highs_are_nonsense(void **state UNUSED)
{
    static const uint8_t bytes[4 + SEGMENT_READ_PADDING] = {POSITIONS_HAVE_HIGHS, 0x0f};
    uint32_t found[8 + UNPACK_SLACK];
    Positions positions;
    assert_false(positions_open(&positions, (Str){(const char *)bytes, 4}, 25));
    assert_true(positions_open(&positions, (Str){(const char *)bytes, 4}, 8));
    assert_false(positions_unpack_gaps(&positions, found));
    assert_false(positions_unpack_sums(&positions, found));
    assert_true(positions_read(&positions, 1, 4, found));
    assert_false(positions_read(&positions, 3, 5, found));
    assert_false(positions_read(&positions, 6, 7, found));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_reader_gives_back_the_gaps),
        cmocka_unit_test(the_example_of_the_format_holds),
        cmocka_unit_test(missing_highs_are_nonsense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
