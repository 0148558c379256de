/* Three copies of a shard take turns to lead. Writes reach the others only in part, so each change
 * of term leaves histories that differ, and the copies must agree again by log or by files. */
#include "base/cpu.h"
#include "mapping/document.h"
#include "shard/get.h"
#include "shard/replica/copies.h"
#include "shard/replica/files.h"
#include "shard/replica/log_reader.h"
#include "shard/write.h"
#include "support/test.h"

enum { COPIES = 3, IDS = 600, TERMS = 45, ABSENT = -1, OPERATIONS_MAX = 1 << 17 };

typedef struct Step {
    uint32_t id;
    int value;
} Step;

typedef struct World {
    Rng rng;
    Arena *scratch;
    ShardConfig configs[COPIES];
    Shard *shards[COPIES];
    int leader;
    Step steps[OPERATIONS_MAX]; /* The leader's history, by sequence number. */
    int rollbacks, file_copies;
} World;

static void open_copy(World *world, int copy)
{
    Error err;
    assert_ok(world->shards[copy] = shard_open(&world->configs[copy], &err), err);
}

static void write_some(World *world)
{
    Error err;
    Shard *shard = world->shards[world->leader];
    WriteBatch *batch = arena_new(world->scratch, WriteBatch);
    int64_t seq_no = shard_position(shard, NULL);
    for (uint32_t left = 1 + rng_below(&world->rng, BATCH_WRITES_MAX); left > 0; left--) {
        Step step = {rng_below(&world->rng, IDS), (int)rng_below(&world->rng, 1000)};
        step.value = step.value < 200 ? ABSENT : step.value;
        Operation operation = {.kind = step.value == ABSENT ? OPERATION_DELETE : OPERATION_INDEX};
        Document *document = &operation.document;
        document->id = arena_format(world->scratch, "%u", step.id);
        if (write_batch_has(batch, document->id))
            continue;
        Str update;
        if (step.value != ABSENT) {
            document->source = str_trim(
                arena_format(world->scratch, "{\"n\":%d}%*s", step.value, JSON_PADDING, ""));
            assert_int_equal(
                document_parse(world->configs[0].mapping, world->scratch, document, &update, &err),
                PARSE_DONE);
        }
        write_batch_add(batch, &operation, (Condition){0});
        world->steps[++seq_no] = step;
    }
    assert_ok(shard_write(shard, batch, &err) && shard_sync(shard, &err), err);
    arena_reset(world->scratch);
}

/* False if the leader's log does not reach back to the copy. */
static bool ship(World *world, int copy, size_t run_bytes, int runs)
{
    Error err;
    Shard *shard = world->shards[copy];
    LogReader *reader =
        log_reader_open(world->shards[world->leader], shard_position(shard, NULL) + 1, &err);
    if (!reader) {
        assert_int_equal(err.kind, ERR_NOT_FOUND);
        return false;
    }
    Buf run = {0};
    do {
        run.len = 0;
        assert_ok(log_reader_read(reader, run_bytes, &run, &err) &&
                      shard_follow(shard, world->configs[0].mapping, buf_str(&run), &err) &&
                      shard_sync(shard, &err),
                  err);
    } while (run.len > 0 && --runs > 0);
    assert_int_equal(log_reader_position(reader), shard_position(shard, NULL));
    buf_free(&run);
    log_reader_close(reader);
    return true;
}

static void copy_files(World *world, int copy)
{
    Error err;
    ShardFiles files;
    const ShardConfig *config = &world->configs[copy];
    shard_close(world->shards[copy], false);
    assert_ok(shard_hold_files(world->shards[world->leader], world->scratch, &files, &err), err);
    bool *lacking = arena_array(world->scratch, bool, files.manifest.segments.len);
    assert_ok(shard_install_begin(config->path, &files.manifest, lacking, &err), err);
    for (size_t i = 0; i < files.manifest.segments.len; i++) {
        Buf bytes = {0};
        uint64_t size, id = files.manifest.segments.items[i].id;
        if (lacking[i])
            assert_ok(
                file_size(&files.segments[i], &size, &err) &&
                    file_read_at(&files.segments[i], 0, buf_reserve(&bytes, size), size, &err) &&
                    shard_install_piece(config->path, id, 0, (Str){bytes.data, size}, &err),
                err);
        buf_free(&bytes);
    }
    assert_ok(shard_install_end(config->path, &files.manifest, config->copy_id, &err), err);
    arena_reset(world->scratch);
    open_copy(world, copy);
    world->file_copies++;
}

static void agree(World *world, int copy, int64_t term)
{
    Error err;
    History own, leading;
    int64_t end = shard_position(world->shards[world->leader], &leading);
    history_extend(&leading, term, end + 1);
    int64_t position = shard_position(world->shards[copy], &own);
    int64_t agreed = history_agreement(&own, position, &leading);
    assert_int_equal(agreed, MIN(position, end));
    if (agreed == position)
        return;
    shard_close(world->shards[copy], false);
    assert_ok(shard_rewind(world->configs[copy].path, agreed, &err), err);
    open_copy(world, copy);
    assert_int_equal(shard_position(world->shards[copy], NULL), agreed);
    world->rollbacks++;
}

