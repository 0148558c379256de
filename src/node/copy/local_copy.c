#include "base/clock.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "node/backup/restore/staging.h"
#include "node/copy/primary_state.h"
#include "node/copy/reconcile.h"
#include "node/index/files.h"

void copy_init(LocalCopy *copy, Index *index, int number)
{
    copy->index = index;
    copy->number = number;
    search_stats_init(&copy->searches);
    pthread_mutex_init(&copy->turn, NULL);
}

void copy_free(LocalCopy *copy, bool flush)
{
    copy_close(copy, flush);
    copy_forget_install(copy);
    free(copy->failure);
    search_stats_free(&copy->searches);
    pthread_mutex_destroy(&copy->turn);
}

void copy_take_turn(LocalCopy *copy)
{
    if (pthread_mutex_trylock(&copy->turn) == 0)
        return;
    bool held = cpu_pause();
    pthread_mutex_lock(&copy->turn);
    cpu_resume(held);
}

void copy_end_turn(LocalCopy *copy)
{
    pthread_mutex_unlock(&copy->turn);
}

char *copy_folder(const LocalCopy *copy)
{
    return shard_folder(copy->index->node, copy->index->uuid, copy->number);
}

static void on_shard_failure(void *copy)
{
    copy_reconcile_later(copy);
}

static Shard *open_files(LocalCopy *copy, Str id, Arena *scratch, Error *err)
{
    Index *index = copy->index;
    const IndexMeta *meta = index_meta(index, scratch);
    char *path = copy_folder(copy);
    ShardConfig config = {.path = path,
                          .index_name = index->name,
                          .number = copy->number,
                          .settings = &meta->settings,
                          .mapping = meta->mapping,
                          .codec = index->codec,
                          .runtime = index->node->shard_runtime,
                          .copy_id = id,
                          .has_peers = index_route(index, copy->number, scratch)->copies.len > 1,
                          .on_failure = on_shard_failure,
                          .context = copy};
    bool held = cpu_pause();
    cpu_acquire();
    Shard *shard = shard_open(&config, err);
    cpu_release();
    cpu_resume(held);
    free(path);
    return shard;
}

bool copy_open(LocalCopy *copy, Str id, Error *err)
{
    Index *index = copy->index;
    Arena *scratch = arena_create(NULL);
    int64_t start_millis = clock_epoch_millis();
    Shard *shard = open_files(copy, id, scratch, err);
    pthread_mutex_lock(&index->lock);
    copy->shard = shard;
    if (shard && !copy->opening.source[0])
        copy->opening = (ShardOpening){.was_new = shard_position(shard, NULL) < 0,
                                       .start_millis = start_millis,
                                       .stop_millis = clock_epoch_millis()};
    if (shard)
        staging_note_opened(index->node, index->uuid, copy->number, &copy->opening);
    /* Under the lock, so that neither a change of the settings nor an interruption is missed. */
    if (shard)
        shard_update_settings(shard, &index->meta->settings);
    if (shard && (index->unlisted || index->node->stopping))
        shard_interrupt(shard);
    pthread_cond_broadcast(&index->changed);
    pthread_mutex_unlock(&index->lock);
    arena_free(scratch);
    return shard != NULL;
}

bool copy_remove_files(LocalCopy *copy, Error *err)
{
    char *path = copy_folder(copy);
    bool exists;
    bool ok = file_exists(path, &exists, err) && (!exists || folder_remove_tree(path, err));
    free(path);
    return ok;
}

bool copy_create(LocalCopy *copy, Str id, Error *err)
{
    char *path = copy_folder(copy);
    bool ok =
        copy_remove_files(copy, err) && shard_create(path, id, err) && copy_open(copy, id, err);
    free(path);
    return ok;
}

void copy_step_down(LocalCopy *copy)
{
    pthread_mutex_lock(&copy->index->lock);
    Primary *primary = copy->primary;
    copy->primary = NULL;
    pthread_mutex_unlock(&copy->index->lock);
    if (primary)
        primary_stop(primary);
}

void copy_close(LocalCopy *copy, bool flush)
{
    Index *index = copy->index;
    Shard *shard = copy->shard;
    copy->link = 0;
    if (!shard)
        return;
    bool held = cpu_pause();
    shard_interrupt(shard);
    copy_step_down(copy);
    pthread_mutex_lock(&index->lock);
    copy->shard = NULL;
    while (copy->users > 0)
        pthread_cond_wait(&index->changed, &index->lock);
    pthread_mutex_unlock(&index->lock);
    shard_close(shard, flush);
    cpu_resume(held);
}

void copy_set_failure(LocalCopy *copy, const Error *failure)
{
    Error *kept = failure ? memory_new(Error) : NULL;
    if (kept)
        *kept = *failure;
    pthread_mutex_lock(&copy->index->lock);
    free(copy->failure);
    copy->failure = kept;
    pthread_cond_broadcast(&copy->index->changed);
    pthread_mutex_unlock(&copy->index->lock);
    copy->failure_reported = false;
}

void copy_forget_install(LocalCopy *copy)
{
    if (copy->install_arena)
        arena_free(copy->install_arena);
    copy->install_arena = NULL;
    copy->install = NULL;
}

static Shard *enter(LocalCopy *copy, bool in_sync_only, Error *err)
{
    Index *index = copy->index;
    pthread_mutex_lock(&index->lock);
    const Copy *routed =
        route_copy_on(route_table_at(index->routes, copy->number), str_from(index->node->id));
    Shard *shard = !in_sync_only || (routed && routed->in_sync) ? copy->shard : NULL;
    copy->users += shard != NULL;
    if (!shard && copy->failure) {
        *err = *copy->failure;
    } else if (!shard) {
        error_set(err, ERR_SHARD_UNAVAILABLE, "node [%.*s] has no started copy of shard [%.*s][%d]",
                  STR_ARG(index->node->name), STR_ARG(index->name), copy->number);
        error_locate(err, index->name, copy->number);
    }
    pthread_mutex_unlock(&index->lock);
    return shard;
}

static void leave(void *context)
{
    LocalCopy *copy = context;
    pthread_mutex_lock(&copy->index->lock);
    if (--copy->users == 0 && !copy->shard)
        pthread_cond_broadcast(&copy->index->changed);
    pthread_mutex_unlock(&copy->index->lock);
}

static Shard *hold(LocalCopy *copy, bool in_sync_only, Arena *holder, Error *err)
{
    Shard *shard = enter(copy, in_sync_only, err);
    if (shard)
        arena_defer(holder, leave, copy);
    return shard;
}

Shard *index_shard(Index *index, int number, Arena *holder, Error *err)
{
    return hold(&index->copies[number], true, holder, err);
}

Shard *index_open_shard(Index *index, int number, Arena *holder, Error *err)
{
    return hold(&index->copies[number], false, holder, err);
}

const View *index_view(Index *index, int number, Arena *arena, Error *err)
{
    LocalCopy *copy = &index->copies[number];
    Shard *shard = enter(copy, true, err);
    if (!shard)
        return NULL;
    View *view = shard_acquire_view(shard, err);
    leave(copy);
    if (view)
        view_release_with(view, arena);
    return view;
}
