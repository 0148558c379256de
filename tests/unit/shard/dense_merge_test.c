/* A quiet shard compresses its sources again where that pays, and then comes to rest. */
#include "base/cpu.h"
#include "mapping/document.h"
#include "shard/get.h"
#include "shard/state.h"
#include "shard/write.h"
#include "support/leading_shard.h"
#include "support/test.h"
#include <unistd.h>

/* Enough that even the dense form is over SOURCE_DENSE_FROM. */
enum { DOCS = 5000, WORDS_PER_DOC = 200, PATIENCE_MILLIS = 120000 };

static Str source_of(Arena *arena, uint32_t number, uint64_t vocabulary)
{
    Rng rng = {hash_mix(number)};
    Buf text = {0};
    buf_format(&text, "{\"text\":\"");
    for (int i = 0; i < WORDS_PER_DOC; i++)
        buf_format(&text, "%llx ", (unsigned long long)hash_mix(rng_next(&rng) % vocabulary) >> 24);
    buf_format(&text, "\"}%*s", JSON_PADDING, "");
    return str_trim(buf_move_to_arena(&text, arena));
}

static Str id_of(Arena *arena, uint32_t number)
{
    return arena_format(arena, "%u", number);
}

static void load(Shard *shard, const Mapping *mapping, uint64_t vocabulary, Arena *arena)
{
    Error err;
    for (uint32_t number = 0; number < DOCS;) {
        WriteBatch *batch = arena_new(arena, WriteBatch);
        for (; batch->len < BATCH_WRITES_MAX && number < DOCS; number++) {
            Operation operation = {.kind = OPERATION_INDEX,
                                   .document = {.id = id_of(arena, number),
                                                .source = source_of(arena, number, vocabulary)}};
            Str update;
            assert_ok(document_parse(mapping, arena, &operation.document, &update, &err) ==
                          PARSE_DONE,
                      err);
            write_batch_add(batch, &operation, (Condition){0});
        }
        assert_ok(shard_write(shard, batch, &err), err);
    }
    assert_ok(shard_refresh(shard, &err), err);
}

/* Runs the chore as its lane would, and returns the number of merges since the shard opened. */
static int64_t merges_when_quiet(Shard *shard)
{
    shard_lock(shard);
    shard->last_write_millis = clock_millis() - QUIET_MILLIS;
    shard_unlock(shard);
    shard_dense_merge_chore(shard);
    for (int waited = 0; shard_stats(shard).merge_current > 0; waited++, usleep(1000))
        assert_true(waited < PATIENCE_MILLIS);
    return shard_stats(shard).merge_total;
}

static void check_sources(Shard *shard, const Mapping *mapping, uint64_t vocabulary, Arena *arena)
{
    DocReader *reader = doc_reader_create(arena);
    for (uint32_t number = 0; number < DOCS; number += 7) {
        Error err;
        StoredDoc doc;
        assert_ok(shard_get(shard, id_of(arena, number), GET_SOURCE, reader, &doc, &err) &&
                      doc_reader_load_source(reader, mapping, &doc, &err),
                  err);
        assert_true(str_equals(doc.source, source_of(arena, number, vocabulary)));
    }
}

static void check_quiet_shard(uint64_t vocabulary, bool pays)
{
    Error err;
    Settings settings = {0};
    Arena *arena = arena_create(NULL);
    char *folder = temp_folder_create();
    Mapping *mapping =
        mapping_merge(NULL, json_parse(arena, STR("{\"dynamic\":false}"), &err), &settings, &err);
    ShardConfig config = {folder,
                          STR("texts"),
                          0,
                          &settings,
                          mapping,
                          source_codec_create(),
                          .runtime = shard_runtime_start(64 << 20, NULL)};
    assert_ok(shard_create(folder, STR_NONE, &err), err);
    /* The second start must know dense segments by themselves. */
    for (int start = 0; start < 2; start++) {
        Shard *shard = open_leading(&config, &err);
        assert_ok(shard, err);
        if (start == 0)
            load(shard, mapping, vocabulary, arena);
        for (int turn = 0; turn < 2; turn++)
            assert_int_equal(merges_when_quiet(shard), pays && start == 0);
        assert_int_equal(source_codec_may_be_dense(config.codec), pays);
        Arena *scratch = arena_create_child(arena);
        check_sources(shard, mapping, vocabulary, scratch);
        arena_free(scratch);
        assert_ok(shard_flush(shard, &err), err);
        shard_close(shard, true);
        source_codec_free(config.codec);
        config.codec = source_codec_create();
    }
    shard_runtime_stop(config.runtime);
    source_codec_free(config.codec);
    mapping_release(mapping);
    temp_folder_remove(folder);
    arena_free(arena);
}

static void prose_is_compressed_again_once(void **state UNUSED)
{
    check_quiet_shard(8000, true);
}

static void noise_is_left_alone(void **state UNUSED)
{
    check_quiet_shard(UINT64_MAX, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(prose_is_compressed_again_once),
                                       cmocka_unit_test(noise_is_left_alone)};
    cpu_start(2);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cpu_stop();
    return failures;
}
