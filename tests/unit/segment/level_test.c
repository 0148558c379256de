/* Sorted and nested segments, built and merged, against a model that is a list of documents. */
#include "base/memory.h"
#include "base/vec.h"
#include "segment/build/merger.h"
#include "segment/level.h"
#include "support/segment_model.h"
#include "support/segment_walk.h"

enum { MAX_INPUTS = 5, MAX_DOCS = 1500, SORT_FIELD_IDS = 200 };

static const LevelSchema items = {STR_INIT("items"), {0}};
static const LevelSchema parts = {STR_INIT("items.parts"), STR_INIT("items")};
static const FieldSchema mark = {STR_INIT("mark"), SORT_FIELD_IDS, COLUMN_LONG, POSTINGS_NONE,
                                 .omit_norms = true};

typedef struct Scene {
    Rng rng;
    Arena *arena;
    SourceCodec *codec;
    SegmentOrder order;
    int64_t marks;
} Scene;

/* Each nested document has a mark of its own. Some documents have none, a few over a window's. */
static void add_nested(Scene *scene, Document *document)
{
    uint32_t count = rng_below(&scene->rng, 400) ? rng_below(&scene->rng, 6) : 2500;
    NestedDocument *nested = arena_array(scene->arena, NestedDocument, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        FieldValue value = {.key = scene->marks++};
        FieldValues field = {&mark, arena_copy(scene->arena, &value, sizeof value), 1};
        nested[i] = (NestedDocument){i && rng_below(&scene->rng, 2) ? &parts : &items,
                                     arena_copy(scene->arena, &field, sizeof field), 1};
    }
    document->nested = nested;
    document->nested_count = count;
}

static int compare_values(const FieldValue *a, const FieldValue *b, ColumnKind kind)
{
    return kind == COLUMN_ORDINAL
               ? str_compare((Str){a->term, a->term_len}, (Str){b->term, b->term_len})
               : COMPARE(a->key, b->key);
}

static const FieldValue *sort_value(const Document *document, const OrderKey *key, ColumnKind *kind)
{
    const FieldValue *chosen = NULL;
    for (size_t i = 0; i < document->field_count; i++) {
        const FieldValues *values = &document->fields[i];
        if (!str_equals(values->field->name, key->field))
            continue;
        *kind = values->field->column;
        VEC_FOR_EACH(value, values)
            if ((*kind != COLUMN_ORDINAL || value->term) &&
                (!chosen || (compare_values(value, chosen, *kind) > 0) == key->by_max))
                chosen = value;
    }
    return chosen;
}

static int compare_docs(SegmentOrder order, const ModelDoc *a, const ModelDoc *b)
{
    VEC_FOR_EACH(key, &order) {
        ColumnKind kind = COLUMN_LONG;
        const FieldValue *x = sort_value(&a->document, key, &kind);
        const FieldValue *y = sort_value(&b->document, key, &kind);
        int sign = x && y ? compare_values(x, y, kind) * (key->descending ? -1 : 1)
                          : (!x - !y) * (key->missing_first ? -1 : 1);
        if (sign)
            return sign;
    }
    return 0;
}

static int compare_stably(const void *a, const void *b, void *order)
{
    const ModelDoc *x = *(const ModelDoc *const *)a, *y = *(const ModelDoc *const *)b;
    int sign = compare_docs(*(const SegmentOrder *)order, x, y);
    return sign ? sign : COMPARE(x, y);
}

/* Sorts `docs`, and returns the new place of each. */
static uint32_t *sort_docs(Scene *scene, ModelDoc *docs, uint32_t count)
{
    const ModelDoc *before = arena_copy(scene->arena, docs, count * sizeof *docs);
    const ModelDoc **sorted = arena_array(scene->arena, const ModelDoc *, count);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = &before[i];
    qsort_r((void *)sorted, count, sizeof(const ModelDoc *), compare_stably, &scene->order);
    uint32_t *places = arena_array(scene->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        docs[i] = *sorted[i];
        places[sorted[i] - before] = i;
    }
    return places;
}

