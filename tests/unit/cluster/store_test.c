#include "base/file.h"
#include "cluster/store/store.h"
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

static void a_stale_revision_changes_nothing(void **state)
{
    Fixture *fixture = *state;
    Store *store = fixture->store;
    Error err;
    int64_t revision = 0, stale = 0;
    assert_ok(store->type->swap(store, STR("k"), STR("first"), &revision, &err), err);
    assert_false(store->type->swap(store, STR("k"), STR("second"), &stale, &err));
    assert_int_equal(err.kind, ERR_VERSION_CONFLICT);

    StoreEntry entry;
    assert_ok(store->type->get(store, STR("k"), fixture->arena, &entry, &err), err);
    assert_str_is(entry.value, "first");
    assert_ok(store->type->swap(store, STR("k"), STR_NONE, &revision, &err), err);
    assert_ok(store->type->get(store, STR("k"), fixture->arena, &entry, &err), err);
    assert_int_equal(entry.revision, 0);
}

static void a_listing_keeps_to_its_prefix(void **state)
{
    Fixture *fixture = *state;
    Store *store = fixture->store;
    Error err;
    Str long_key = arena_format(fixture->arena, "index/%0400d", 7);
    assert_ok(store->type->swap(store, long_key, STR("v"), &(int64_t){0}, &err), err);
    assert_ok(store->type->swap(store, STR("other"), STR("w"), &(int64_t){0}, &err), err);
    StoreEntries entries = {0};
    assert_ok(store->type->list(store, STR("index/"), fixture->arena, &entries, &err), err);
    assert_int_equal(entries.len, 1);
    assert_str_is(entries.items[0].key, long_key.ptr);
}

static void any_flipped_byte_is_noticed(void **state)
{
    Fixture *fixture = *state;
    Store *store = fixture->store;
    Error err;
    StrList names;
    Buf content = {0};
    assert_ok(store->type->swap(store, STR("k"), STR("value"), &(int64_t){0}, &err), err);
    assert_ok(folder_list(fixture->folder, fixture->arena, &names, &err), err);
    const char *path =
        arena_format(fixture->arena, "%s/%s", fixture->folder, names.items[0].ptr).ptr;
    assert_ok(file_read_whole(path, &content, &err), err);
    for (size_t i = 0; i < content.len; i++) {
        content.data[i] ^= 0x10;
        assert_ok(file_replace(path, buf_str(&content), &err), err);
        assert_false(store->type->get(store, STR("k"), fixture->arena, &(StoreEntry){0}, &err));
        assert_int_equal(err.kind, ERR_CORRUPT);
        content.data[i] ^= 0x10;
    }
    buf_free(&content);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_stale_revision_changes_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_listing_keeps_to_its_prefix, set_up, tear_down),
        cmocka_unit_test_setup_teardown(any_flipped_byte_is_noticed, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
