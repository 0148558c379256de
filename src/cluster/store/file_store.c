#include "cluster/store/file_store.h"
#include "base/memory.h"
#include "cluster/store/etcd/mirror.h"
#include <pthread.h>

typedef struct FileStore {
    Store base;
    pthread_mutex_t lock;
    Journal *journal;
    StoreWatcher watcher;
    void *context;
    _Atomic bool in_doubt;
    Error doubt;
} FileStore;

static bool file_store_watch(Store *base, StoreWatcher watcher, void *context, Error *err UNUSED)
{
    FileStore *store = (FileStore *)base;
    Arena *scratch = arena_create(NULL);
    store->watcher = watcher;
    store->context = context;
    watcher(context, &(StoreNews){journal_entries(store->journal, scratch),
                                  journal_revision(store->journal), true});
    arena_free(scratch);
    return true;
}

static bool check_guards(const FileStore *store, const StoreCommit *commit, Error *err)
{
    VEC_FOR_EACH(guard, &commit->guards) {
        const StoreEntry *entry = journal_find(store->journal, guard->key);
        if ((entry ? entry->revision : 0) != guard->revision)
            return error_set(err, ERR_VERSION_CONFLICT, "metadata [%.*s] was changed meanwhile",
                             STR_ARG(guard->key));
    }
    return true;
}

static bool file_store_commit(Store *base, const StoreCommit *commit, int64_t *revision, Error *err)
{
    FileStore *store = (FileStore *)base;
    pthread_mutex_lock(&store->lock);
    StoreNews news = {.revision = journal_revision(store->journal) + (commit->entries.len > 0)};
    VEC_FOR_EACH(entry, &commit->entries)
        vec_push(NULL, &news.entries,
                 (StoreEntry){entry->key, entry->value, news.revision, entry->leased});
    bool ok = check_guards(store, commit, err) && journal_record(store->journal, &news, err);
    if (ok && store->watcher && news.entries.len)
        store->watcher(store->context, &news);
    store->in_doubt = journal_in_doubt(store->journal);
    if (!ok && store->in_doubt)
        err->kind = ERR_NO_LEADER;
    *revision = journal_revision(store->journal);
    pthread_mutex_unlock(&store->lock);
    free(news.entries.items);
    return ok;
}

static StoreStatus file_store_status(Store *base)
{
    FileStore *store = (FileStore *)base;
    return (StoreStatus){.holds_lease = true,
                         .leases_taken = 1,
                         .reachable_millis = INT32_MAX,
                         .halt = store->in_doubt ? &store->doubt : NULL};
}

static void file_store_leave(Store *base UNUSED)
{
}

static void file_store_close(Store *base)
{
    FileStore *store = (FileStore *)base;
    journal_close(store->journal);
    pthread_mutex_destroy(&store->lock);
    free(store);
}

static const StoreType file_store_type = {
    .watch = file_store_watch,
    .commit = file_store_commit,
    .status = file_store_status,
    .leave = file_store_leave,
    .close = file_store_close,
};

Store *file_store_open(const char *folder, Error *err)
{
    Journal *journal = journal_open(folder, err);
    if (!journal)
        return NULL;
    if (!journal_check_not_mirror(journal, folder, err)) {
        journal_close(journal);
        return NULL;
    }
    FileStore *store = memory_new(FileStore);
    store->base.type = &file_store_type;
    store->journal = journal;
    pthread_mutex_init(&store->lock, NULL);
    error_set(&store->doubt, ERR_IO, "writes are refused until the metadata in [%s] can be synced",
              folder);
    return &store->base;
}
