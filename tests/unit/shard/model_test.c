/* Writers, a searcher, refreshes, flushes and merges run at once on one shard.
 *
 * Each writer has ids of its own, whose values it knows. The writers also race to increment shared
 * counters, which are never deleted: every view must show each of those exactly once.
 * In some runs the index is sorted by the value, which a nested object repeats. */
#include "base/cpu.h"
#include "base/memory.h"
#include "mapping/document.h"
#include "mapping/index_sort.h"
#include "segment/level.h"
#include "shard/get.h"
#include "shard/write.h"
#include "support/leading_shard.h"
#include "support/test.h"
#include <pthread.h>
#include <stdio.h>

enum { WRITERS = 3, OWN_IDS = 400, COUNTERS = 4, ROUNDS = 150, ABSENT = -1 };

/* cmocka's assertions belong to the main thread. */
#define REQUIRE(condition)                                                  \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                        \
        }                                                                   \
    } while (0)

typedef struct Model Model;

typedef struct Writer {
    Model *model;
    int number;
    Rng rng;
    int64_t values[OWN_IDS], versions[OWN_IDS];
    int64_t increments[COUNTERS];
    int appended;
} Writer;

struct Model {
    ShardConfig config;
    bool sorted;
    Shard *shard;
    Writer writers[WRITERS];
    _Atomic int running_writers;
};

static void add_write(const Model *model, WriteBatch *batch, Arena *arena, OperationKind kind,
                      Str id, int64_t value, Condition condition)
{
    Operation operation = {.kind = kind, .document.id = id};
    if (kind != OPERATION_DELETE) {
        Str nested = arena_format(arena, ",\"in\":{\"n\":%lld}", (long long)value);
        Str update, padded = arena_format(arena, "{\"n\":%lld%s}%*s", (long long)value,
                                          model->sorted ? nested.ptr : "", JSON_PADDING, "");
        Error err;
        operation.document.source = str_trim(padded);
        REQUIRE(document_parse(model->config.mapping, arena, &operation.document, &update, &err) ==
                PARSE_DONE);
    }
    write_batch_add(batch, &operation, condition);
}

static int64_t get_value(Shard *shard, Str id, Arena *arena, DocStamp *stamp)
{
    StoredDoc doc;
    Error err;
    REQUIRE(shard_get(shard, id, GET_REALTIME | GET_SOURCE, doc_reader_create(arena), &doc, &err));
    *stamp = doc.state.stamp;
    return doc.state.presence == DOC_LIVE ? strtoll(doc.source.ptr + 5, NULL, 10) : ABSENT;
}

static void write_own_ids(Writer *writer, WriteBatch *batch, Arena *arena)
{
    uint32_t count = 1 + rng_below(&writer->rng, 60),
             first = rng_below(&writer->rng, OWN_IDS - count);
    bool conflicts[BATCH_WRITES_MAX], existed[BATCH_WRITES_MAX];
    write_batch_clear(batch);
    for (uint32_t i = 0, id = first; i < count; i++, id++) {
        uint32_t choice = rng_below(&writer->rng, 4);
        int64_t value = choice == 0 ? ABSENT : (int64_t)rng_below(&writer->rng, 1000000);
        Condition condition = {.kind = choice == 1 ? CONDITION_ABSENT : CONDITION_NONE};
        add_write(writer->model, batch, arena, choice == 0 ? OPERATION_DELETE : OPERATION_INDEX,
                  arena_format(arena, "own-%d-%u", writer->number, id), value, condition);
        existed[i] = writer->values[id] != ABSENT;
        conflicts[i] = choice == 1 && existed[i];
        writer->versions[id] += !conflicts[i];
        writer->values[id] = conflicts[i] ? writer->values[id] : value;
    }
    Str new_id = arena_format(arena, "new-%d-%d", writer->number, writer->appended);
    add_write(writer->model, batch, arena, OPERATION_APPEND, new_id, writer->appended,
              (Condition){0});
    Error err;
    DocStamp stamp;
    REQUIRE(shard_write(writer->model->shard, batch, &err));
    for (uint32_t i = 0; i < count; i++) {
        const Write *write = &batch->items[i];
        REQUIRE(write->conflict == conflicts[i]);
        REQUIRE((write->previous.presence == DOC_LIVE) == existed[i]);
        REQUIRE(write->conflict || write->operation.stamp.version == writer->versions[first + i]);
    }
    REQUIRE(get_value(writer->model->shard, new_id, arena, &stamp) == writer->appended++);
}