static void check_level(Scene *scene, const Segment *root, const LevelSchema *schema,
                        const ModelDoc *docs, uint32_t count)
{
    const Segment *level = segment_level(root, schema->path);
    uint32_t *owners = arena_array(scene->arena, uint32_t, segment_doc_count(level) + 1);
    for (uint32_t i = 0; i < segment_doc_count(level); i++)
        owners[i] = i;
    LevelLink *link = level_link_create(scene->arena);
    level_link_bind(link, root, level);
    level_link_ancestors(link, owners, segment_doc_count(level));
    uint32_t next = 0, items_seen = 0, starts[WINDOW_DOCS + 1];
    for (uint32_t doc = 0; doc < count; doc++) {
        if (window_offset(doc) == 0)
            level_link_window(link, window_of(doc), starts);
        assert_int_equal(starts[window_offset(doc)], next);
        for (size_t i = 0; i < docs[doc].document.nested_count; i++) {
            const NestedDocument *nested = &docs[doc].document.nested[i];
            items_seen += nested->level == &items;
            if (nested->level != schema)
                continue;
            int64_t key;
            assert_true(column_first_key(segment_field(level, mark.name)->column, next, &key));
            assert_int_equal(key, nested->fields->items->key);
            assert_int_equal(owners[next], doc);
            assert_int_equal(level_ancestor(segment_level(root, items.path), level, next++),
                             items_seen - 1);
        }
        assert_int_equal(level_descendants(root, level, (DocRange){doc, doc + 1}).end, next);
    }
    assert_int_equal(next, segment_doc_count(level));
}

static void check(Scene *scene, const Segment *segment, const ModelDoc *docs, uint32_t count)
{
    assert_true(segment_orders_equal(segment_order(segment), scene->order));
    model_segment_check(segment, docs, count, &scene->rng);
    check_level(scene, segment, &items, docs, count);
    check_level(scene, segment, &parts, docs, count);
}

/* Leaves `docs` in the segment's order. */
static Segment *build(Scene *scene, ModelDoc *docs, uint32_t count, bool nested)
{
    SegmentBuilder *builder = segment_builder_create(scene->codec);
    segment_builder_sort(builder, scene->order);
    for (uint32_t i = 0; i < count; i++) {
        if (nested)
            add_nested(scene, &docs[i].document);
        segment_builder_stamp(builder, segment_builder_add(builder, &docs[i].document),
                              docs[i].stamp);
    }
    Error err;
    Segment *segment = segment_builder_finish(builder, NULL, &err);
    assert_ok(segment, err);
    uint32_t *numbers = segment_builder_take_numbers(builder);
    const uint32_t *places = sort_docs(scene, docs, count);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(numbers ? numbers[i] : i, places[i]);
    free(numbers);
    segment_builder_free(builder);
    check(scene, segment, docs, count);
    return segment;
}

static SegmentOrder random_order(Scene *scene, size_t len)
{
    Segment *sample = model_segment_sample(3000);
    size_t count;
    const SegmentField *fields = segment_fields(sample, &count);
    OrderKey *keys = arena_array(scene->arena, OrderKey, len + 1);
    for (size_t i = 0; i < len;) {
        const SegmentField *field = &fields[rng_below(&scene->rng, (uint32_t)count)];
        uint32_t flags = rng_below(&scene->rng, 8);
        bool extreme = field->column->bounds.min == INT64_MIN ||
                       field->column->bounds.max == INT64_MAX; /* Ties with missing. */
        if (field->column->kind != COLUMN_NORM && field->name.ptr[0] != '_' && !extreme)
            keys[i++] = (OrderKey){arena_copy_str(scene->arena, field->name), flags & 1, flags & 2,
                                   flags & 4};
    }
    segment_release(sample);
    return (SegmentOrder){keys, len};
}

