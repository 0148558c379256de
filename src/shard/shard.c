/* A shard's life cycle, settings, failure and statistics. */
#include "base/clock.h"
#include "base/cpu.h"
#include "base/log.h"
#include "base/memory.h"
#include "mapping/index_sort.h"
#include "shard/file_names.h"
#include "shard/state.h"

const Setting setting_refresh_interval = {.name = "index.refresh_interval",
                                          .type = SETTING_MILLIS,
                                          .fallback = "1s",
                                          .flags = SETTING_DYNAMIC,
                                          .min = -1};
const Setting setting_gc_deletes = {.name = "index.gc_deletes",
                                    .type = SETTING_MILLIS,
                                    .fallback = "60s",
                                    .flags = SETTING_DYNAMIC,
                                    .min = -1};
const Setting setting_flush_threshold = {.name = "index.translog.flush_threshold_size",
                                         .type = SETTING_BYTES,
                                         .fallback = "512mb",
                                         .flags = SETTING_DYNAMIC,
                                         .min = WAL_FIRST_OFFSET + 1};

const Setting setting_log_retention = {.name = "index.translog.retention.size",
                                       .type = SETTING_BYTES,
                                       .fallback = "2gb",
                                       .flags = SETTING_DYNAMIC};
const Setting setting_max_merged_segment = {.name = "index.merge.policy.max_merged_segment",
                                            .type = SETTING_BYTES,
                                            .fallback = "5gb",
                                            .flags = SETTING_DYNAMIC};

static const Chore chores[CHORE_COUNT] = {
    [CHORE_REFRESH] = {.lane = LANE_REFRESH, .run = shard_refresh_chore},
    [CHORE_SPILL] = {.lane = LANE_REFRESH, .run = shard_spill_chore},
    [CHORE_EXPIRE] = {.lane = LANE_REFRESH, .run = shard_expire_chore},
    [CHORE_FLUSH] = {.lane = LANE_FLUSH, .run = shard_flush_chore},
    [CHORE_SMALL_MERGE] = {.lane = LANE_SMALL_MERGE, .run = shard_small_merge_chore},
    [CHORE_LARGE_MERGE] = {.lane = LANE_LARGE_MERGE, .run = shard_large_merge_chore},
    [CHORE_DENSE_MERGE] = {.lane = LANE_DENSE_MERGE, .run = shard_dense_merge_chore},
};

static void read_settings(Shard *shard, const Settings *settings)
{
    /* Long enough to mean never, and safe to add to a time. */
    const int64_t longest_millis = (int64_t)1 << 40;
    shard->refresh_interval_millis =
        MIN(setting_int(&setting_refresh_interval, settings), longest_millis);
    shard->gc_deletes_millis = MIN(setting_int(&setting_gc_deletes, settings), longest_millis);
    shard->flush_threshold_bytes = setting_int(&setting_flush_threshold, settings);
    shard->retention_bytes = setting_int(&setting_log_retention, settings);
    shard->max_merged_bytes = setting_int(&setting_max_merged_segment, settings);
}

Shard *shard_open(const ShardConfig *config, Error *err)
{
    Shard *shard = memory_new(Shard);
    shard->path = memory_copy_str(str_from(config->path));
    shard->index_name = memory_copy_str(config->index_name);
    shard->number = config->number;
    shard->codec = config->codec;
    shard->runtime = config->runtime;
    shard->arena = arena_create(NULL);
    shard->copy_id = arena_copy_str(shard->arena, config->copy_id);
    shard->order = segment_order_copy(mapping_index_sort(config->mapping), shard->arena);
    for (ShardChore chore = 0; chore < CHORE_COUNT; chore++) {
        shard->chores[chore] = chores[chore];
        shard->chores[chore].shard = shard;
    }
    shard->account.spill = &shard->chores[CHORE_SPILL];
    pthread_mutex_init(&shard->lock, NULL);
    pthread_mutex_init(&shard->view_lock, NULL);
    timed_condition_init(&shard->changed);
    read_settings(shard, config->settings);
    shard->last_write_millis = clock_millis();

    shard->recovering = true;
    if (!shard_recover(shard, config, err)) {
        shard_blame(shard, err);
        shard_close(shard, false);
        return NULL;
    }
    shard_lock(shard);
    shard->recovering = false;
    shard->on_failure = config->on_failure;
    shard->context = config->context;
    if (shard->dirty || shard->parts.len > 0) /* Even one segment may have a merge due. */
        shard_schedule(shard, CHORE_FLUSH, QUIET_MILLIS);
    shard_unlock(shard);
    return shard;
}

