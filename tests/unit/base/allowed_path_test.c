#include "base/allowed_path.h"
#include "base/file.h"
#include "support/arena_fixture.h"
#include "support/test.h"
#include <stdlib.h>
#include <unistd.h>

static void only_what_lies_under_a_root_opens(void **state)
{
    Arena *arena = *state;
    char *folder = temp_folder_create();
    assert_int_equal(chdir(folder), 0);
    Error err;
    static const char *const folders[] = {"docs", "docs/data", "docs-private"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        assert_int_equal(mkdir(folders[i], 0700), 0);
        assert_ok(
            file_replace(arena_format(arena, "%s/%s/a", folder, folders[i]).ptr, STR("x"), &err),
            err);
    }
    static const char *const links[][2] = {
        {"docs", "root"},        {"a", "docs/in"},      {"../docs-private", "docs/out"},
        {"data/a", "docs/node"}, {"loop", "docs/loop"}, {"../docs/a", "docs-private/back"},
    };
    for (size_t i = 0; i < COUNT_OF(links); i++)
        assert_int_equal(symlink(links[i][0], links[i][1]), 0);
    assert_int_equal(mkfifo("docs/fifo", 0600), 0);

    Str roots[] = {STR("absent"), STR("root/")};
    const AllowedPaths *allowed =
        allowed_paths_create(arena, "paths", (StrList){roots, 2}, STR("docs/data"));
    static const struct {
        const char *path;
        ErrorKind kind;
    } cases[] = {
        {"docs/a", ERR_NONE},
        {"root/in", ERR_NONE},
        {"docs-private/back", ERR_NONE},
        {"docs-private/a", ERR_FORBIDDEN},
        {"docs-private/absent", ERR_FORBIDDEN},
        {"docs/../docs-private/a", ERR_FORBIDDEN},
        {"docs/out/a", ERR_FORBIDDEN},
        {"docs/out/absent", ERR_FORBIDDEN},
        {"docs/data/a", ERR_FORBIDDEN},
        {"docs/node", ERR_FORBIDDEN},
        {"absent/a", ERR_FORBIDDEN},
        {"docs/absent/a", ERR_NOT_FOUND},
        {"docs/loop", ERR_NOT_FOUND},
        {"docs/fifo", ERR_NOT_FOUND},
        {"docs", ERR_NOT_FOUND},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Str real;
        int fd = allowed_path_open(allowed, cases[i].path, S_IFREG, arena, &real, &err);
        if ((fd < 0 ? err.kind : ERR_NONE) != cases[i].kind)
            fail_msg("[%s]: %s", cases[i].path, fd < 0 ? err.reason : "opened");
        if (fd < 0)
            continue;
        char content = 0;
        assert_true(read(fd, &content, 1) == 1 && content == 'x');
        assert_true(str_ends_with(real, STR("/docs/a")));
        close(fd);
    }
    const AllowedPaths *none = allowed_paths_create(arena, "paths", (StrList){0}, STR_NONE);
    assert_int_equal(allowed_path_open(none, "docs", S_IFDIR, arena, NULL, &err), -1);
    assert_non_null(strstr(err.reason, "-E paths=docs"));
    for (size_t i = 0; i < COUNT_OF(links); i++)
        assert_int_equal(unlink(links[i][1]), 0);
    temp_folder_remove(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_what_lies_under_a_root_opens)};
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
