#include "base/cpu.h"
#include "base/memory.h"
#include "base/wait.h"
#include "cluster/resolve.h"
#include "node/index/files.h"
#include "node/index/internal.h"
#include <unistd.h>

enum { WRITER_POLL_MICROS = 500 };

Index *index_new(Node *node, const IndexMeta *meta, const RouteTable *routes)
{
    Index *index = memory_zeroed(sizeof *index + (size_t)meta->shard_count * sizeof(LocalCopy));
    index->node = node;
    index->references = 1;
    index->name = (Str){memory_copy_str(meta->name), meta->name.len};
    index->uuid = (Str){memory_copy_str(meta->uuid), meta->uuid.len};
    index->codec = source_codec_create();
    index->meta = index_meta_retain(meta);
    index->routes = route_table_retain(routes);
    index->shard_count = meta->shard_count;
    pthread_mutex_init(&index->lock, NULL);
    timed_condition_init(&index->changed);
    for (int number = 0; number < index->shard_count; number++)
        copy_init(&index->copies[number], index, number);
    return index;
}

Index *index_retain(Index *index)
{
    atomic_fetch_add(&index->references, 1);
    return index;
}

void index_release(Index *index)
{
    if (atomic_fetch_sub(&index->references, 1) != 1)
        return;
    bool held = cpu_pause();
    for (int number = 0; number < index->shard_count; number++)
        copy_free(&index->copies[number], !index->deleted);
    if (index->deleted)
        index_remove_files(index->node, index->uuid);
    cpu_resume(held);
    source_codec_free(index->codec);
    index_meta_release(index->meta);
    route_table_release(index->routes);
    pthread_cond_destroy(&index->changed);
    pthread_mutex_destroy(&index->lock);
    free((char *)index->name.ptr);
    free((char *)index->uuid.ptr);
    free(index);
}

static void for_open_shards(Index *index, void (*visit)(Index *, Shard *, Arena *))
{
    Arena *holder = arena_create(NULL);
    for (int number = 0; number < index->shard_count; number++) {
        Error ignored;
        Shard *shard = index_open_shard(index, number, holder, &ignored);
        if (shard)
            visit(index, shard, holder);
    }
    arena_free(holder);
}

static void pass_settings(Index *index, Shard *shard, Arena *arena)
{
    shard_update_settings(shard, &index_meta(index, arena)->settings);
}

void index_update(Index *index, const IndexMeta *meta, const RouteTable *routes)
{
    pthread_mutex_lock(&index->lock);
    IndexMeta *previous_meta = index->meta;
    RouteTable *previous_routes = index->routes;
    index->meta = index_meta_retain(meta);
    index->routes = route_table_retain(routes);
    pthread_cond_broadcast(&index->changed);
    pthread_mutex_unlock(&index->lock);
    if (meta != previous_meta)
        for_open_shards(index, pass_settings);
    index_meta_release(previous_meta);
    route_table_release(previous_routes);
}

static bool takes_writes(Index *index, Error *err)
{
    pthread_mutex_lock(&index->lock);
    bool ok = index->meta->closed ? error_index_closed(err, index->name)
                                  : blocks_check(index->meta, ACCESS_WRITE, err);
    pthread_mutex_unlock(&index->lock);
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

static void interrupt_shard(Index *index UNUSED, Shard *shard, Arena *arena UNUSED)
{
    shard_interrupt(shard);
}

void index_interrupt(Index *index)
{
    for_open_shards(index, interrupt_shard);
}

Str index_name(const Index *index)
{
    return index->name;
}

int index_shard_count(const Index *index)
{
    return index->shard_count;
}

const IndexMeta *index_meta(Index *index, Arena *arena)
{
    pthread_mutex_lock(&index->lock);
    const IndexMeta *meta = index_meta_hold(index->meta, arena);
    pthread_mutex_unlock(&index->lock);
    return meta;
}

static void release_routes(void *routes)
{
    route_table_release(routes);
}

const ShardRoute *index_route(Index *index, int number, Arena *arena)
{
    pthread_mutex_lock(&index->lock);
    RouteTable *routes = route_table_retain(index->routes);
    pthread_mutex_unlock(&index->lock);
    arena_defer(arena, release_routes, routes);
    return route_table_at(routes, number);
}

ShardOpening index_shard_opening(Index *index, int number)
{
    pthread_mutex_lock(&index->lock);
    ShardOpening opening = index->copies[number].opening;
    pthread_mutex_unlock(&index->lock);
    return opening;
}

SearchStats *index_search_stats(Index *index, int number)
{
    return &index->copies[number].searches;
}
