#include "security/secret_file.h"
#include "base/file.h"
#include <sys/stat.h>

static bool restrict_to_owner(const char *path, mode_t mode, Error *err)
{
    return chmod(path, mode) == 0 || error_from_errno(err, "cannot protect [%s]", path);
}

/* The folder is closed to others before anything is written in it. */
bool secret_file_replace(const char *folder, const char *path, Str content, Error *err)
{
    return folder_create(folder, err) && restrict_to_owner(folder, S_IRWXU, err) &&
           file_replace(path, content, err) && restrict_to_owner(path, S_IRUSR | S_IWUSR, err);
}

bool secret_file_read(Str path, Arena *arena, Str *text, Error *err)
{
    Buf content = {0};
    bool ok = file_read_whole(arena_copy_str(arena, path).ptr, &content, err);
    *text = str_skip_bom(buf_move_to_arena(&content, arena));
    return ok;
}
