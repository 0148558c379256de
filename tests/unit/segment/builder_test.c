#include "base/memory.h"
#include "codec/simd.h"
#include "segment/norm.h"
#include "segment/series.h"
#include "support/segment_model.h"

static void check_random_segment(uint64_t seed, uint32_t first, uint32_t count)
{
    Rng rng = {seed};
    Arena *arena = arena_create(NULL);
    SourceCodec *codec = source_codec_create();
    ModelDoc *docs = model_docs_create(arena, &rng, first, count);
    Segment *segment = model_segment_build(docs, count, codec, NULL);
    model_segment_check(segment, docs, count, &rng);
    segment_release(segment);
    source_codec_free(codec);
    arena_free(arena);
}

static void segments_of_any_size_match_the_model(void **state UNUSED)
{
    const uint32_t sizes[] = {1, 2, 31, 32, 33, 127, 128, 129, 1023, 1024, 1025, 7000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        check_random_segment(i, i % 2 * 280, sizes[i]);
}

static void time_series_of_any_shape_match_the_model(void **state UNUSED)
{
    /* Points, series, and the period of residues. */
    const uint32_t shapes[][3] = {{1, 1, 0},    {1, 1, 1},      {40, 3, 1},
                                  {3000, 1, 0}, {3000, 7, 200}, {6000, 5000, 2}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Rng rng = {i};
        Arena *arena = arena_create(NULL);
        SourceCodec *codec = source_codec_create();
        uint32_t count = shapes[i][0];
        ModelDoc *docs = model_points_create(arena, &rng, 0, count, shapes[i][1], shapes[i][2]);
        Segment *segment = model_segment_build(docs, count, codec, NULL);
        model_points_sort(docs, count);
        model_segment_check(segment, docs, count, &rng);
        assert_int_equal(source_store_bytes(segment_source(segment)) > 0, shapes[i][2] > 0);
        segment_release(segment);
        source_codec_free(codec);
        arena_free(arena);
    }
}

static void only_printed_ids_name_a_point(void **state UNUSED)
{
    char text[SERIES_ID_LEN];
    Str id = series_id_print("\xfb\xff\xfe"
                             "defghijkl",
                             -2, text);
    assert_true(str_is(id, "-__-ZGVmZ2hpamts__________4"));
    SeriesId parsed;
    assert_true(series_id_parse(id, &parsed) && parsed.time == -2);
    assert_int_equal(tsid_routing_hash(parsed.tsid_prefix), 0x64fefffb);
    assert_false(series_id_parse(STR("-__-ZGVmZ2hpamts__________5"), &parsed));
    assert_false(series_id_parse(STR("+__-ZGVmZ2hpamts__________4"), &parsed));
    assert_false(series_id_parse(str_skip(id, 1), &parsed));
}

static void every_kernel_matches_the_model(void **state UNUSED)
{
    SimdLevel best = simd_level;
    for (simd_level = SIMD_PORTABLE; simd_level < best; simd_level++)
        check_random_segment(simd_level, 500, 1500);
}

static void finishing_can_be_retried_and_the_file_reopened(void **state UNUSED)
{
    Rng rng = {7};
    Error err;
    Arena *arena = arena_create(NULL);
    SourceCodec *codec = source_codec_create();
    char *folder = temp_folder_create();
    ModelDoc *docs = model_docs_create(arena, &rng, 600, 400);
    SegmentBuilder *builder = segment_builder_create(codec);
    for (uint32_t i = 0; i < 400; i++)
        segment_builder_stamp(builder, segment_builder_add(builder, &docs[i].document),
                              docs[i].stamp);
    assert_in_range(segment_builder_memory(builder), 50000, 1000000);

    assert_null(segment_builder_finish(builder, arena_format(arena, "%s/no/a", folder).ptr, &err));
    const char *path = arena_format(arena, "%s/a", folder).ptr;
    segment_release(segment_builder_finish(builder, NULL, &err));
    segment_release(segment_builder_finish(builder, path, &err));
    segment_builder_free(builder);

    SegmentFile *file = segment_file_open(path, &err);
    assert_ok(file, err);
    Segment *segment = segment_open(file, &err);
    assert_ok(segment, err);
    model_segment_check(segment, docs, 400, &rng);
    segment_release(segment);
    temp_folder_remove(folder);
    source_codec_free(codec);
    arena_free(arena);
}

static void norms_round_as_elasticsearch_does(void **state UNUSED)
{
    const uint32_t cases[][2] = {{0, 0}, {1, 1}, {40, 40}, {41, 40}, {100, 96}, {1000, 984}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(norm_decode(norm_encode(cases[i][0])), cases[i][1]);
    for (unsigned norm = 1; norm <= UINT8_MAX; norm++) {
        assert_int_equal(norm_encode(norm_decode((uint8_t)norm)), norm);
        assert_int_equal(norm_encode(norm_decode((uint8_t)norm) - 1), norm - 1);
    }
    assert_int_equal(norm_encode(UINT32_MAX), UINT8_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segments_of_any_size_match_the_model),
        cmocka_unit_test(time_series_of_any_shape_match_the_model),
        cmocka_unit_test(only_printed_ids_name_a_point),
        cmocka_unit_test(every_kernel_matches_the_model),
        cmocka_unit_test(finishing_can_be_retried_and_the_file_reopened),
        cmocka_unit_test(norms_round_as_elasticsearch_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
