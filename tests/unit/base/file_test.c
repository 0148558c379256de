#include "base/file.h"
#include "support/test.h"

static void files_are_replaced_listed_and_read(void **state UNUSED)
{
    char *root = temp_folder_create();
    Arena *arena = arena_create(NULL);
    const char *folder = arena_format(arena, "%s/a/b", root).ptr;
    const char *path = arena_format(arena, "%s/z", folder).ptr;
    Error err;
    assert_ok(folder_create(folder, &err) && folder_create(folder, &err), err);
    assert_ok(file_replace(path, STR("old content"), &err), err);
    assert_ok(file_replace(path, STR("new"), &err), err);
    assert_ok(file_replace(arena_format(arena, "%s/y", folder).ptr, STR_NONE, &err), err);
    StrList names;
    assert_ok(folder_list(folder, arena, &names, &err), err);
    assert_int_equal(names.len, 2);
    assert_str_is(names.items[0], "y");
    Buf content = {0};
    assert_ok(file_read_whole(path, &content, &err), err);
    assert_str_is(buf_str(&content), "new");

    File file;
    assert_ok(file_open(&file, path, FILE_READ, &err), err);
    assert_false(file_read_at(&file, 1, content.data, 3, &err));
    assert_int_equal(err.kind, ERR_CORRUPT);
    file_close(&file);
    bool exists = true;
    assert_ok(file_remove(path, &err) && file_remove(path, &err), err);
    assert_ok(file_exists(path, &exists, &err), err);
    assert_false(exists);
    buf_free(&content);
    arena_free(arena);
    temp_folder_remove(root);
}

static void a_folder_has_one_holder(void **state UNUSED)
{
    char *root = temp_folder_create();
    File first, second;
    Error err;
    assert_ok(folder_lock(root, &first, &err), err);
    assert_false(folder_lock(root, &second, &err));
    file_close(&first);
    assert_ok(folder_lock(root, &second, &err), err);
    file_close(&second);
    temp_folder_remove(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_replaced_listed_and_read),
        cmocka_unit_test(a_folder_has_one_holder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
