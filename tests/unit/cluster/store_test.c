#include "base/file.h"
#include "cluster/store/file_store.h"
#include "cluster/store/journal.h"
#include "support/test.h"

typedef struct Fixture {
    char *folder;
    Arena *arena;
    Store *store;
} Fixture;

static int set_up(void **state)
{
    Error err;
    Arena *arena = arena_create(NULL);
    Fixture *fixture = *state = arena_new(arena, Fixture);
    fixture->arena = arena;
    fixture->folder = temp_folder_create();
    assert_ok(fixture->store = file_store_open(fixture->folder, &err), err);
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    fixture->store->type->close(fixture->store);
    temp_folder_remove(fixture->folder);
    arena_free(fixture->arena);
    return 0;
}

static bool swap(Store *store, StoreEntry entry, int64_t *revision, Error *err)
{
    StoreGuard guard = {entry.key, *revision};
    return store->type->commit(store, &(StoreCommit){{&guard, 1, 1}, {&entry, 1, 1}}, revision,
                               err);
}

/* What a restart would find, as `key=value;` for each key. */
static Str stored_text(const Fixture *fixture)
{
    Error err;
    Journal *journal = journal_open(fixture->folder, &err);
    assert_ok(journal, err);
    StoreEntries entries = journal_entries(journal, fixture->arena);
    Buf text = {0};
    VEC_FOR_EACH(entry, &entries)
        buf_format(&text, "%.*s=%.8s;", STR_ARG(entry->key),
                   arena_copy_str(fixture->arena, entry->value).ptr);
    journal_close(journal);
    return buf_move_to_arena(&text, fixture->arena);
}

static void a_stale_revision_changes_nothing(void **state)
{
    Fixture *fixture = *state;
    Error err;
    int64_t revision = 0, stale = 0;
    StoreEntry entry = {.key = STR("k"), .value = STR("first")};
    assert_ok(swap(fixture->store, entry, &revision, &err), err);
    entry.value = STR("second");
    assert_false(swap(fixture->store, entry, &stale, &err));
    assert_int_equal(err.kind, ERR_VERSION_CONFLICT);
    assert_str_is(stored_text(fixture), "k=first;");
    assert_ok(swap(fixture->store, (StoreEntry){.key = STR("k")}, &revision, &err), err);
    assert_str_is(stored_text(fixture), "");
}

static void a_leased_key_guards_but_does_not_outlast_the_run(void **state)
{
    Fixture *fixture = *state;
    Error err;
    StoreEntry lock = {.key = STR("lock"), .value = STR("mine"), .leased = true};
    assert_ok(swap(fixture->store, lock, &(int64_t){0}, &err), err);
    assert_false(swap(fixture->store, lock, &(int64_t){0}, &err));
    assert_ok(
        swap(fixture->store, (StoreEntry){.key = STR("k"), .value = STR("v")}, &(int64_t){0}, &err),
        err);
    assert_str_is(stored_text(fixture), "k=v;");
}

static void the_journal_does_not_grow_with_the_changes(void **state)
{
    enum { CHANGES = 40, VALUE_BYTES = 100000 };
    Fixture *fixture = *state;
    Error err;
    int64_t revision = 0;
    for (int i = 0; i < CHANGES; i++) {
        Str value = arena_format(fixture->arena, "%08d%*s", i, VALUE_BYTES, "");
        assert_ok(
            swap(fixture->store, (StoreEntry){.key = STR("k"), .value = value}, &revision, &err),
            err);
    }
    assert_str_is(stored_text(fixture), "k=00000039;");
    StrList names;
    Buf content = {0};
    assert_ok(folder_list(fixture->folder, fixture->arena, &names, &err), err);
    assert_int_equal(names.len, 2);
    Str path = arena_format(fixture->arena, "%s/%s", fixture->folder, names.items[1].ptr);
    assert_ok(file_read_whole(path.ptr, &content, &err), err);
    assert_in_range(content.len, VALUE_BYTES, CHANGES / 2 * VALUE_BYTES);
    buf_free(&content);
}

static void a_flipped_byte_in_a_record_is_noticed(void **state)
{
    enum { HEADER_BYTES = 40 };
    Fixture *fixture = *state;
    Error err;
    Buf content = {0};
    assert_ok(swap(fixture->store, (StoreEntry){.key = STR("k"), .value = STR("value")},
                   &(int64_t){0}, &err),
              err);
    const char *path = arena_format(fixture->arena, "%s/journal-1", fixture->folder).ptr;
    assert_ok(file_read_whole(path, &content, &err), err);
    for (size_t i = HEADER_BYTES; i < content.len; i++) {
        content.data[i] ^= 0x10;
        assert_ok(file_replace(path, buf_str(&content), &err), err);
        assert_null(journal_open(fixture->folder, &err));
        assert_int_equal(err.kind, ERR_CORRUPT);
        content.data[i] ^= 0x10;
    }
    buf_free(&content);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_stale_revision_changes_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_leased_key_guards_but_does_not_outlast_the_run, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(the_journal_does_not_grow_with_the_changes, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_flipped_byte_in_a_record_is_noticed, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
