#include "base/file.h"
#include "base/memory.h"
#include "support/test.h"

char *temp_folder_create(void)
{
    const char *root = getenv("TMPDIR");
    char *path = memory_format("%s/trawl-test-XXXXXX", root ? root : "/tmp");
    assert_non_null(mkdtemp(path));
    return path;
}

void temp_folder_remove(char *path)
{
    Error err;
    assert_ok(folder_remove_tree(path, &err), err);
    free(path);
}
