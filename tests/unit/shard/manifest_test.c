#include "shard/live_docs.h"
#include "shard/manifest.h"
#include "support/test.h"

enum { DOCS = 2500 };

static void round_trips_and_notices_any_damage(void **state UNUSED)
{
    Error err;
    Arena *arena = arena_create(NULL);
    LiveDocs *live = live_docs_copy(NULL, DOCS);
    live_docs_remove(live, 3);
    live_docs_remove(live, DOCS - 1);
    Manifest written = {.copy_id = STR("c"),
                        .history = {1, {{2, 0}}},
                        .max_seq_no = -1,
                        .log_generation = 300},
             read;
    vec_push(arena, &written.segments, (ManifestSegment){4, UINT64_MAX, STR_NONE});
    vec_push(arena, &written.segments, (ManifestSegment){9, 77, live_docs_bytes(live, DOCS)});
    Buf bytes = {0};
    manifest_encode(&written, &bytes);

    assert_ok(manifest_decode(buf_str(&bytes), arena, &read, &err), err);
    assert_true(history_last_term(&read.history) == 2 && str_is(read.copy_id, "c") &&
                read.max_seq_no == -1 && read.log_generation == 300);
    assert_int_equal(read.segments.len, 2);
    assert_true(read.segments.items[0].id == UINT64_MAX && read.segments.items[0].live.len == 0);
    assert_int_equal(read.segments.items[1].number, 9);
    LiveDocs *loaded = live_docs_load(read.segments.items[1].live, DOCS);
    assert_int_equal(loaded->count, DOCS - 2);
    assert_false(window_has(loaded->windows, 3));
    assert_null(live_docs_load(read.segments.items[1].live, DOCS + WINDOW_DOCS));

    for (size_t at = 0; at < bytes.len; at++) {
        assert_false(manifest_decode((Str){bytes.data, at}, arena, &read, &err));
        bytes.data[at] ^= 1;
        assert_false(manifest_decode(buf_str(&bytes), arena, &read, &err));
        assert_int_equal(err.kind, ERR_CORRUPT);
        bytes.data[at] ^= 1;
    }
    live_docs_release(loaded);
    live_docs_release(live);
    buf_free(&bytes);
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(round_trips_and_notices_any_damage)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
