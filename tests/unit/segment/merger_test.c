#include "base/file.h"
#include "segment/build/merger.h"
#include "support/segment_model.h"

enum { MAX_INPUTS = 8 };

typedef struct Scene {
    Rng rng;
    Arena *arena;
    SourceCodec *codec;
    MergeInput inputs[MAX_INPUTS];
    size_t input_count;
    ModelDoc *survivors;
    uint32_t survivor_count, numbered;
} Scene;

static Scene scene_create(uint64_t seed, uint32_t max_docs)
{
    Arena *arena = arena_create(NULL);
    return (Scene){.rng = {seed},
                   .arena = arena,
                   .codec = source_codec_create(),
                   .survivors = arena_array(arena, ModelDoc, max_docs)};
}

static void scene_free(Scene *scene)
{
    for (size_t i = 0; i < scene->input_count; i++)
        segment_release((Segment *)scene->inputs[i].segment);
    source_codec_free(scene->codec);
    arena_free(scene->arena);
}

static void add_input(Scene *scene, ModelDoc *docs, uint32_t count, uint32_t live_percent)
{
    Segment *segment = model_segment_build(docs, count, scene->codec, NULL);
    if (docs->document.tsid.len)
        model_points_sort(docs, count);
    WindowBits *live = arena_array(scene->arena, WindowBits, window_count(count));
    for (uint32_t doc = 0; doc < count; doc++) {
        if (rng_below(&scene->rng, 100) >= live_percent)
            continue;
        window_add(&live[window_of(doc)], window_offset(doc));
        scene->survivors[scene->survivor_count++] = docs[doc];
    }
    scene->inputs[scene->input_count++] = (MergeInput){segment, live_percent < 100 ? live : NULL};
}

static void add_random_input(Scene *scene, uint32_t count, uint32_t live_percent)
{
    add_input(scene, model_docs_create(scene->arena, &scene->rng, scene->numbered, count), count,
              live_percent);
    scene->numbered += count;
}

static Segment *merge_and_check(Scene *scene)
{
    Error err;
    Segment *merged =
        segment_merge(scene->inputs, scene->input_count, scene->codec, NULL, NULL, &err);
    assert_ok(merged, err);
    if (scene->survivors->document.tsid.len)
        model_points_sort(scene->survivors, scene->survivor_count);
    model_segment_check(merged, scene->survivors, scene->survivor_count, &scene->rng);
    return merged;
}

static const uint32_t live_percents[] = {100, 100, 99, 50, 2, 0};

static void merges_match_the_model(void **state UNUSED)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        Scene scene = scene_create(seed, MAX_INPUTS * 2048);
        add_random_input(&scene, 1 + (uint32_t)seed, 100);
        for (uint32_t i = rng_below(&scene.rng, MAX_INPUTS); i > 0; i--)
            add_random_input(&scene, 1 + rng_below(&scene.rng, 8U << rng_below(&scene.rng, 9)),
                             live_percents[rng_below(&scene.rng, COUNT_OF(live_percents))]);
        segment_release(merge_and_check(&scene));
        scene_free(&scene);
    }
}

static void merged_time_series_match_the_model(void **state UNUSED)
{
    const uint32_t series_counts[] = {1, 9, 200, 3000}, residue_periods[] = {0, 0, 1, 300};
    for (uint64_t seed = 0; seed < 12; seed++) {
        Scene scene = scene_create(seed, MAX_INPUTS * 2048);
        Rng *rng = &scene.rng;
        for (uint64_t i = 0; i <= seed % 6; i++) {
            uint32_t count = 1 + rng_below(rng, 2048 >> rng_below(rng, 3));
            ModelDoc *docs = model_points_create(scene.arena, rng, scene.numbered, count,
                                                 series_counts[seed % 4],
                                                 seed % 3 ? residue_periods[rng_below(rng, 4)] : 0);
            add_input(&scene, docs, count,
                      i ? live_percents[rng_below(rng, COUNT_OF(live_percents))] : 80);
            scene.numbered += count;
        }
        segment_release(merge_and_check(&scene));
        scene_free(&scene);
    }
}

static void dense_lists_survive_deletions(void **state UNUSED)
{
    Scene scene = scene_create(1, 5000);
    add_random_input(&scene, 2500, 70);
    add_random_input(&scene, 2500, 100);
    segment_release(merge_and_check(&scene));
    scene_free(&scene);
}

static ModelDoc *docs_of_numbers(Scene *scene, uint32_t count)
{
    ModelDoc *docs = model_docs_create(scene->arena, &scene->rng, scene->numbered, count);
    scene->numbered += count;
    for (Document *document; count-- > 0;) {
        document = &docs[count].document;
        FieldValues *fields = (FieldValues *)document->fields;
        size_t kept = 0;
        for (size_t i = 0; i < document->field_count; i++)
            if (fields[i].field->column == COLUMN_LONG)
                fields[kept++] = fields[i];
        document->field_count = kept;
    }
    return docs;
}

static void scattered_numbers_gain_a_value_index(void **state UNUSED)
{
    Scene scene = scene_create(2, 33000);
    add_input(&scene, docs_of_numbers(&scene, 4000), 4000, 95);
    add_input(&scene, docs_of_numbers(&scene, 29000), 29000, 100);
    assert_null(segment_field(scene.inputs[0].segment, STR("number"))->terms);
    Segment *merged = merge_and_check(&scene);
    assert_true(segment_field(merged, STR("number"))->value_index);
    assert_null(segment_field(merged, STR("@time"))->terms);
    assert_false(segment_field(merged, STR("flag"))->value_index);

    Error err;
    Segment *again = segment_merge(&(MergeInput){merged, NULL}, 1, scene.codec, NULL, NULL, &err);
    assert_ok(again, err);
    assert_int_equal(segment_field(again, STR("number"))->terms->count,
                     segment_field(merged, STR("number"))->terms->count);
    segment_release(again);
    segment_release(merged);
    scene_free(&scene);
}

static void a_cancelled_merge_leaves_no_file(void **state UNUSED)
{
    Scene scene = scene_create(3, 100);
    add_random_input(&scene, 100, 100);
    char *folder = temp_folder_create();
    const char *path = arena_format(scene.arena, "%s/merged", folder).ptr;
    _Atomic bool cancelled = true;
    Error err;
    assert_null(segment_merge(scene.inputs, 1, scene.codec, path, &cancelled, &err));
    assert_int_equal(err.kind, ERR_CANCELLED);
    bool exists;
    assert_ok(file_exists(path, &exists, &err), err);
    assert_false(exists);
    temp_folder_remove(folder);
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merges_match_the_model),
        cmocka_unit_test(merged_time_series_match_the_model),
        cmocka_unit_test(dense_lists_survive_deletions),
        cmocka_unit_test(scattered_numbers_gain_a_value_index),
        cmocka_unit_test(a_cancelled_merge_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
