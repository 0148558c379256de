#include "base/memory.h"
#include "support/numbers.h"
#include <math.h>

typedef struct Encoded {
    NumberHead head;
    uint64_t size;
    uint8_t *payload; /* With exactly the padding that readers may use. */
} Encoded;

static Encoded encode(const int64_t *keys, uint32_t count, NumberType type, bool of_samples)
{
    Buf scratch = {0}, out = {0};
    Encoded encoded = {.head = (of_samples ? number_block_encode_samples : number_block_encode)(
                           keys, count, type, &scratch, &out)};
    assert_true(number_head_check(&encoded.head, &encoded.size));
    assert_int_equal(encoded.size, out.len);
    encoded.payload = memory_zeroed(out.len + PACKED_PADDING);
    if (out.len)
        memcpy(encoded.payload, out.data, out.len);
    buf_free(&scratch);
    buf_free(&out);
    return encoded;
}

static void check_selection(NumberBlock block, NumberType type, const int64_t *keys,
                            NumberSelection selection)
{
    size_t room = selection.count + PACKED_OVERSHOOT;
    int64_t *read = memory_array(int64_t, room);
    double *doubles = memory_array(double, room);
    uint32_t *narrow = memory_array(uint32_t, room);
    number_block_keys(block, selection, read);
    number_block_doubles(block, selection, type, doubles);
    number_block_narrow(block, selection, narrow);
    for (uint32_t i = 0; i < selection.count; i++) {
        uint32_t position = selection.positions ? selection.positions[i] : i;
        int64_t key = keys[position];
        assert_int_equal(read[i], key);
        assert_int_equal(number_block_get(block, position), key);
        assert_int_equal(key_from_double(doubles[i]),
                         type == NUMBER_INTEGER ? key_from_double((double)key) : key);
        if (type == NUMBER_INTEGER)
            assert_int_equal(narrow[i], (uint32_t)key);
    }
    free(read);
    free(doubles);
    free(narrow);
}

static void check_range(Rng *rng, NumberBlock block, const int64_t *keys, uint32_t count)
{
    KeyRange range = numbers_pick_range(rng, keys, count);
    size_t words = DIV_CEIL(count, 64);
    uint64_t *before = memory_array(uint64_t, words), *mask = memory_array(uint64_t, words);
    for (size_t i = 0; i < words; i++)
        mask[i] = before[i] = (uint64_t[]){0, UINT64_MAX, rng_next(rng)}[rng_below(rng, 3)];
    number_block_keep_range(block, range, mask);
    for (uint32_t i = 0; i < count; i++) {
        bool kept =
            (before[i / 64] >> (i % 64) & 1) && keys[i] >= range.min && keys[i] <= range.max;
        if ((mask[i / 64] >> (i % 64) & 1) != kept)
            fail_msg("position %u of shape %d, mapping %d", i, block.head->shape,
                     block.head->mapping);
    }
    free(before);
    free(mask);
}

static void blocks_agree_with_their_keys(void **state UNUSED)
{
    Rng rng = {1};
    unsigned shapes = 0, mappings = 0, with_exceptions = 0;
    for (unsigned round = 0; round < 2500; round++) {
        numbers_vary_simd(round);
        NumberType type = rng_below(&rng, 3);
        uint32_t count = (uint32_t[]){1 + rng_below(&rng, 40), 1024,
                                      1 + rng_below(&rng, 3000)}[rng_below(&rng, 3)];
        if (round % 100 == 0)
            count = UINT16_MAX + round / 100 % 2;
        int64_t *keys = memory_array(int64_t, count);
        numbers_generate(&rng, type, keys, count);
        Encoded encoded = encode(keys, count, type, rng_below(&rng, 2));
        NumberBlock block = {&encoded.head, encoded.payload};

        check_selection(block, type, keys, (NumberSelection){.count = count});
        uint32_t positions[1500], picks = rng_below(&rng, round % 8 ? 50 : COUNT_OF(positions));
        for (uint32_t i = 0; i < picks; i++)
            positions[i] = rng_below(&rng, count);
        check_selection(block, type, keys, (NumberSelection){picks, positions, NULL});
        for (int i = 0; i < 8; i++)
            check_range(&rng, block, keys, count);
        shapes |= 1U << encoded.head.shape;
        mappings |= 1U << encoded.head.mapping;
        with_exceptions += encoded.head.exception_count > 0;
        free(encoded.payload);
        free(keys);
    }
    assert_int_equal(shapes, 31);
    assert_int_equal(mappings, 15);
    assert_true(with_exceptions > 0);
}