static void increment_counter(Writer *writer, WriteBatch *batch, Arena *arena)
{
    uint32_t counter = rng_below(&writer->rng, COUNTERS);
    Str id = arena_format(arena, "counter-%u", counter);
    Condition unchanged = {.kind = CONDITION_SEQ_NO};
    int64_t value = get_value(writer->model->shard, id, arena, &unchanged.stamp);
    Error err;
    write_batch_clear(batch);
    add_write(writer->model, batch, arena, OPERATION_INDEX, id, value + 1, unchanged);
    REQUIRE(value != ABSENT && shard_write(writer->model->shard, batch, &err));
    writer->increments[counter] += !batch->items[0].conflict;
}

static void *run_writer(void *context)
{
    Writer *writer = context;
    WriteBatch *batch = memory_new(WriteBatch);
    Arena *arena = arena_create(NULL);
    for (int round = 0; round < ROUNDS; round++, arena_reset(arena)) {
        Error err;
        DocStamp stamp;
        uint32_t id = rng_below(&writer->rng, OWN_IDS);
        cpu_acquire();
        write_own_ids(writer, batch, arena);
        increment_counter(writer, batch, arena);
        REQUIRE(get_value(writer->model->shard,
                          arena_format(arena, "own-%d-%u", writer->number, id), arena,
                          &stamp) == writer->values[id]);
        REQUIRE(rng_below(&writer->rng, 4) || shard_refresh(writer->model->shard, &err));
        cpu_release();
        REQUIRE(rng_below(&writer->rng, 16) || shard_sync(writer->model->shard, &err));
    }
    arena_free(arena);
    free(batch);
    writer->model->running_writers--;
    return NULL;
}

static int copies_in_view(const View *view, Str id)
{
    int copies = 0;
    for (size_t i = 0; i < view->len; i++)
        copies += segment_find_id(view->items[i].segment, id, view->items[i].live) != NO_DOC;
    return copies;
}

static void *run_searcher(void *context)
{
    Model *model = context;
    while (model->running_writers > 0) {
        Error err;
        View *view = shard_acquire_view(model->shard, &err);
        for (int counter = 0; counter < COUNTERS; counter++) {
            char id[32];
            snprintf(id, sizeof id, "counter-%d", counter);
            REQUIRE(copies_in_view(view, str_from(id)) == 1);
        }
        view_release(view);
        sched_yield();
    }
    return NULL;
}

static void *run_upkeep(void *context)
{
    Model *model = context;
    for (Rng rng = {5}; model->running_writers > 0;) {
        Error err;
        uint32_t choice = rng_below(&rng, 8);
        REQUIRE(choice == 0  ? shard_flush(model->shard, &err)
                : choice < 4 ? shard_force_merge(model->shard, (int)choice - 1, false, &err)
                             : shard_refresh(model->shard, &err));
    }
    return NULL;
}

static void check_sorted(const Segment *segment)
{
    const Segment *level = segment_level(segment, STR("in"));
    int64_t before = INT64_MAX, value, nested;
    for (uint32_t doc = 0; doc < segment_doc_count(segment); doc++, before = value) {
        assert_true(column_first_key(segment_field(segment, STR("n"))->column, doc, &value));
        assert_true(column_first_key(segment_field(level, STR("in.n"))->column, doc, &nested));
        assert_true(value <= before && nested == value);
    }
}

static void check_everything(Model *model)
{
    Error err;
    DocStamp stamp;
    Arena *arena = arena_create(NULL);
    assert_ok(shard_refresh(model->shard, &err), err);
    View *view = shard_acquire_view(model->shard, &err);
    int64_t live = COUNTERS, increments[COUNTERS] = {0};
    for (const Writer *writer = model->writers; writer < model->writers + WRITERS; writer++) {
        for (int i = 0; i < OWN_IDS; i++, arena_reset(arena)) {
            Str id = arena_format(arena, "own-%d-%d", writer->number, i);
            assert_int_equal(get_value(model->shard, id, arena, &stamp), writer->values[i]);
            assert_int_equal(copies_in_view(view, id), writer->values[i] != ABSENT);
            live += writer->values[i] != ABSENT;
        }
        live += writer->appended;
        for (int i = 0; i < COUNTERS; i++)
            increments[i] += writer->increments[i];
    }
    for (int i = 0; i < COUNTERS; i++)
        assert_int_equal(
            get_value(model->shard, arena_format(arena, "counter-%d", i), arena, &stamp),
            increments[i]);
    assert_int_equal(shard_stats(model->shard).docs, model->sorted ? 2 * live : live);
    for (size_t i = 0; model->sorted && i < view->len; i++)
        check_sorted(view->items[i].segment);
    view_release(view);
    arena_free(arena);
}

