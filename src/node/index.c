#include "base/clock.h"
#include "base/cpu.h"
#include "base/log.h"
#include "base/memory.h"
#include "cluster/resolve.h"
#include "node/index_internal.h"
#include <unistd.h>

enum { WRITER_POLL_MICROS = 500 };

static char *shard_path(const Node *node, const IndexMeta *meta, int number)
{
    return memory_format("%s/indices/%.*s/%d", node->data_path, STR_ARG(meta->uuid), number);
}

static bool create_files(const Node *node, const IndexMeta *meta, Error *err)
{
    bool ok = true;
    for (int number = 0; ok && number < meta->shard_count; number++) {
        char *path = shard_path(node, meta, number);
        ok = shard_create(path, err);
        free(path);
    }
    return ok;
}

void index_remove_files(Node *node, Str uuid)
{
    char *parent = memory_format("%s/indices", node->data_path);
    char *path = memory_format("%s/%.*s", parent, STR_ARG(uuid));
    Error err;
    bool exists;
    if (!file_exists(path, &exists, &err) ||
        (exists && !(folder_remove_tree(path, &err) && folder_sync(parent, &err))) ||
        !cluster_drop_tombstone(node->cluster, uuid, &err))
        log_warn("the files of a deleted index stay for now: %s", err.reason);
    free(path);
    free(parent);
}

static bool open_shard(void *context, size_t number, Error *err)
{
    Index *index = context;
    char *path = shard_path(index->node, index->meta, (int)number);
    ShardConfig config = {
        .path = path,
        .index_name = index->name,
        .number = (int)number,
        .settings = &index->meta->settings,
        .mapping = index->meta->mapping,
        .codec = index->codec,
        .runtime = index->node->shard_runtime,
    };
    IndexShard *slot = &index->shards[number];
    search_stats_init(&slot->searches);
    slot->opening.start_millis = clock_epoch_millis();
    slot->shard = shard_open(&config, err);
    slot->opening.stop_millis = clock_epoch_millis();
    if (!slot->shard) {
        log_error("[%.*s][%zu] cannot be opened: %s", STR_ARG(index->name), number, err->reason);
        slot->failure = memory_new(Error);
        error_set(slot->failure, ERR_SHARD_UNAVAILABLE, "shard [%.*s][%zu] could not be opened: %s",
                  STR_ARG(index->name), number, err->reason);
        error_locate(slot->failure, index->name, (int)number);
    }
    free(path);
    return true;
}

Index *index_open(Node *node, const IndexMeta *meta)
{
    Index *index = memory_zeroed(sizeof *index + (size_t)meta->shard_count * sizeof(IndexShard));
    index->node = node;
    index->references = 1;
    index->name = (Str){memory_copy_str(meta->name), meta->name.len};
    index->uuid = (Str){memory_copy_str(meta->uuid), meta->uuid.len};
    index->codec = source_codec_create();
    index->meta = index_meta_retain(meta);
    index->shard_count = meta->shard_count;
    pthread_mutex_init(&index->meta_lock, NULL);
    Error unused;
    cpu_parallel((size_t)index->shard_count, open_shard, index, &unused);
    return index;
}

Index *index_create(Node *node, const IndexMeta *meta, Error *err)
{
    if (!create_files(node, meta, err)) {
        index_remove_files(node, meta->uuid);
        return NULL;
    }
    Index *index = index_open(node, meta);
    for (int number = 0; number < meta->shard_count; number++) {
        index->shards[number].opening.was_new = true;
        if (!index_shard(index, number, err)) {
            index->deleted = true;
            index_release(index);
            return NULL;
        }
    }
    return index;
}

void index_release(Index *index)
{
    if (atomic_fetch_sub(&index->references, 1) != 1)
        return;
    bool held = cpu_pause();
    for (int number = 0; number < index->shard_count; number++) {
        if (index->shards[number].shard)
            shard_close(index->shards[number].shard, !index->deleted);
        free(index->shards[number].failure);
        search_stats_free(&index->shards[number].searches);
    }
    if (index->deleted)
        index_remove_files(index->node, index->meta->uuid);
    cpu_resume(held);
    source_codec_free(index->codec);
    index_meta_release(index->meta);
    pthread_mutex_destroy(&index->meta_lock);
    free((char *)index->name.ptr);
    free((char *)index->uuid.ptr);
    free(index);
}

void index_set_meta(Index *index, const IndexMeta *meta)
{
    pthread_mutex_lock(&index->meta_lock);
    IndexMeta *previous = index->meta;
    index->meta = index_meta_retain(meta);
    pthread_mutex_unlock(&index->meta_lock);
    for (int number = 0; meta != previous && number < index->shard_count; number++)
        if (index->shards[number].shard)
            shard_update_settings(index->shards[number].shard, &meta->settings);
    index_meta_release(previous);
}

static bool takes_writes(Index *index, Error *err)
{
    pthread_mutex_lock(&index->meta_lock);
    bool ok = index->meta->closed ? error_index_closed(err, index->name)
                                  : blocks_check(index->meta, ACCESS_WRITE, err);
    pthread_mutex_unlock(&index->meta_lock);
    return ok;
}

static void end_write(void *index)
{
    atomic_fetch_sub(&((Index *)index)->writers, 1);
}

bool index_begin_write(Index *index, Arena *arena, Error *err)
{
    /* Counted first, so that whoever sets a block after the check waits for this write. */
    atomic_fetch_add(&index->writers, 1);
    bool ok = takes_writes(index, err);
    if (ok)
        arena_defer(arena, end_write, index);
    else
        end_write(index);
    return ok;
}

void index_await_writes(Index *index)
{
    Error refusal;
    bool held = cpu_pause();
    while (index->writers && !takes_writes(index, &refusal))
        usleep(WRITER_POLL_MICROS);
    cpu_resume(held);
}

void index_interrupt(Index *index)
{
    for (int number = 0; number < index->shard_count; number++)
        if (index->shards[number].shard)
            shard_interrupt(index->shards[number].shard);
}

Str index_name(const Index *index)
{
    return index->name;
}

int index_shard_count(const Index *index)
{
    return index->shard_count;
}

Shard *index_shard(Index *index, int number, Error *err)
{
    const IndexShard *slot = &index->shards[number];
    if (!slot->shard)
        *err = *slot->failure;
    return slot->shard;
}

const IndexMeta *index_meta(Index *index, Arena *arena)
{
    pthread_mutex_lock(&index->meta_lock);
    const IndexMeta *meta = index_meta_hold(index->meta, arena);
    pthread_mutex_unlock(&index->meta_lock);
    return meta;
}

ShardOpening index_shard_opening(const Index *index, int number)
{
    return index->shards[number].opening;
}

SearchStats *index_search_stats(Index *index, int number)
{
    return &index->shards[number].searches;
}