enum { COUNT = 1024 };
static const int64_t epoch = 1700000000000;

#define assert_bits_at_most(bits, type, expression)              \
    do {                                                         \
        int64_t keys[COUNT];                                     \
        for (int64_t i = 0; i < COUNT; i++)                      \
            keys[i] = (expression);                              \
        Encoded encoded = encode(keys, COUNT, type, of_samples); \
        assert_in_range(encoded.size, 0, (bits)*COUNT / 8 + 16); \
        free(encoded.payload);                                   \
    } while (0)

static void common_data_takes_few_bits(void **state UNUSED)
{
    Rng rng = {2};
    const bool of_samples = false;
    assert_bits_at_most(0, NUMBER_INTEGER, epoch);
    assert_bits_at_most(0, NUMBER_INTEGER, epoch + i);
    assert_bits_at_most(0, NUMBER_INTEGER, epoch - 15000 * i);
    assert_bits_at_most(9, NUMBER_INTEGER, epoch + 600 * i + rng_below(&rng, 250));
    assert_bits_at_most(8, NUMBER_INTEGER, epoch + 86400000LL * rng_below(&rng, 256));
    assert_bits_at_most(1, NUMBER_INTEGER, (uint32_t)hash_mix((uint64_t)i / 100));
    assert_bits_at_most(14, NUMBER_DOUBLE, key_from_double(rng_below(&rng, 10000) / 100.0));
    assert_bits_at_most(14, NUMBER_FLOAT, key_from_double((float)rng_below(&rng, 10000) / 100));
    assert_bits_at_most(15, NUMBER_DOUBLE,
                        key_from_double(i % 100 ? rng_below(&rng, 10000) / 100.0 : M_PI));
    assert_bits_at_most(32, NUMBER_FLOAT, key_from_double((float)sin((double)i)));
}

static void series_in_one_block_take_few_bits(void **state UNUSED)
{
    Rng rng = {3};
    const bool of_samples = true;
    int64_t total = 0;
    assert_bits_at_most(1, NUMBER_INTEGER, epoch + i / 300 - 10000 * (i % 300));
    assert_bits_at_most(6, NUMBER_INTEGER, epoch - 10000 * (i % 300) + rng_below(&rng, 16));
    assert_bits_at_most(26, NUMBER_INTEGER,
                        (epoch - 10000 * (i % 300)) * 1000000 + rng_below(&rng, 1 << 24));
    assert_bits_at_most(12, NUMBER_INTEGER,
                        total = i % 400 ? total + 5000 + rng_below(&rng, 200) : 0);
    assert_bits_at_most(
        8, NUMBER_DOUBLE,
        key_from_double((double)(hash_mix((uint64_t)i / 200) % 1000000000 + rng_below(&rng, 50)) /
                        100));
}

static void sums_lose_nothing_to_cancellation(void **state UNUSED)
{
    int64_t reals[] = {key_from_double(1), key_from_double(1e100), key_from_double(1),
                       key_from_double(-1e100), key_from_double(INFINITY)};
    assert_true(number_sum(reals, 4, NUMBER_DOUBLE) == 2);
    assert_true(number_sum(reals, 5, NUMBER_DOUBLE) == INFINITY);
    int64_t integers[] = {INT64_MAX, 3, INT64_MAX, INT64_MIN, INT64_MIN};
    assert_true(number_sum(integers, 5, NUMBER_INTEGER) == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_agree_with_their_keys),
        cmocka_unit_test(common_data_takes_few_bits),
        cmocka_unit_test(series_in_one_block_take_few_bits),
        cmocka_unit_test(sums_lose_nothing_to_cancellation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