static void check_copy(World *world, int copy)
{
    Error err;
    int64_t latest[IDS], end = shard_position(world->shards[world->leader], NULL), live = 0;
    memset(latest, -1, sizeof latest);
    for (int64_t seq_no = 0; seq_no <= end; seq_no++)
        latest[world->steps[seq_no].id] = seq_no;
    DocReader *reader = doc_reader_create(world->scratch);
    for (uint32_t id = 0; id < IDS; id++) {
        StoredDoc doc;
        assert_ok(shard_get(world->shards[copy], arena_format(world->scratch, "%u", id),
                            GET_REALTIME | GET_SOURCE, reader, &doc, &err),
                  err);
        int value = latest[id] < 0 ? ABSENT : world->steps[latest[id]].value;
        assert_int_equal(doc.state.presence == DOC_LIVE, value != ABSENT);
        if (value == ABSENT)
            continue;
        live++;
        assert_int_equal(doc.state.stamp.seq_no, latest[id]);
        assert_str_is(doc.source, arena_format(world->scratch, "{\"n\":%d}", value).ptr);
    }
    assert_ok(shard_refresh(world->shards[copy], &err), err);
    assert_int_equal(shard_stats(world->shards[copy]).docs, live);
    arena_reset(world->scratch);
}

/* A copy that is behind may not hold the log back, and then it needs files. */
static void flush_leader(World *world)
{
    Error err;
    Shard *shard = world->shards[world->leader];
    int64_t wanted = rng_below(&world->rng, 2) ? 0 : INT64_MAX;
    shard_set_checkpoints(shard, (Checkpoints){shard_position(shard, NULL), INT64_MAX, wanted});
    assert_ok(shard_flush(shard, &err), err);
}

static void run_term(World *world, int64_t term)
{
    world->leader = (int)rng_below(&world->rng, COPIES);
    shard_lead(world->shards[world->leader], term);
    for (int copy = 0; copy < COPIES; copy++)
        agree(world, copy, term);
    for (uint32_t left = rng_below(&world->rng, 6); left > 0; left--) {
        write_some(world);
        if (rng_below(&world->rng, 6) == 0)
            flush_leader(world);
    }
    for (int copy = 0; copy < COPIES; copy++) {
        if (copy != world->leader && !ship(world, copy, 1 << 20, INT32_MAX)) {
            copy_files(world, copy);
            assert_true(ship(world, copy, 1 << 20, INT32_MAX));
        }
        check_copy(world, copy);
    }
    /* These are never acknowledged. */
    write_some(world);
    for (int copy = 0; copy < COPIES; copy++)
        if (copy != world->leader && rng_below(&world->rng, 2))
            assert_true(ship(world, copy, 1 + rng_below(&world->rng, 3000), 1));
}

static void copies_agree_after_each_change_of_term(void **state UNUSED)
{
    Error err;
    Arena *arena = arena_create(NULL);
    World *world = arena_new(arena, World);
    world->scratch = arena_create_child(arena);
    Settings settings = {0};
    Mapping *mapping = mapping_merge(
        NULL, json_parse(arena, STR("{\"properties\":{\"n\":{\"type\":\"long\"}}}"), &err), NULL,
        &err);
    cpu_start(3);
    ShardRuntime *runtime = shard_runtime_start(1 << 20, NULL);
    char *folders[COPIES];
    for (int copy = 0; copy < COPIES; copy++) {
        ShardConfig *config = &world->configs[copy];
        *config = (ShardConfig){.path = folders[copy] = temp_folder_create(),
                                .index_name = STR("copies"),
                                .settings = &settings,
                                .mapping = mapping,
                                .codec = source_codec_create(),
                                .runtime = runtime,
                                .copy_id = arena_format(arena, "copy%d", copy),
                                .has_peers = true};
        assert_ok(shard_create(config->path, config->copy_id, &err), err);
        open_copy(world, copy);
    }
    for (int64_t term = 1; term <= TERMS; term++)
        run_term(world, term);
    assert_true(world->rollbacks > 5 && world->file_copies > 5);
    for (int copy = 0; copy < COPIES; copy++) {
        shard_close(world->shards[copy], false);
        source_codec_free(world->configs[copy].codec);
        temp_folder_remove(folders[copy]);
    }
    shard_runtime_stop(runtime);
    cpu_stop();
    mapping_release(mapping);
    arena_free(arena);
}

static void histories_agree_up_to_the_last_shared_term(void **state UNUSED)
{
    History own = {3, {{1, 0}, {2, 10}, {4, 15}}}, primary = {3, {{1, 0}, {3, 12}, {5, 30}}};
    assert_int_equal(history_agreement(&own, 20, &primary), 9);
    assert_int_equal(history_agreement(&own, 5, &primary), 5);
    assert_int_equal(history_agreement(&(History){1, {{2, 0}}}, 7, &primary), -1);
    assert_int_equal(history_agreement(&own, 20, &(History){1, {{5, 30}}}), NO_AGREEMENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_agree_after_each_change_of_term),
        cmocka_unit_test(histories_agree_up_to_the_last_shared_term),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
