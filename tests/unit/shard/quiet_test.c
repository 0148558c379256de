/* What a shard does by itself once writes have stopped. */
#include "base/clock.h"
#include "mapping/document.h"
#include "shard/state.h"
#include "shard/write.h"
#include "support/leading_shard.h"
#include "support/test.h"
#include <unistd.h>

enum { BATCHES = 80, BATCH_DOCS = 50, DOC_WORDS = 100 };

typedef struct Outcome {
    ShardStats stats;
    SourceEffort effort;
} Outcome;

static void write_words(Shard *shard, Arena *arena, Rng *rng, uint32_t vocabulary)
{
    Error err;
    WriteBatch *batch = arena_new(arena, WriteBatch);
    for (int doc = 0; doc < BATCH_DOCS; doc++) {
        Buf text = {0};
        for (int word = 0; word < DOC_WORDS; word++)
            buf_format(&text, "%llx ",
                       (unsigned long long)rng_next(&(Rng){rng_below(rng, vocabulary)}));
        Document document = {.id = arena_format(arena, "%llx", (unsigned long long)rng_next(rng)),
                             .source = buf_move_to_arena(&text, arena)};
        write_batch_add(batch, &(Operation){.kind = OPERATION_INDEX, .document = document},
                        (Condition){0});
    }
    assert_ok(shard_write(shard, batch, &err), err);
}

static bool is_at_rest(Shard *shard, const SourceCodec *codec)
{
    ShardStats stats = shard_stats(shard);
    return stats.merge_current == 0 && (stats.merge_total > 0 || !source_codec_may_be_dense(codec));
}

/* Two segments that are too unequal to be merged for their sizes. */
static Outcome load_and_rest(uint32_t vocabulary)
{
    Error err;
    Rng rng = {1};
    Arena *arena = arena_create(NULL);
    char *folder = temp_folder_create();
    Mapping *mapping = mapping_merge(NULL, json_parse(arena, STR("{}"), &err), NULL, &err);
    ShardConfig config = {.path = folder,
                          .index_name = STR("quiet"),
                          .settings = &(Settings){0},
                          .mapping = mapping,
                          .codec = source_codec_create(),
                          .runtime = shard_runtime_start(64 << 20, NULL),
                          .copy_id = STR("copy")};
    assert_ok(shard_create(folder, config.copy_id, &err), err);
    Shard *shard = open_leading(&config, &err);
    shard->refresh_interval_millis = -1;
    for (int batch = 1; batch <= BATCHES; batch++) {
        write_words(shard, arena, &rng, vocabulary);
        if (batch >= BATCHES - 1)
            assert_ok(shard_refresh(shard, &err), err);
    }
    assert_false(is_at_rest(shard, config.codec));

    shard_lock(shard);
    shard->last_write_millis -= QUIET_MILLIS;
    shard_consider_merges(shard);
    shard_unlock(shard);
    for (int64_t deadline = clock_millis() + 120000; !is_at_rest(shard, config.codec); usleep(5000))
        assert_true(clock_millis() < deadline);

    View *view = shard_acquire_view(shard, &err);
    Outcome outcome = {shard_stats(shard),
                       source_store_effort(segment_source(view->items[0].segment))};
    view_release(view);
    shard_close(shard, false);
    shard_runtime_stop(config.runtime);
    source_codec_free(config.codec);
    mapping_release(mapping);
    temp_folder_remove(folder);
    arena_free(arena);
    return outcome;
}

static void it_joins_its_segments_and_compresses_them_again(void **state UNUSED)
{
    Outcome outcome = load_and_rest(8000);
    assert_int_equal(outcome.effort, SOURCE_DENSE);
    assert_int_equal(outcome.stats.segments, 1);
    assert_int_equal(outcome.stats.docs, BATCHES * BATCH_DOCS);
}

static void it_rewrites_nothing_that_would_not_shrink(void **state UNUSED)
{
    Outcome outcome = load_and_rest(UINT32_MAX);
    assert_int_equal(outcome.effort, SOURCE_QUICK);
    assert_int_equal(outcome.stats.segments, 2);
    assert_int_equal(outcome.stats.merge_total, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_joins_its_segments_and_compresses_them_again),
        cmocka_unit_test(it_rewrites_nothing_that_would_not_shrink),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