static void run_scene(uint64_t seed)
{
    Scene scene = {.rng = {seed}, .arena = arena_create(NULL), .codec = source_codec_create()};
    scene.order = random_order(&scene, seed % 3);
    MergeInput inputs[MAX_INPUTS];
    ModelDoc *kept = arena_array(scene.arena, ModelDoc, MAX_INPUTS * MAX_DOCS);
    uint32_t kept_count = 0, input_count = 2 + rng_below(&scene.rng, MAX_INPUTS - 1);
    for (uint32_t i = 0; i < input_count; i++) {
        uint32_t count = 1 + rng_below(&scene.rng, i == 1 ? 10 : MAX_DOCS);
        ModelDoc *docs = model_docs_create(scene.arena, &scene.rng, i * MAX_DOCS, count);
        WindowBits *live = arena_array(scene.arena, WindowBits, window_count(count));
        inputs[i] = (MergeInput){build(&scene, docs, count, i != 2), i % 2 ? NULL : live};
        uint64_t nested = 0;
        for (uint32_t doc = 0; doc < count; doc++) {
            if (inputs[i].live && rng_below(&scene.rng, 3) == 0)
                continue;
            window_add(&live[window_of(doc)], window_offset(doc));
            kept[kept_count++] = docs[doc];
            nested += docs[doc].document.nested_count;
        }
        assert_int_equal(segment_nested_count(inputs[i].segment, inputs[i].live), nested);
    }

    Error err;
    uint32_t *numbers[MAX_INPUTS];
    Segment *merged =
        segment_merge_numbered(inputs, input_count, scene.codec, false, NULL, NULL, numbers, &err);
    assert_ok(merged, err);
    const uint32_t *places = sort_docs(&scene, kept, kept_count);
    check(&scene, merged, kept, kept_count);
    for (uint32_t i = 0, rank = 0; i < input_count; i++) {
        for (uint32_t doc = 0; doc < segment_doc_count(inputs[i].segment); doc++) {
            if (inputs[i].live && !window_has(&inputs[i].live[window_of(doc)], window_offset(doc)))
                continue;
            assert_int_equal(numbers[i] ? numbers[i][doc] : rank, places[rank]);
            rank++;
        }
        free(numbers[i]);
        segment_release((Segment *)inputs[i].segment);
    }
    segment_release(merged);
    source_codec_free(scene.codec);
    arena_free(scene.arena);
}

static void builds_and_merges_match_the_model(void **state UNUSED)
{
    for (uint64_t seed = 0; seed < 9; seed++)
        run_scene(seed);
}

static void nonsense_behind_good_checksums_is_survived(void **state UNUSED)
{
    enum { ROUNDS = 60 };
    Scene scene = {.rng = {7}, .arena = arena_create(NULL), .codec = source_codec_create()};
    scene.order = random_order(&scene, 2);
    Segment *segment =
        build(&scene, model_docs_create(scene.arena, &scene.rng, 0, MAX_DOCS), MAX_DOCS, true);
    uint32_t end = (uint32_t)segment_file(segment)->directory_offset, noticed = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint8_t *bytes;
        Segment *copy = segment_copy(segment, true, &bytes);
        /* The levels lie last. */
        uint32_t reach = round % 2 ? end : end / 10;
        for (uint32_t changes = 1U << rng_below(&scene.rng, 7); changes > 0; changes--)
            bytes[end - 1 - rng_below(&scene.rng, reach)] = (uint8_t)rng_next(&scene.rng);
        noticed += !segment_exercise(copy);
        segment_release(copy);
    }
    assert_true(noticed > ROUNDS / 4);
    segment_release(segment);
    source_codec_free(scene.codec);
    arena_free(scene.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(builds_and_merges_match_the_model),
        cmocka_unit_test(nonsense_behind_good_checksums_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
