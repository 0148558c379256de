#include "base/file.h"
#include "base/memory.h"
#include "base/stall.h"
#include "base/vec.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool open_with_flags(File *file, const char *path, int flags, Error *err)
{
    *file = (File){.fd = open(path, flags | O_CLOEXEC, 0640)};
    if (file->fd < 0)
        return error_from_errno(err, "cannot open [%s]", path);
    file->path = memory_copy_str(str_from(path));
    return true;
}

bool file_open(File *file, const char *path, FileMode mode, Error *err)
{
    static const int flags[] = {
        [FILE_READ] = O_RDONLY, [FILE_UPDATE] = O_RDWR, [FILE_CREATE] = O_RDWR | O_CREAT | O_TRUNC};
    return open_with_flags(file, path, flags[mode], err);
}

void file_close(File *file)
{
    if (file->path && file->fd >= 0) /* A zeroed File was never open. */
        close(file->fd);
    free(file->path);
    *file = (File){.fd = -1};
}

bool file_size(const File *file, uint64_t *size, Error *err)
{
    struct stat status;
    if (fstat(file->fd, &status) != 0)
        return error_from_errno(err, "cannot read the size of [%s]", file->path);
    *size = (uint64_t)status.st_size;
    return true;
}

bool file_write_at(const File *file, uint64_t offset, const void *data, size_t len, Error *err)
{
    for (size_t done = 0; done < len;) {
        DiskCall call;
        stall_begin(&call, file->path);
        ssize_t n = pwrite(file->fd, (const char *)data + done, len - done, (off_t)(offset + done));
        stall_end(&call);
        if (n < 0 && errno == EINTR)
            continue;
        if (n == 0)
            errno = ENOSPC;
        if (n <= 0)
            return error_from_errno(err, "cannot write to [%s]", file->path);
        done += (size_t)n;
    }
    return true;
}

bool file_read_at(const File *file, uint64_t offset, void *data, size_t len, Error *err)
{
    for (size_t done = 0; done < len;) {
        ssize_t n = pread(file->fd, (char *)data + done, len - done, (off_t)(offset + done));
        if (n < 0 && errno == EINTR)
            continue;
        if (n < 0)
            return error_from_errno(err, "cannot read [%s]", file->path);
        if (n == 0)
            return error_set(err, ERR_CORRUPT, "[%s] is shorter than it should be", file->path);
        done += (size_t)n;
    }
    return true;
}

bool file_truncate(const File *file, uint64_t size, Error *err)
{
    return ftruncate(file->fd, (off_t)size) == 0 ||
           error_from_errno(err, "cannot resize [%s]", file->path);
}

static bool sync_with(int (*flush)(int), int fd, const char *path, Error *err)
{
    DiskCall call;
    stall_begin(&call, path);
    int result = flush(fd);
    stall_end(&call);
    return result == 0 || error_from_errno(err, "cannot sync [%s]", path);
}

bool file_sync(const File *file, Error *err)
{
    return sync_with(fdatasync, file->fd, file->path, err);
}

const void *file_map(const File *file, uint64_t size, Error *err)
{
    if (size == 0)
        return "";
    void *data = mmap(NULL, size, PROT_READ, MAP_SHARED, file->fd, 0);
    if (data != MAP_FAILED)
        return data;
    error_from_errno(err, "cannot map [%s]", file->path);
    return NULL;
}

void file_unmap(const void *data, uint64_t size)
{
    if (data && size)
        munmap((void *)data, size);
}

bool file_exists(const char *path, bool *exists, Error *err)
{
    struct stat status;
    *exists = stat(path, &status) == 0;
    return *exists || errno == ENOENT || error_from_errno(err, "cannot look for [%s]", path);
}

bool file_read_whole(const char *path, Buf *content, Error *err)
{
    File file;
    if (!file_open(&file, path, FILE_READ, err))
        return false;
    uint64_t size = 0;
    bool ok = file_size(&file, &size, err) && buf_try_reserve(content, size, path, err) &&
              file_read_at(&file, 0, content->data + content->len, size, err);
    if (ok)
        content->len += size;
    file_close(&file);
    return ok;
}

