/* Blobs as files in a folder under `path.repo`. */
#include "base/allowed_path.h"
#include "base/memory.h"
#include "node/backup/settings.h"
#include "node/backup/store/store.h"
#include "node/node.h"
#include <errno.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 20 };

static const Setting setting_location = {.name = "location"};

typedef struct FsStore {
    BlobStore base;
    const AllowedPaths *allowed;
    bool readonly;
    Str folders[FOLDER_COUNT]; /* Without links. Empty for one that a read-only store lacks. */
} FsStore;

static bool read_location(const Settings *settings, StrList roots, Arena *arena, Str *path,
                          Error *err)
{
    Str location = setting_str(&setting_location, settings), rest = location, part;
    if (!location.len || str_find(location, '\0') != STR_NOT_FOUND)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "an [fs] repository needs a [location]");
    if (!roots.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "an [fs] repository must lie under [path.repo], which is not set; start "
                         "every node with [-E path.repo=FOLDER]");
    while (str_split_next(&rest, '/', &part))
        if (str_is(part, ".."))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "[location] must not contain [..]");
    *path = location.ptr[0] == '/'
                ? location
                : arena_format(arena, "%.*s/%.*s", STR_ARG(roots.items[0]), STR_ARG(location));
    return true;
}

/* ERR_NOT_FOUND is given only where the part of the path that exists is allowed. */
static bool find_folder(FsStore *store, Str location, BlobFolder folder, Arena *arena, Error *err)
{
    const char *path =
        arena_format(arena, "%.*s/%s", STR_ARG(location), blob_folder_name(folder)).ptr;
    Str *real = &store->folders[folder];
    if (allowed_path_resolve(store->allowed, path, S_IFDIR, arena, real, err))
        return true;
    if (err->kind != ERR_NOT_FOUND)
        return false;
    if (store->readonly)
        return allowed_path_resolve(store->allowed, arena_copy_str(arena, location).ptr, S_IFDIR,
                                    arena, NULL, err);
    return folder_create(path, err) &&
           allowed_path_resolve(store->allowed, path, S_IFDIR, arena, real, err);
}

static BlobStore *fs_open(Node *node, const Settings *settings, bool readonly, Task *task,
                          Error *err)
{
    Arena *arena = task->arena;
    StrList roots = setting_list(&setting_path_repo, &node->settings, arena);
    Str location = STR_NONE;
    if (!read_location(settings, roots, arena, &location, err))
        return NULL;
    FsStore *store = arena_new(arena, FsStore);
    *store = (FsStore){
        {&fs_store_type},
        allowed_paths_create(arena, setting_path_repo.name, roots, str_from(node->data_path)),
        .readonly = readonly};
    if (find_folder(store, location, FOLDER_SNAPSHOTS, arena, err) &&
        find_folder(store, location, FOLDER_DATA, arena, err))
        return &store->base;
    if (err->kind == ERR_FORBIDDEN || err->kind == ERR_NOT_FOUND)
        err->kind = ERR_ILLEGAL_ARGUMENT;
    return NULL;
}

static char *path_of(const BlobStore *base, BlobFolder folder, Str name)
{
    return memory_format("%.*s/%.*s", STR_ARG(((const FsStore *)base)->folders[folder]),
                         STR_ARG(name));
}

static bool fs_list(BlobStore *base, BlobFolder folder, Arena *arena, Blobs *blobs, Error *err)
{
    const FsStore *store = (FsStore *)base;
    const char *path = store->folders[folder].ptr;
    StrList names = {0};
    /* Whoever removed a snapshot may have died before that was durable. */
    if (path && !(folder_list(path, arena, &names, err) &&
                  (store->readonly || folder == FOLDER_DATA || folder_sync(path, err))))
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < names.len; i++) {
        char *file = path_of(base, folder, names.items[i]);
        struct stat status = {0};
        ok = lstat(file, &status) == 0 || errno == ENOENT ||
             error_from_errno(err, "cannot look for [%s]", file);
        if (!S_ISDIR(status.st_mode))
            vec_push(arena, blobs, (Blob){names.items[i], status.st_size});
        free(file);
    }
    return ok;
}

static bool pour(const File *file, BlobSink sink, void *context, Arena *scratch, Error *err)
{
    uint64_t size;
    if (!file_size(file, &size, err))
        return false;
    char *block = arena_alloc_raw(scratch, MIN(size, (uint64_t)READ_BYTES));
    for (uint64_t offset = 0; offset < size; offset += READ_BYTES) {
        size_t len = MIN(size - offset, (uint64_t)READ_BYTES);
        if (!file_read_at(file, offset, block, len, err) || !sink(context, (Str){block, len}, err))
            return false;
    }
    return true;
}

static bool fs_get(BlobStore *base, BlobFolder folder, Str name, BlobSink sink, void *context,
                   Error *err)
{
    const FsStore *store = (FsStore *)base;
    if (!store->folders[folder].len)
        return error_set(err, ERR_NOT_FOUND, "there is no folder [%s]", blob_folder_name(folder));
    Arena *scratch = arena_create(NULL);
    File file = {.path = path_of(base, folder, name)};
    file.fd = allowed_path_open(store->allowed, file.path, S_IFREG, scratch, NULL, err);
    if (file.fd < 0 && access(file.path, F_OK) != 0 && errno == ENOENT)
        err->kind = ERR_NOT_FOUND; /* It was removed while it was being opened. */
    bool ok = file.fd >= 0 && pour(&file, sink, context, scratch, err);
    file_close(&file);
    arena_free(scratch);
    return ok;
}

static bool fs_put(BlobStore *base, BlobFolder folder, Str name, Str content, Error *err)
{
    char *path = path_of(base, folder, name);
    bool ok = file_replace(path, content, err);
    free(path);
    return ok;
}

static bool fs_remove(BlobStore *base, BlobFolder folder, Str name, Error *err)
{
    char *path = path_of(base, folder, name);
    bool ok = file_remove(path, err) &&
              (folder == FOLDER_DATA || folder_sync(((FsStore *)base)->folders[folder].ptr, err));
    free(path);
    return ok;
}

static const Setting *const settings[] = {&setting_location};

const BlobStoreType fs_store_type = {
    .name = "fs",
    .settings = {settings, COUNT_OF(settings)},
    .secrets = (const char *const[]){NULL},
    .open = fs_open,
    .list = fs_list,
    .get = fs_get,
    .put = fs_put,
    .remove = fs_remove,
};
