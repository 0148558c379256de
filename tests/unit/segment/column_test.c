#include "base/memory.h"
#include "segment/column/by_run.h"
#include "segment/column/writer.h"
#include "support/numbers.h"
#include <math.h>

/* The values of document d are keys[starts[d]] up to keys[starts[d + 1]]. */
typedef struct Model {
    ColumnKind kind;
    uint32_t docs;
    uint32_t *starts;
    int64_t *keys;
    SegmentFile *file;
    Column column;
} Model;

static int compare_keys(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void draw_counts(Rng *rng, Model *model)
{
    static const uint32_t rarities[] = {1, 1, 2, 15, 40, 700, 100000};
    uint32_t one_in = 1, most = 1, change = (uint32_t[]){300, 5000, UINT32_MAX}[rng_below(rng, 3)];
    if (model->docs > 10000)
        change = UINT32_MAX;
    for (uint32_t doc = 0; doc < model->docs; doc++) {
        if (doc == 0 || rng_below(rng, change) == 0) {
            one_in = rarities[model->docs > 10000 ? 4 + rng_below(rng, 3) : rng_below(rng, 7)];
            most = (uint32_t[]){1, 1, 3, one_in > 2 ? 150 : 6}[rng_below(rng, 4)];
        }
        uint32_t count = rng_below(rng, one_in) == 0 ? 1 + rng_below(rng, most) : 0;
        model->starts[doc + 1] = model->starts[doc] + count;
    }
}

static void store(Rng *rng, Model *model)
{
    Error err;
    Buf descriptor = {0};
    uint32_t total = model->starts[model->docs], *docs = memory_array(uint32_t, total + 1);
    for (uint32_t doc = 0; doc < model->docs; doc++)
        for (uint32_t i = model->starts[doc]; i < model->starts[doc + 1]; i++)
            docs[i] = doc;
    SegmentWriter *out = segment_writer_create(NULL, &err);
    segment_writer_append(out, "odd", 3);
    ColumnWriter *writer = column_writer_create(out, model->kind, model->docs);
    if (rng_below(rng, 2))
        column_writer_expect_samples(writer);
    for (uint32_t done = 0, part; done < total; done += part) {
        part = rng_below(rng, 2U << rng_below(rng, 12));
        part = MIN(part, total - done);
        column_writer_add(writer, docs + done, model->keys + done, part);
    }
    column_writer_finish(writer, &descriptor);
    model->file = segment_writer_finish(out, buf_str(&descriptor), &err);
    WireReader in = wire_reader(segment_file_directory(model->file));
    assert_true(column_open(&model->column, model->file, model->docs, &in));
    assert_ptr_equal(in.at, in.end);
    buf_free(&descriptor);
    free(docs);
}

static void create_model(Rng *rng, Arena *arena, uint32_t docs, Model *model)
{
    *model = (Model){.kind = rng_below(rng, COLUMN_ORDINAL + 1), .docs = docs};
    model->starts = arena_array(arena, uint32_t, docs + 1);
    draw_counts(rng, model);
    uint32_t total = model->starts[docs];
    model->keys = arena_array(arena, int64_t, total + 1);
    numbers_generate(rng, column_number_type(model->kind), model->keys, total);
    for (uint32_t i = 0; model->kind == COLUMN_ORDINAL && i < total; i++)
        model->keys[i] &= INT32_MAX;
    for (uint32_t *start = model->starts; start < model->starts + docs; start++)
        qsort(model->keys + start[0], start[1] - start[0], sizeof(int64_t), compare_keys);
    store(rng, model);
}

/* Repeats each document of the model, which becomes a run. */
static void spread_over_runs(Rng *rng, Arena *arena, Model *model)
{
    Model *runs = arena_copy(arena, model, sizeof *model);
    uint32_t *starts = arena_array(arena, uint32_t, runs->docs + 1), present = 0, total = 0;
    uint32_t longest = 1 + rng_below(rng, 12000 / runs->docs + 1);
    for (uint32_t run = 0; run < runs->docs; run++) {
        uint32_t docs = 1 + rng_below(rng, longest),
                 width = runs->starts[run + 1] - runs->starts[run];
        starts[run + 1] = starts[run] + docs;
        present += width ? docs : 0;
        total += width * docs;
    }
    model->docs = starts[runs->docs];
    model->starts = arena_array(arena, uint32_t, model->docs + 1);
    model->keys = arena_array(arena, int64_t, total + 1);
    for (uint32_t doc = 0, run = 0; doc < model->docs; run += ++doc == starts[run + 1]) {
        uint32_t width = runs->starts[run + 1] - runs->starts[run];
        memcpy(model->keys + model->starts[doc], runs->keys + runs->starts[run],
               width * sizeof(int64_t));
        model->starts[doc + 1] = model->starts[doc] + width;
    }
    Buf descriptor = {0};
    wire_put_varint(&descriptor, present);
    wire_put_varint(&descriptor, total);
    WireReader in = wire_reader(buf_str(&descriptor));
    assert_true(column_open_by_run(&model->column, &runs->column, starts, &in));
    buf_free(&descriptor);
}

static bool has_value_in(const Model *model, uint32_t first_doc, uint32_t end_doc, KeyRange range)
{
    for (uint32_t i = model->starts[first_doc]; i < model->starts[end_doc]; i++)
        if (model->keys[i] >= range.min && model->keys[i] <= range.max)
            return true;
    return false;
}

typedef struct Batch {
    DocBatch docs;
    WindowBits bits;
    uint16_t offsets[3 * WINDOW_DOCS];
} Batch;

static void draw_batch(Rng *rng, const Model *model, uint32_t window, Batch *batch)
{
    uint32_t style = rng_below(rng, 4), one_in = style ? 1U << rng_below(rng, 9) : 1, count = 0;
    window_clear(&batch->bits);
    for (uint32_t offset = 0; offset < column_window_docs(model->docs, window); offset++) {
        if (rng_below(rng, one_in) != 0)
            continue;
        window_add(&batch->bits, offset);
        for (uint32_t times = style == 3 ? 1 + rng_below(rng, 3) : 1; times > 0; times--)
            batch->offsets[count++] = (uint16_t)offset;
    }
    batch->docs =
        (DocBatch){window, count, batch->offsets, style < 2 ? &batch->bits : NULL, !style};
}

static double model_double(const Model *model, int64_t key)
{
    return column_number_type(model->kind) == NUMBER_INTEGER ? (double)key : key_to_double(key);
}

static void check_values(const Model *model, ColumnReader *reader, const DocBatch *batch,
                         bool as_keys)
{
    bool ordinal = model->kind == COLUMN_ORDINAL, one_each = true;
    ColumnValues values = as_keys   ? column_read_keys(reader, batch)
                          : ordinal ? column_read_ordinals(reader, batch)
                                    : column_read_doubles(reader, batch);
    uint32_t at = 0;
    for (uint32_t row = 0; row < batch->count; row++) {
        const uint32_t *start = &model->starts[window_base(batch->window) + batch->offsets[row]];
        one_each = one_each && start[1] - start[0] == 1;
        for (uint32_t i = start[0]; i < start[1]; i++, at++) {
            assert_true(at < values.count);
            assert_int_equal(values.rows ? values.rows[at] : at, row);
            if (as_keys || ordinal)
                assert_int_equal(as_keys ? values.keys[at] : values.ordinals[at], model->keys[i]);
            else
                assert_int_equal(key_from_double(values.doubles[at]),
                                 key_from_double(model_double(model, model->keys[i])));
        }
    }
    assert_int_equal(values.count, at);
    assert_true(batch->count == 0 || one_each == !values.rows);
}

static void check_filters(const Model *model, ColumnReader *reader, const Batch *batch,
                          KeyRange range)
{
    WindowBits present = batch->bits, in_range = batch->bits, expected_present = {0},
               expected = {0};
    column_keep_range(reader, batch->docs.window, range, &in_range);
    column_keep_present(reader, batch->docs.window, &present);
    WINDOW_FOR_EACH(offset, &batch->bits) {
        uint32_t doc = window_base(batch->docs.window) + offset;
        bool has = model->starts[doc + 1] > model->starts[doc];
        int64_t key;
        assert_int_equal(column_first_key(&model->column, doc, &key), has);
        if (has) {
            assert_int_equal(key, model->keys[model->starts[doc]]);
            window_add(&expected_present, offset);
        }
        if (has_value_in(model, doc, doc + 1, range))
            window_add(&expected, offset);
    }
    assert_memory_equal(&present, &expected_present, sizeof present);
    assert_memory_equal(&in_range, &expected, sizeof in_range);
}

/* Returns the documents with a value. */
static uint32_t check_summary(const Model *model, uint32_t window)
{
    const uint32_t *starts = model->starts + window_base(window);
    uint32_t docs = column_window_docs(model->docs, window), count = starts[docs] - starts[0];
    BlockSummary summary;
    assert_int_equal(column_summary(&model->column, window, &summary), count > 0);
    if (count == 0)
        return 0;
    uint32_t present = 0;
    for (uint32_t i = 0; i < docs; i++)
        present += starts[i + 1] > starts[i];
    const int64_t *keys = model->keys + starts[0];
    KeyRange bounds = number_bounds(keys, count);
    double sum = number_sum(keys, count, column_number_type(model->kind));
    assert_int_equal(summary.doc_count, present);
    assert_int_equal(summary.value_count, count);
    assert_memory_equal(&summary.bounds, &bounds, sizeof bounds);
    double size = MAX(fabs(model_double(model, bounds.min)), fabs(model_double(model, bounds.max)));
    /* Runs are multiplied out, which rounds differently. */
    bool near = model->column.by_run &&
                (!isfinite(size * count) || fabs(summary.sum - sum) <= size * count * 1e-12);
    assert_true(model->kind == COLUMN_ORDINAL || summary.sum == sum || near ||
                (isnan(sum) && isnan(summary.sum)));
    return present;
}

static void check_next_window(Rng *rng, const Model *model, KeyRange range)
{
    uint32_t windows = window_count(model->docs), from = rng_below(rng, windows + 1);
    uint32_t end = rng_below(rng, 2) ? NO_WINDOW : rng_below(rng, windows + 1);
    uint32_t found = column_next_window(&model->column, from, end, range);
    for (uint32_t window = from; window < MIN(MIN(found, end), windows); window++) {
        uint32_t base = window_base(window);
        assert_false(
            has_value_in(model, base, base + column_window_docs(model->docs, window), range));
    }
    if (found == NO_WINDOW)
        return;
    BlockSummary summary = {0};
    assert_true(found >= from && found < end && column_summary(&model->column, found, &summary));
    assert_true(summary.bounds.min <= range.max && summary.bounds.max >= range.min);
}

/* With ranges that just hold, or just miss, all the values of a window. */
static void check_sift(Rng *rng, const Model *model, uint32_t window, KeyRange range)
{
    BlockSummary summary;
    if (!column_is_plain(&model->column) || !column_summary(&model->column, window, &summary))
        return;
    if (rng_below(rng, 4) && summary.bounds.min < summary.bounds.max)
        range = (KeyRange){summary.bounds.min + rng_below(rng, 2),
                           summary.bounds.max - rng_below(rng, 2)};
    uint32_t docs[3 * WINDOW_DOCS], count = 0, expected = 0;
    uint32_t first = window_base(window - (window > 0));
    uint32_t end = MIN(first + COUNT_OF(docs), model->docs), stride = 1 + rng_below(rng, 2);
    for (uint32_t doc = first; doc < end; doc += stride)
        docs[count++] = doc;
    count = column_sift(&model->column, range, docs, count);
    for (uint32_t doc = first; doc < end; doc += stride)
        if (has_value_in(model, doc, doc + 1, range))
            assert_true(expected < count && docs[expected++] == doc);
    assert_int_equal(count, expected);
}

static void columns_agree_with_a_model(void **state UNUSED)
{
    Rng rng = {1};
    Error err;
    Arena *arena = arena_create(NULL), *reader_arena = arena_create(NULL);
    ColumnReader *reader = column_reader_create(reader_arena);
    for (unsigned round = 0; round < 500; round++) {
        numbers_vary_simd(round);
        uint32_t sizes[] = {1 + rng_below(&rng, 70), 2048, 1 + rng_below(&rng, 7000)};
        Model model;
        create_model(&rng, arena, round % 25 ? sizes[rng_below(&rng, 3)] : 200000, &model);
        if (round % 4 == 1)
            spread_over_runs(&rng, arena, &model);
        uint32_t windows = window_count(model.docs), total = model.starts[model.docs], present = 0;
        for (uint32_t window = 0; window < windows; window++)
            present += check_summary(&model, window);
        assert_int_equal(model.column.doc_count, present);
        assert_int_equal(model.column.value_count, total);
        assert_int_equal(model.column.single, present == total);
        assert_int_equal(model.column.dense, present == model.docs);
        KeyRange bounds = number_bounds(model.keys, total);
        assert_memory_equal(&model.column.bounds, &bounds, sizeof bounds);

        column_reader_bind(reader, &model.column);
        for (uint32_t i = 0; i < 10 + windows; i++) {
            Batch batch;
            draw_batch(&rng, &model, window_of(rng_below(&rng, MAX(model.docs, 1))), &batch);
            KeyRange range = numbers_pick_range(&rng, model.keys, total);
            check_values(&model, reader, &batch.docs, i % 2);
            check_filters(&model, reader, &batch, range);
            check_next_window(&rng, &model, range);
            check_sift(&rng, &model, batch.docs.window, range);
        }
        assert_ok(segment_file_check(model.file, &err), err);
        segment_file_close(model.file);
        arena_reset(arena);
    }
    arena_free(arena);
    arena_free(reader_arena);
}

static void read_damaged_window(Rng *rng, const Model *model, ColumnReader *reader, uint32_t window)
{
    Batch batch;
    draw_batch(rng, model, window, &batch);
    ColumnValues values = rng_below(rng, 2) ? column_read_doubles(reader, &batch.docs)
                                            : column_read_ordinals(reader, &batch.docs);
    for (uint32_t i = 0; i < values.count; i++)
        assert_true((values.rows ? values.rows[i] : i) < batch.docs.count);
    KeyRange range = numbers_pick_range(rng, model->keys, model->starts[model->docs]);
    WindowBits added = batch.bits;
    column_keep_range(reader, window, range, &added);
    window_and_not(&added, &batch.bits);
    assert_true(window_is_empty(&added));
    uint32_t next = column_next_window(&model->column, window, NO_WINDOW, range);
    assert_true(next == NO_WINDOW || (next >= window && next < window_count(model->docs)));
    column_summary(&model->column, window, &(BlockSummary){0});
    column_first_key(&model->column, window_base(window) + rng_below(rng, WINDOW_DOCS),
                     &(int64_t){0});
}

/* A file in memory is not hashed, so these changes reach the readers. */
static void nonsense_behind_a_good_checksum_stays_in_bounds(void **state UNUSED)
{
    Rng rng = {2};
    Arena *arena = arena_create(NULL);
    for (unsigned round = 0; round < 400; round++) {
        numbers_vary_simd(round);
        Model model;
        create_model(&rng, arena, 1 + rng_below(&rng, 3000), &model);
        ColumnReader *reader = column_reader_create(arena);
        uint32_t end = (uint32_t)model.file->directory_offset;
        for (int flip = 0; flip < 30; flip++) {
            uint32_t back = rng_below(&rng, flip % 2 ? end : MIN(end, 200));
            ((uint8_t *)model.file->data)[end - 1 - back] ^= (uint8_t)(1 << rng_below(&rng, 8));
            column_reader_bind(reader, &model.column);
            for (uint32_t window = 0; window < window_count(model.docs); window++)
                read_damaged_window(&rng, &model, reader, window);
        }
        segment_file_close(model.file);
        arena_reset(arena);
    }
    arena_free(arena);
}

static void a_batch_that_multiplies_values_is_refused_before_it_is_read(void **state UNUSED)
{
    enum { VALUES = 100000 };
    Rng rng = {4};
    Error err;
    Budget budget;
    budget_init(&budget, "request", 64 << 20, NULL);
    Arena *arena = arena_create(&budget);
    Model model = {.kind = COLUMN_LONG, .docs = 1, .starts = (uint32_t[]){0, VALUES}};
    model.keys = arena_array(arena, int64_t, VALUES);
    store(&rng, &model);
    ColumnReader *reader = column_reader_create(arena);
    column_reader_bind(reader, &model.column);
    DocBatch batch = {.offsets = arena_array(arena, uint16_t, VALUES)};
    for (batch.count = VALUES; batch.count > 10; batch.count /= 10) {
        assert_false(column_reserve_batch(reader, &batch, &err));
        assert_int_equal(err.kind, ERR_BREAKER);
    }
    batch.count = 11;
    assert_ok(column_reserve_batch(reader, &batch, &err), err);
    size_t reserved = arena_size(arena);
    assert_int_equal(column_read_keys(reader, &batch).count, 11 * VALUES);
    assert_int_equal(arena_size(arena), reserved);
    segment_file_close(model.file);
    arena_free(arena);
}

/* One value for every `stride` documents: a 16-bit number, or else the document's own. */
static Column describe_million(uint32_t stride, bool sorted)
{
    Rng rng = {3};
    Model model = {.kind = COLUMN_LONG, .docs = 1000000};
    model.starts = memory_array(uint32_t, model.docs + 1);
    model.keys = memory_array(int64_t, model.docs);
    for (uint32_t doc = 0; doc < model.docs; doc++) {
        model.keys[model.starts[doc]] = sorted ? doc : rng_below(&rng, 65536);
        model.starts[doc + 1] = model.starts[doc] + (doc % stride == 0);
    }
    store(&rng, &model);
    segment_file_close(model.file);
    free(model.starts);
    free(model.keys);
    return model.column;
}

static void a_sparse_column_costs_in_proportion_to_its_values(void **state UNUSED)
{
    assert_in_range(describe_million(1000000, false).stored_bytes, 1, 100);
    assert_in_range(describe_million(1000, false).stored_bytes, 1, 1000 * 6);
    assert_in_range(describe_million(10, false).stored_bytes, 1, 100000 * 4);
}

static void overlap_tells_clustered_from_scattered_values(void **state UNUSED)
{
    assert_true(describe_million(10, true).overlap < 0.01);
    assert_true(describe_million(10, false).overlap > 0.9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_agree_with_a_model),
        cmocka_unit_test(nonsense_behind_a_good_checksum_stays_in_bounds),
        cmocka_unit_test(a_batch_that_multiplies_values_is_refused_before_it_is_read),
        cmocka_unit_test(a_sparse_column_costs_in_proportion_to_its_values),
        cmocka_unit_test(overlap_tells_clustered_from_scattered_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
