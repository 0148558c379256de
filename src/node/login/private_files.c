#include "node/login/private_files.h"
#include "base/file.h"
#include "security/secret_file.h"

const char *private_file_path(const char *data_path, const char *name, Arena *arena)
{
    return arena_format(arena, "%s/security/%s", data_path, name).ptr;
}

bool private_file_write(const char *data_path, const char *name, Str content, Error *err)
{
    Arena *scratch = arena_create(NULL);
    const char *folder = arena_format(scratch, "%s/security", data_path).ptr;
    bool ok =
        secret_file_replace(folder, private_file_path(data_path, name, scratch), content, err);
    arena_free(scratch);
    return ok;
}

bool private_file_read(const char *data_path, const char *name, Arena *arena, Str *content,
                       Error *err)
{
    const char *path = private_file_path(data_path, name, arena);
    bool exists;
    *content = STR_NONE;
    return file_exists(path, &exists, err) &&
           (!exists || secret_file_read(str_from(path), arena, content, err));
}
