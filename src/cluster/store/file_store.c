/* Each key is a file, named by the key's hash because keys may be longer than file names.
 *
 *   file = magic "TMET", u32 version, varint revision, string key, string value, u64 XXH3 of it all
 *
 * A change replaces one file atomically, so it costs the same however many indices there are. */
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "cluster/store/store.h"
#include "codec/wire.h"
#include <inttypes.h>
#include <pthread.h>

enum { MAGIC = 0x54454d54, VERSION = 1 };

typedef struct FileStore {
    Store base;
    char *folder;
    pthread_mutex_t lock;
} FileStore;

static const char *key_path(const FileStore *store, Str key, Arena *arena)
{
    return arena_format(arena, "%s/%016" PRIx64 "%016" PRIx64 ".key", store->folder,
                        hash_bytes(key.ptr, key.len, 1), hash_bytes(key.ptr, key.len, 2))
        .ptr;
}

static bool decode_entry(Str content, const char *path, StoreEntry *entry, Error *err)
{
    WireReader in = wire_reader(content);
    uint32_t magic = wire_get_u32(&in);
    uint32_t version = wire_get_u32(&in);
    entry->revision = (int64_t)wire_get_varint(&in);
    entry->key = wire_get_str(&in);
    entry->value = wire_get_str(&in);
    uint64_t checksum = wire_get_u64(&in);
    if (magic == MAGIC && version != VERSION)
        return error_set(err, ERR_CORRUPT, "metadata file [%s] has unknown format version [%u]",
                         path, version);
    if (in.failed || magic != MAGIC ||
        checksum != hash_bytes(content.ptr, content.len - sizeof checksum, 0))
        return error_set(err, ERR_CORRUPT, "metadata file [%s] is damaged", path);
    return true;
}

static bool read_entry(const char *path, Arena *arena, StoreEntry *entry, Error *err)
{
    Buf content = {0};
    bool ok = file_read_whole(path, &content, err) &&
              decode_entry(arena_copy_str(arena, buf_str(&content)), path, entry, err);
    buf_free(&content);
    return ok;
}

static Str encode_entry(const StoreEntry *entry, Arena *arena)
{
    Buf content = {0};
    wire_put_u32(&content, MAGIC);
    wire_put_u32(&content, VERSION);
    wire_put_varint(&content, (uint64_t)entry->revision);
    wire_put_str(&content, entry->key);
    wire_put_str(&content, entry->value);
    wire_put_u64(&content, hash_bytes(content.data, content.len, 0));
    return buf_move_to_arena(&content, arena);
}

static bool file_store_get(Store *base, Str key, Arena *arena, StoreEntry *entry, Error *err)
{
    const char *path = key_path((FileStore *)base, key, arena);
    bool exists;
    *entry = (StoreEntry){.key = key};
    return file_exists(path, &exists, err) && (!exists || read_entry(path, arena, entry, err));
}

static bool file_store_list(Store *base, Str prefix, Arena *arena, StoreEntries *entries,
                            Error *err)
{
    FileStore *store = (FileStore *)base;
    StrList names = {0};
    pthread_mutex_lock(&store->lock);
    bool ok = folder_list(store->folder, arena, &names, err);
    for (size_t i = 0; ok && i < names.len; i++) {
        if (!str_ends_with(names.items[i], STR(".key")))
            continue;
        StoreEntry entry;
        ok = read_entry(arena_format(arena, "%s/%s", store->folder, names.items[i].ptr).ptr, arena,
                        &entry, err);
        if (ok && str_starts_with(entry.key, prefix))
            vec_push(arena, entries, entry);
    }
    pthread_mutex_unlock(&store->lock);
    return ok;
}

static bool file_store_swap(Store *base, Str key, Str value, int64_t *revision, Error *err)
{
    FileStore *store = (FileStore *)base;
    Arena *arena = arena_create(NULL);
    const char *path = key_path(store, key, arena);
    StoreEntry current;
    StoreEntry next = {key, value, value.ptr ? *revision + 1 : 0};

    pthread_mutex_lock(&store->lock);
    bool ok = file_store_get(base, key, arena, &current, err);
    if (ok && current.revision != *revision)
        ok = error_set(err, ERR_VERSION_CONFLICT, "metadata [%.*s] was changed meanwhile",
                       STR_ARG(key));
    else if (ok && value.ptr)
        ok = file_replace(path, encode_entry(&next, arena), err);
    else if (ok)
        ok = file_remove(path, err) && folder_sync(store->folder, err);
    pthread_mutex_unlock(&store->lock);

    if (ok)
        *revision = next.revision;
    arena_free(arena);
    return ok;
}

static bool file_store_overwrite_all(Store *base, StoreEntries entries, Error *err)
{
    FileStore *store = (FileStore *)base;
    Arena *arena = arena_create(NULL);
    FileChange *changes = arena_array(arena, FileChange, entries.len);
    bool ok = true;
    pthread_mutex_lock(&store->lock);
    for (size_t i = 0; ok && i < entries.len; i++) {
        StoreEntry next = entries.items[i], current;
        ok = file_store_get(base, next.key, arena, &current, err);
        next.revision = current.revision + 1;
        changes[i] = (FileChange){key_path(store, next.key, arena),
                                  next.value.ptr ? encode_entry(&next, arena) : STR_NONE};
    }
    ok = ok && files_change(store->folder, changes, entries.len, err);
    pthread_mutex_unlock(&store->lock);
    arena_free(arena);
    return ok;
}

static void file_store_close(Store *base)
{
    FileStore *store = (FileStore *)base;
    pthread_mutex_destroy(&store->lock);
    free(store->folder);
    free(store);
}

static const StoreType file_store_type = {
    .get = file_store_get,
    .list = file_store_list,
    .swap = file_store_swap,
    .overwrite_all = file_store_overwrite_all,
    .close = file_store_close,
};

Store *file_store_open(const char *folder, Error *err)
{
    /* A change whose sync failed in the last run may be visible without being durable. */
    if (!folder_create(folder, err) || !folder_sync(folder, err))
        return NULL;
    FileStore *store = memory_new(FileStore);
    store->base.type = &file_store_type;
    store->folder = memory_copy_str(str_from(folder));
    pthread_mutex_init(&store->lock, NULL);
    return &store->base;
}
