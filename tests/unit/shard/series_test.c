/* Points are created, replaced and deleted between refreshes, merges and restarts. New points share
 * a sequence number, yet a stamp must pass for the document it was given to and for no later one.
 */
#include "base/cpu.h"
#include "mapping/document.h"
#include "mapping/series.h"
#include "shard/get.h"
#include "shard/write.h"
#include "support/leading_shard.h"
#include "support/test.h"

enum { SERIES = 7, TIMES = 40, POINTS = SERIES * TIMES, ROUNDS = 400 };

typedef struct Point {
    bool live;
    int64_t value;
    DocStamp stamp, stale; /* The second is of an earlier document, if its version is set. */
} Point;

typedef struct Model {
    ShardConfig config;
    Shard *shard;
    Rng rng;
    Arena *scratch;
    Point points[POINTS];
} Model;

/* Every fifth value comes with a member that no column holds. */
static Str source_of(Arena *arena, uint32_t number, int64_t value)
{
    Str text = arena_format(arena, "{\"@timestamp\":%u,\"n\":%lld,%s\"pod\":\"p%u\"}%*s",
                            number / SERIES * 1000, (long long)value,
                            value % 5 ? "" : "\"note\":null,", number % SERIES, JSON_PADDING, "");
    return str_trim(text);
}

static Document parse_point(const Model *model, uint32_t number, int64_t value)
{
    Document document = {.source = source_of(model->scratch, number, value)};
    Str update;
    Error err;
    assert_ok(document_parse(model->config.mapping, model->scratch, &document, &update, &err) ==
                  PARSE_DONE,
              err);
    return document;
}

/* Returns whether it should be refused. */
static bool add_write(Model *model, WriteBatch *batch, uint32_t number, int64_t value)
{
    const Point *point = &model->points[number];
    Operation operation = {.kind = OPERATION_INDEX, .document = parse_point(model, number, value)};
    if (rng_below(&model->rng, 4) == 0)
        operation = (Operation){.kind = OPERATION_DELETE, .document.id = operation.document.id};
    uint32_t choice = rng_below(&model->rng, 4);
    Condition condition = {0};
    if (choice == 0 && operation.kind == OPERATION_INDEX)
        condition.kind = CONDITION_ABSENT;
    else if (choice == 1 && point->live)
        condition = (Condition){CONDITION_SEQ_NO, point->stamp};
    else if (choice == 2 && point->stale.version)
        condition = (Condition){CONDITION_SEQ_NO, point->stale};
    write_batch_add(batch, &operation, condition);
    return condition.kind == CONDITION_ABSENT ? point->live : choice == 2 && point->stale.version;
}

static void write_some(Model *model)
{
    WriteBatch *batch = arena_new(model->scratch, WriteBatch);
    uint32_t count = 1 + rng_below(&model->rng, 30), first = rng_below(&model->rng, POINTS - count);
    int64_t value = rng_below(&model->rng, 1000000);
    bool refused[BATCH_WRITES_MAX];
    for (uint32_t i = 0; i < count; i++)
        refused[i] = add_write(model, batch, first + i, value + i);
    Error err;
    assert_ok(shard_write(model->shard, batch, &err), err);
    for (uint32_t i = 0; i < count; i++) {
        const Write *write = &batch->items[i];
        Point *point = &model->points[first + i];
        assert_int_equal(write->conflict, refused[i]);
        assert_int_equal(write->previous.presence == DOC_LIVE, point->live);
        if (!write->conflict)
            *point = (Point){write->operation.kind == OPERATION_INDEX, value + i,
                             write->operation.stamp, point->live ? point->stamp : point->stale};
    }
}

static void check_point(const Model *model, DocReader *reader, uint32_t number)
{
    const Point *point = &model->points[number];
    Document expected = parse_point(model, number, point->value);
    StoredDoc doc;
    Error err;
    assert_ok(shard_get(model->shard, expected.id, GET_REALTIME | GET_SOURCE, reader, &doc, &err),
              err);
    assert_int_equal(doc.state.presence == DOC_LIVE, point->live);
    if (!point->live)
        return;
    assert_memory_equal(&doc.state.stamp, &point->stamp, sizeof point->stamp);
    assert_ok(doc_reader_load_source(reader, model->config.mapping, &doc, &err), err);
    const Json *source = json_parse_padded(model->scratch, doc.source, &err);
    assert_int_equal(json_get(source, "n")->integer, point->value);
    assert_int_equal(json_get(source, "note") != NULL, point->value % 5 == 0);
}

static void do_upkeep(Model *model)
{
    Error err;
    uint32_t choice = rng_below(&model->rng, 40);
    if (choice < 2) {
        assert_ok(shard_sync(model->shard, &err), err);
        shard_close(model->shard, choice);
        assert_ok(model->shard = open_leading(&model->config, &err), err);
    } else if (choice < 5) {
        assert_ok(shard_force_merge(model->shard, (int)choice - 2, false, &err), err);
    } else if (choice < 20) {
        assert_ok(shard_refresh(model->shard, &err), err);
    }
}

static void points_agree_with_the_model(void **state UNUSED)
{
    Error err;
    Arena *arena = arena_create(NULL);
    char *folder = temp_folder_create();
    Settings settings = {0};
    settings_put(arena, &settings, str_from(setting_index_mode.name), STR("time_series"));
    settings_put(arena, &settings, str_from(setting_routing_path.name), STR("pod"));
    /* A deleted point is forgotten at once, so the next with its id counts as new. */
    settings_put(arena, &settings, str_from(setting_gc_deletes.name), STR("0ms"));
    const Json *fields = json_parse(arena,
                                    STR("{\"properties\":{\"n\":{\"type\":\"long\"},\"pod\":{"
                                        "\"type\":\"keyword\",\"time_series_dimension\":true}}}"),
                                    &err);
    Mapping *mapping = mapping_merge(NULL, fields, &settings, &err);
    assert_ok(mapping, err);
    Model model = {.config = {folder, STR("points"), 0, &settings, mapping, source_codec_create(),
                              shard_runtime_start(64 << 20, NULL)},
                   .rng = {1},
                   .scratch = arena_create(NULL)};
    assert_ok(shard_create(folder, STR_NONE, &err) &&
                  (model.shard = open_leading(&model.config, &err)),
              err);
    for (int round = 0; round < ROUNDS; round++, arena_reset(model.scratch)) {
        write_some(&model);
        do_upkeep(&model);
        DocReader *reader = doc_reader_create(model.scratch);
        for (uint32_t number = (uint32_t)round % 4; number < POINTS; number += 4)
            check_point(&model, reader, number);
    }
    shard_close(model.shard, false);
    shard_runtime_stop(model.config.runtime);
    source_codec_free(model.config.codec);
    mapping_release(mapping);
    temp_folder_remove(folder);
    arena_free(model.scratch);
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(points_agree_with_the_model)};
    cpu_start(2);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cpu_stop();
    return failures;
}