static char *parent_of(const char *path)
{
    Str rest = str_from(path);
    while (rest.len > 1 && rest.ptr[rest.len - 1] == '/')
        rest.len--;
    size_t slash = str_find_last(rest, '/');
    return memory_copy_str(slash == STR_NOT_FOUND ? STR(".") : str_slice(rest, 0, MAX(slash, 1)));
}

static bool sync_parent(const char *path, Error *err)
{
    char *parent = parent_of(path);
    bool ok = folder_sync(parent, err);
    free(parent);
    return ok;
}

bool file_rename(const char *path, const char *new_path, Error *err)
{
    return rename(path, new_path) == 0 ||
           error_from_errno(err, "cannot rename [%s] to [%s]", path, new_path);
}

bool file_replace(const char *path, Str content, Error *err)
{
    char *temp = memory_format("%s.tmp", path);
    File file;
    bool ok = file_open(&file, temp, FILE_CREATE, err) &&
              file_write_at(&file, 0, content.ptr, content.len, err) && file_sync(&file, err);
    file_close(&file);
    ok = ok && file_rename(temp, path, err);
    if (!ok)
        unlink(temp);
    free(temp);
    return ok && sync_parent(path, err);
}

bool file_remove(const char *path, Error *err)
{
    return unlink(path) == 0 || errno == ENOENT ||
           error_from_errno(err, "cannot remove [%s]", path);
}

bool folder_create(const char *path, Error *err)
{
    int result = mkdir(path, 0750);
    if (result != 0 && errno == ENOENT && *path && strcmp(path, ".") != 0) {
        char *parent = parent_of(path);
        bool ok = folder_create(parent, err);
        free(parent);
        if (!ok)
            return false;
        result = mkdir(path, 0750);
    }
    if (result != 0 && errno != EEXIST)
        return error_from_errno(err, "cannot create the folder [%s]", path);
    /* One that exists may be left by an attempt whose sync failed, so sync it too. A parent that
     * cannot be read is not of our making. */
    return sync_parent(path, err) || (result != 0 && errno == EACCES);
}

bool folder_sync(const char *path, Error *err)
{
    File folder;
    if (!open_with_flags(&folder, path, O_RDONLY | O_DIRECTORY, err))
        return false;
    bool ok = sync_with(fsync, folder.fd, path, err);
    file_close(&folder);
    return ok;
}

bool folder_list(const char *path, Arena *arena, StrList *names, Error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return error_from_errno(err, "cannot list [%s]", path);
    VEC(Str) found = {0};
    struct dirent *entry;
    for (errno = 0; (entry = readdir(folder)); errno = 0) {
        Str name = str_from(entry->d_name);
        if (!str_is(name, ".") && !str_is(name, ".."))
            vec_push(arena, &found, arena_copy_str(arena, name));
    }
    bool ok = errno == 0 || error_from_errno(err, "cannot list [%s]", path);
    closedir(folder);
    if (found.len)
        qsort(found.items, found.len, sizeof(Str), str_compare_indirect);
    *names = (StrList){found.items, found.len};
    return ok;
}

bool folder_remove_tree(const char *path, Error *err)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT || error_from_errno(err, "cannot look for [%s]", path);
    if (!S_ISDIR(status.st_mode))
        return file_remove(path, err);
    Arena *arena = arena_create(NULL);
    StrList names = {0};
    bool ok = folder_list(path, arena, &names, err);
    for (size_t i = 0; ok && i < names.len; i++)
        ok = folder_remove_tree(arena_format(arena, "%s/%s", path, names.items[i].ptr).ptr, err);
    arena_free(arena);
    return ok && (rmdir(path) == 0 || error_from_errno(err, "cannot remove [%s]", path));
}

bool folder_space(const char *path, uint64_t *total, uint64_t *available, Error *err)
{
    struct statvfs status;
    if (statvfs(path, &status) != 0)
        return error_from_errno(err, "cannot read the free space of [%s]", path);
    *total = (uint64_t)status.f_blocks * status.f_frsize;
    *available = (uint64_t)status.f_bavail * status.f_frsize;
    return true;
}

bool folder_lock(const char *path, File *lock, Error *err)
{
    if (!open_with_flags(lock, path, O_RDONLY | O_DIRECTORY, err))
        return false;
    if (flock(lock->fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        error_set(err, ERR_IO, "the folder [%s] is locked: it is in use by another process", path);
    else
        error_from_errno(err, "cannot lock [%s]", path);
    file_close(lock);
    return false;
}
