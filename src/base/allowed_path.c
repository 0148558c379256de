#include "base/allowed_path.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct AllowedPaths {
    const char *setting;
    StrList roots;
    Str data_folder; /* Empty if there is none. */
    struct stat data_status;
};

static Str resolve(Arena *arena, Str path)
{
    char real[PATH_MAX];
    if (!realpath(arena_copy_str(arena, path).ptr, real))
        return STR_NONE;
    return arena_copy_str(arena, str_from(real));
}

const AllowedPaths *allowed_paths_create(Arena *arena, const char *setting, StrList roots,
                                         Str data_folder)
{
    AllowedPaths *allowed = arena_new(arena, AllowedPaths);
    allowed->setting = setting;
    allowed->roots.items = arena_array(arena, Str, roots.len);
    for (size_t i = 0; i < roots.len; i++)
        allowed->roots.items[allowed->roots.len++] = resolve(arena, roots.items[i]);
    allowed->data_folder = resolve(arena, data_folder);
    if (allowed->data_folder.len)
        stat(allowed->data_folder.ptr, &allowed->data_status);
    return allowed;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool allowed_paths_is_data_folder(const AllowedPaths *allowed, const struct stat *folder)
{
    return same_file(folder, &allowed->data_status);
}

static bool lies_under(Str path, Str folder)
{
    return folder.len && str_starts_with(path, folder) &&
           (folder.len == 1 || path.len == folder.len || path.ptr[folder.len] == '/');
}

static bool check(const AllowedPaths *allowed, const char *path, Str real, Error *err)
{
    if (lies_under(real, allowed->data_folder))
        return error_set(err, ERR_FORBIDDEN,
                         "[%s] is in the node's data folder, which may never be read", path);
    for (size_t i = 0; i < allowed->roots.len; i++)
        if (lies_under(real, allowed->roots.items[i]))
            return true;
    return error_set(err, ERR_FORBIDDEN,
                     "[%s] is not under [%s], once links are followed; to allow it, start the "
                     "server with [-E %s=%s], or add it to that list",
                     path, allowed->setting, allowed->setting, path);
}

/* Why a path cannot be opened is told only if the part of it that exists is allowed. */
static void explain_failure(const AllowedPaths *allowed, const char *path, int cause, Error *err)
{
    char part[PATH_MAX], real[PATH_MAX];
    snprintf(part, sizeof part, "%s", path);
    while (!realpath(part, real)) {
        char *slash = strrchr(part, '/');
        if (!slash || slash == part) {
            if (!realpath(slash ? "/" : ".", real))
                real[0] = '\0';
            break;
        }
        *slash = '\0';
    }
    if (!check(allowed, path, str_from(real), err))
        return;
    errno = cause;
    error_from_errno(err, "cannot open [%s]", path);
    if (cause == ENOENT || cause == ENOTDIR || cause == ELOOP)
        err->kind = ERR_NOT_FOUND;
}

enum { LINK_SIZE = 32 };

static void name_descriptor(int descriptor, char link[LINK_SIZE])
{
    snprintf(link, LINK_SIZE, "/proc/self/fd/%d", descriptor);
}

static bool examine(const AllowedPaths *allowed, const char *path, int handle, mode_t type,
                    char real[PATH_MAX], Error *err)
{
    char link[LINK_SIZE];
    name_descriptor(handle, link);
    ssize_t len = readlink(link, real, PATH_MAX - 1);
    struct stat opened, named;
    if (len < 0 || fstat(handle, &opened) != 0) {
        error_from_errno(err, "cannot tell where [%s] leads", path);
        return false;
    }
    real[len] = '\0';
    if (!check(allowed, path, str_from(real), err))
        return false;
    /* The kernel's name for a file that is deleted, or in another mount namespace, is not ours. */
    if (stat(real, &named) != 0 || !same_file(&opened, &named)) {
        error_set(err, ERR_IO, "[%s] moved while it was being opened", path);
        return false;
    }
    if ((opened.st_mode & S_IFMT) != type) {
        error_set(err, ERR_NOT_FOUND, "[%s] is not a %s", path,
                  type == S_IFDIR ? "folder" : "regular file");
        return false;
    }
    return true;
}

/* A descriptor that only locates the file, or -1. */
static int locate(const AllowedPaths *allowed, const char *path, mode_t type, Arena *arena,
                  Str *real, Error *err)
{
    int handle = open(path, O_PATH | O_CLOEXEC);
    if (handle < 0) {
        explain_failure(allowed, path, errno, err);
        return -1;
    }
    char found[PATH_MAX];
    if (!examine(allowed, path, handle, type, found, err)) {
        close(handle);
        return -1;
    }
    if (real)
        *real = arena_copy_str(arena, str_from(found));
    return handle;
}

bool allowed_path_resolve(const AllowedPaths *allowed, const char *path, mode_t type, Arena *arena,
                          Str *real, Error *err)
{
    int handle = locate(allowed, path, type, arena, real, err);
    if (handle >= 0)
        close(handle);
    return handle >= 0;
}

int allowed_path_open(const AllowedPaths *allowed, const char *path, mode_t type, Arena *arena,
                      Str *real, Error *err)
{
    int handle = locate(allowed, path, type, arena, real, err);
    if (handle < 0)
        return -1;
    char link[LINK_SIZE];
    name_descriptor(handle, link);
    int fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        error_from_errno(err, "cannot open [%s]", path);
    close(handle);
    return fd;
}
