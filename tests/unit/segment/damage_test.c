#include "segment/build/merger.h"
#include "support/segment_model.h"
#include "support/segment_walk.h"

enum { DOCS = 1300, ROUNDS = 40 };

static int build_segment(void **state)
{
    *state = model_segment_sample(DOCS);
    return 0;
}

static int release_segment(void **state)
{
    segment_release(*state);
    return 0;
}

/* Past the header, and before the pages that opening has verified. */
static size_t random_offset(Rng *rng, const Segment *segment)
{
    uint64_t end = segment_file(segment)->directory_offset / SEGMENT_PAGE_SIZE * SEGMENT_PAGE_SIZE;
    return SEGMENT_PAGE_SIZE + rng_below(rng, (uint32_t)(end - SEGMENT_PAGE_SIZE));
}

static void a_flipped_bit_is_reported_or_changes_no_answer(void **state)
{
    Rng rng = {1};
    uint64_t expected = segment_walk(*state);
    unsigned reported = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint8_t *bytes;
        Error err;
        Segment *copy = segment_copy(*state, false, &bytes);
        bytes[random_offset(&rng, copy)] ^= (uint8_t)(1 << rng_below(&rng, 8));
        uint64_t actual = segment_walk(copy);
        if (segment_check(copy, &err))
            assert_int_equal(actual, expected);
        else
            reported += err.kind == ERR_CORRUPT;
        segment_release(copy);
    }
    assert_true(reported > ROUNDS / 2);
}

static void a_merge_refuses_a_flipped_bit(void **state)
{
    Rng rng = {2};
    SourceCodec *codec = source_codec_create();
    for (int round = 0; round < ROUNDS; round++) {
        uint8_t *bytes;
        Error err;
        Segment *copy = segment_copy(*state, false, &bytes);
        bytes[random_offset(&rng, copy)] ^= (uint8_t)(1 << rng_below(&rng, 8));
        MergeInput inputs[] = {{*state, NULL}, {copy, NULL}};
        assert_null(segment_merge(inputs, COUNT_OF(inputs), codec, NULL, NULL, &err));
        assert_int_equal(err.kind, ERR_CORRUPT);
        segment_release(copy);
    }
    source_codec_free(codec);
}

static void nonsense_behind_good_checksums_is_survived(void **state)
{
    Rng rng = {3};
    unsigned noticed = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint8_t *bytes;
        Segment *copy = segment_copy(*state, true, &bytes);
        for (uint32_t changes = 1U << rng_below(&rng, 9); changes > 0; changes--)
            bytes[random_offset(&rng, copy)] = (uint8_t)rng_next(&rng);
        noticed += !segment_exercise(copy);
        segment_release(copy);
    }
    assert_true(noticed > ROUNDS / 2);
}

/* Opening checks the runs' starts, so here the damage comes first. */
static void nonsense_in_a_time_series_is_survived(void **state UNUSED)
{
    Rng rng = {4};
    Segment *sound = model_series_sample(DOCS);
    unsigned noticed = 0;
    for (int round = 0; round < 3 * ROUNDS; round++) {
        Error err;
        uint8_t *bytes;
        SegmentFile *file = segment_copy_file(sound, true, &bytes);
        uint32_t end = (uint32_t)file->directory_offset, reach = round % 2 ? end - 16 : 6000;
        for (uint32_t changes = 1U << rng_below(&rng, 8); changes > 0; changes--)
            bytes[end - 1 - rng_below(&rng, reach)] = (uint8_t)rng_next(&rng);
        Segment *copy = segment_open(file, &err);
        noticed += !copy || !segment_exercise(copy);
        segment_release(copy);
    }
    assert_true(noticed > ROUNDS);
    segment_release(sound);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flipped_bit_is_reported_or_changes_no_answer),
        cmocka_unit_test(a_merge_refuses_a_flipped_bit),
        cmocka_unit_test(nonsense_behind_good_checksums_is_survived),
        cmocka_unit_test(nonsense_in_a_time_series_is_survived),
    };
    return cmocka_run_group_tests(tests, build_segment, release_segment);
}