void shard_close(Shard *shard, bool flush)
{
    shard_lock(shard);
    shard->on_failure = NULL;
    flush &= shard->checkpoints.global >= shard->max_seq_no;
    shard_unlock(shard);
    shard_interrupt(shard);
    bool held = cpu_pause();
    /* Writers to other shards may be waiting for this one's buffers, so they go first. */
    Error err;
    if (flush && !shard->failed && !shard_flush(shard, &err))
        log_warn("[%s][%d] keeps its log, as it cannot flush: %s", shard->index_name, shard->number,
                 err.reason);
    for (ShardChore chore = 0; chore < CHORE_COUNT; chore++)
        runtime_retire(shard->runtime, &shard->chores[chore]);
    cpu_resume(held);

    runtime_buffers_free(shard->runtime, runtime_buffers_close(shard->runtime, &shard->account));
    epoch_free(&shard->epoch);
    tombstones_clear(&shard->tombstones);
    VEC_FOR_EACH(part, &shard->flushed)
        (*part)->obsolete = false;
    part_list_free(&shard->flushed);
    part_list_free(&shard->parts);
    view_release(shard->latest);
    view_release(shard->visible);
    wal_release(shard->wal);
    pthread_cond_destroy(&shard->changed);
    pthread_mutex_destroy(&shard->view_lock);
    pthread_mutex_destroy(&shard->lock);
    arena_free(shard->arena);
    free(shard->failure);
    free(shard->index_name);
    free(shard->path);
    free(shard);
}

void shard_update_settings(Shard *shard, const Settings *settings)
{
    shard_lock(shard);
    read_settings(shard, settings);
    if (shard->refresh_interval_millis > 0 && shard->visible_seq_no < shard->max_seq_no)
        shard_schedule(shard, CHORE_REFRESH, shard->refresh_interval_millis);
    shard_consider_merges(shard);
    if (shard->dirty)
        shard_mark_dirty(shard);
    shard_schedule(shard, CHORE_EXPIRE, 0);
    shard_unlock(shard);
}

void shard_interrupt(Shard *shard)
{
    shard_lock(shard);
    shard->interrupted = true;
    pthread_cond_broadcast(&shard->changed);
    shard_unlock(shard);
}

void shard_wait(Shard *shard)
{
    bool held = cpu_pause();
    pthread_cond_wait(&shard->changed, &shard->lock);
    shard_unlock(shard);
    cpu_resume(held);
    shard_lock(shard);
}

void shard_schedule(Shard *shard, ShardChore chore, int64_t delay_millis)
{
    runtime_schedule(shard->runtime, &shard->chores[chore], clock_millis() + delay_millis);
}

void shard_name_part(Shard *shard, Part *part)
{
    part->number = ++shard->last_segment_number;
    part->path = numbered_file_path(shard->path, SEGMENT_PREFIX, part->number);
}

bool shard_blame(const Shard *shard, Error *err)
{
    error_locate(err, str_from(shard->index_name), shard->number);
    return false;
}

bool shard_report_interruption(const Shard *shard, Error *err)
{
    error_set(err, ERR_SHARD_UNAVAILABLE, "shard [%s][%d] is closing", shard->index_name,
              shard->number);
    return shard_blame(shard, err);
}

bool shard_fail(Shard *shard, Error *err)
{
    shard_lock(shard);
    if (!shard->failed) {
        /* Never a full disk, which tells clients that trying again will do. */
        shard->failure = memory_new(Error);
        error_set(shard->failure, err->kind == ERR_CORRUPT ? ERR_CORRUPT : ERR_IO,
                  "shard [%s][%d] has failed: %s", shard->index_name, shard->number, err->reason);
        shard_blame(shard, shard->failure);
        log_error("%s", shard->failure->reason);
        shard->failed = true;
        if (shard->on_failure)
            shard->on_failure(shard->context);
        pthread_cond_broadcast(&shard->changed);
    }
    shard_unlock(shard);
    return shard_check(shard, err);
}

bool shard_check(Shard *shard, Error *err)
{
    if (LIKELY(!shard->failed))
        return true;
    *err = *shard->failure;
    return false;
}

View *shard_acquire_view(Shard *shard, Error *err)
{
    if (!shard_check(shard, err))
        return NULL;
    pthread_mutex_lock(&shard->view_lock);
    View *view = view_retain(shard->visible);
    pthread_mutex_unlock(&shard->view_lock);
    return view;
}

ShardStats shard_stats(Shard *shard)
{
    shard_lock(shard);
    ShardStats stats = shard->counters;
    View *view = view_retain(shard->latest);
    stats.segments = (int64_t)shard->latest->len;
    stats.buffer_bytes = (int64_t)(shard->epoch.bytes + shard->sealed.bytes);
    stats.log_operations = shard->max_seq_no - shard->flushed_seq_no;
    stats.log_bytes = shard->earlier_log_bytes + (int64_t)wal_end(shard->wal);
    stats.index_millis = shard->index_nanos / NANOS_PER_MILLI;
    stats.refresh_millis = shard->refresh_nanos / NANOS_PER_MILLI;
    stats.get_found = shard->gets_found;
    stats.get_missing = shard->gets_missing;
    stats.max_seq_no = shard->max_seq_no;
    shard_unlock(shard);
    VEC_FOR_EACH(segment, view) {
        DocCounts counts = view_count_with_nested(segment);
        stats.docs += counts.live;
        stats.deleted_docs += counts.deleted;
        stats.store_bytes += (int64_t)segment_file_size(segment_file(segment->segment));
    }
    view_release(view);
    return stats;
}