static void run_threads(Model *model)
{
    pthread_t threads[WRITERS + 2];
    model->running_writers = WRITERS;
    for (int i = 0; i < WRITERS; i++)
        pthread_create(&threads[i], NULL, run_writer, &model->writers[i]);
    pthread_create(&threads[WRITERS], NULL, run_searcher, model);
    pthread_create(&threads[WRITERS + 1], NULL, run_upkeep, model);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

static void create_counters(Model *model, Arena *arena)
{
    Error err;
    WriteBatch *batch = arena_new(arena, WriteBatch);
    for (int i = 0; i < COUNTERS; i++)
        add_write(model, batch, arena, OPERATION_INDEX, arena_format(arena, "counter-%d", i), 0,
                  (Condition){0});
    assert_ok(shard_write(model->shard, batch, &err) && shard_refresh(model->shard, &err), err);
}

static void run_model(uint64_t seed, size_t buffer_limit, bool sorted)
{
    Error err;
    Arena *arena = arena_create(NULL);
    char *folder = temp_folder_create();
    Settings settings = {0};
    settings_put(arena, &settings, str_from(setting_refresh_interval.name), STR("2ms"));
    settings_put(arena, &settings, str_from(setting_flush_threshold.name), STR("64kb"));
    settings_put(arena, &settings, str_from(setting_gc_deletes.name), STR("1h"));
    if (sorted) {
        settings_put(arena, &settings, str_from(setting_sort_field.name), STR("n"));
        settings_put(arena, &settings, str_from(setting_sort_order.name), STR("desc"));
    }
    const Json *fields = json_parse(arena,
                                    STR("{\"properties\":{\"n\":{\"type\":\"long\"},\"in\":{"
                                        "\"type\":\"nested\"},\"in.n\":{\"type\":\"long\"}}}"),
                                    &err);
    Mapping *mapping = mapping_merge(NULL, fields, &settings, &err);
    Model *model = arena_new(arena, Model);
    model->sorted = sorted;
    model->config = (ShardConfig){.path = folder,
                                  .index_name = STR("model"),
                                  .settings = &settings,
                                  .mapping = mapping,
                                  .codec = source_codec_create(),
                                  .runtime = shard_runtime_start(buffer_limit, NULL)};
    for (int i = 0; i < WRITERS; i++) {
        model->writers[i] = (Writer){.model = model, .number = i, .rng = {hash_mix(seed + i)}};
        memset(model->writers[i].values, ABSENT, sizeof model->writers[i].values);
    }
    assert_ok(shard_create(folder, STR_NONE, &err) &&
                  (model->shard = open_leading(&model->config, &err)),
              err);
    create_counters(model, arena);
    run_threads(model);
    check_everything(model);
    assert_true(shard_stats(model->shard).merge_total > 0);
    for (int flush = 0; flush < 2; flush++) {
        assert_ok(shard_sync(model->shard, &err), err);
        shard_close(model->shard, flush);
        assert_ok(model->shard = open_leading(&model->config, &err), err);
        check_everything(model);
    }
    assert_int_equal(shard_stats(model->shard).log_operations, 0);
    shard_close(model->shard, false);
    shard_runtime_stop(model->config.runtime);
    source_codec_free(model->config.codec);
    mapping_release(mapping);
    temp_folder_remove(folder);
    arena_free(arena);
}

static void agrees_with_the_model(void **state UNUSED)
{
    for (uint64_t seed = 0; seed < 40; seed += 10)
        run_model(seed, 64 << 20, seed % 20);
}

static void agrees_under_back_pressure(void **state UNUSED)
{
    run_model(100, 16 << 10, false);
    run_model(110, 16 << 10, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_model),
        cmocka_unit_test(agrees_under_back_pressure),
    };
    cpu_start(3);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cpu_stop();
    return failures;
}
