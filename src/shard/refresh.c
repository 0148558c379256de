/* A refresh holds new writers back only until those at work have finished their batch. It then
 * seals the epoch, builds its buffers while writing goes on, and publishes the new segments and the
 * deletions from before the cut together. */
#include "base/clock.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "shard/state.h"

enum { IN_MEMORY_SOURCE_BYTES = 512 * 1024, REFRESH_WAITERS_MAX = 1000, WAIT_POLL_MILLIS = 100 };

void garbage_free(Garbage *garbage)
{
    view_release(garbage->latest);
    view_release(garbage->visible);
    part_list_free(&garbage->parts);
}

static void show_latest(Shard *shard, Garbage *garbage)
{
    garbage->visible = shard->visible;
    pthread_mutex_lock(&shard->view_lock);
    shard->visible = view_retain(shard->latest);
    pthread_mutex_unlock(&shard->view_lock);
    shard->visible_seq_no = shard->latest_seq_no;
}

void shard_publish(Shard *shard, bool visibly, Garbage *garbage)
{
    size_t kept = 0;
    for (size_t i = 0; i < shard->parts.len; i++) {
        Part *part = shard->parts.items[i];
        part->obsolete = part_live_count(part) == 0 && !part->merging;
        if (part->obsolete)
            vec_push(NULL, &garbage->parts, part);
        else
            shard->parts.items[kept++] = part;
    }
    shard->parts.len = kept;
    garbage->latest = shard->latest;
    shard->latest = part_list_view(&shard->parts);
    if (visibly)
        show_latest(shard, garbage);
    shard_consider_merges(shard);
}

void epoch_free(Epoch *epoch)
{
    VEC_FOR_EACH(buffer, &epoch->buffers) {
        if ((*buffer)->builder)
            segment_builder_free((*buffer)->builder);
        part_release((*buffer)->part);
        free((*buffer)->new_docs);
        free(*buffer);
    }
    free(epoch->buffers.items);
    free(epoch->idle.items);
    version_map_clear(&epoch->versions);
    wal_release(epoch->wal);
    *epoch = (Epoch){0};
}

/* With writers held back. The old generation is durable before the new one takes a record. */
static bool sync_before_switch(Shard *shard, Error *err)
{
    Wal *old = shard->wal;
    shard_unlock(shard);
    bool ok = wal_sync(old, err) || shard_fail(shard, err);
    shard_lock(shard);
    return ok;
}

/* Returns the bytes of the sealed buffers. If the log cannot be synced, the shard fails. */
static size_t seal_epoch(Shard *shard, Snapshot *snapshot, Error *err)
{
    shard->cutting = true;
    while (shard->writers > 0)
        pthread_cond_wait(&shard->changed, &shard->lock);
    bool switching = snapshot && snapshot->next_wal && sync_before_switch(shard, err);

    shard->sealed = shard->epoch;
    shard->sealed.wal = shard->wal ? wal_retain(shard->wal) : NULL;
    shard->epoch = (Epoch){0};
    VEC_FOR_EACH(part, &shard->parts)
        (*part)->due = (*part)->doomed.len;
    VEC_FOR_EACH(buffer, &shard->sealed.buffers)
        (*buffer)->part->due = (*buffer)->part->doomed.len;
    if (switching) {
        shard->earlier_log_bytes += (int64_t)wal_end(shard->wal);
        wal_release(shard->wal);
        shard->wal = wal_retain(snapshot->next_wal);
    }
    if (snapshot)
        shard->dirty = false;
    shard->cutting = false;
    pthread_cond_broadcast(&shard->changed);
    return runtime_buffers_close(shard->runtime, &shard->account);
}

static bool build_buffer(void *context, size_t piece, Error *err)
{
    Shard *shard = context;
    WriteBuffer *buffer = shard->sealed.buffers.items[piece];
    Part *part = buffer->part;
    if (!buffer->builder || part->due == segment_builder_doc_count(buffer->builder))
        return true;
    if (buffer->source_bytes > IN_MEMORY_SOURCE_BYTES) {
        shard_name_part(shard, part);
        part->segment = segment_builder_finish(buffer->builder, part->path, err);
        if (!part->segment && err->kind != ERR_DISK_FULL)
            return false;
    }
    /* On a full disk the log takes no more, so what is kept in memory instead cannot grow. */
    if (!part->segment) {
        free(part->path);
        part->path = NULL;
        part->segment = segment_builder_finish(buffer->builder, NULL, err);
    }
    buffer->new_docs = segment_builder_take_numbers(buffer->builder);
    segment_builder_free(buffer->builder);
    buffer->builder = NULL;
    return part->segment != NULL;
}

static void adopt_sealed_parts(Shard *shard)
{
    VEC_FOR_EACH(buffer, &shard->sealed.buffers) {
        Part *part = (*buffer)->part;
        if (part->segment)
            vec_push(NULL, &shard->parts, part_retain(part));
        /* Until the sealed version map goes, deletions come by the builder's numbers. */
        for (size_t i = 0; (*buffer)->new_docs && i < part->doomed.len; i++)
            part->doomed.items[i] = (*buffer)->new_docs[part->doomed.items[i]];
    }
    VEC_FOR_EACH(part, &shard->parts)
        part_apply_deletions(*part);
}

static void take_snapshot(const Shard *shard, Snapshot *snapshot)
{
    VEC_FOR_EACH(part, &shard->parts)
        vec_push(NULL, &snapshot->parts, part_retain(*part));
    snapshot->view = view_retain(shard->latest);
    snapshot->max_seq_no = shard->latest_seq_no;
    snapshot->history = shard->history;
    history_cut(&snapshot->history, snapshot->max_seq_no);
}

/* Called with the lock held, and releases it. A failed shard still gives its buffers back. */
static bool cut_and_build(Shard *shard, bool visibly, Snapshot *snapshot, Error *err)
{
    shard->refreshing = true;
    int64_t start_nanos = clock_nanos();
    bool paused = (shard->writers > 0 || snapshot) && cpu_pause();
    size_t sealed_bytes = seal_epoch(shard, snapshot, err);
    int64_t cut_seq_no = shard->max_seq_no;
    uint64_t cut_offset = shard->sealed.wal ? wal_end(shard->sealed.wal) : 0;
    shard_unlock(shard);
    cpu_resume(paused);

    bool ok = shard_check(shard, err) &&
              (cpu_parallel(shard->sealed.buffers.len, build_buffer, shard, err) ||
               shard_fail(shard, err));

    Garbage garbage = {0};
    shard_lock(shard);
    if (ok) {
        adopt_sealed_parts(shard);
        shard->latest_seq_no = cut_seq_no;
        /* With no new write to hide, searches may as well have the new view. */
        shard_publish(shard, visibly || shard->visible_seq_no == cut_seq_no, &garbage);
        if (snapshot)
            take_snapshot(shard, snapshot);
    }
    Epoch sealed = shard->sealed;
    shard->sealed = (Epoch){0};
    shard->refreshing = false;
    shard->refresh_nanos += clock_nanos() - start_nanos;
    pthread_cond_broadcast(&shard->changed);
    shard_unlock(shard);

    garbage_free(&garbage);
    if (sealed.wal) /* Gets now find these documents in segments. */
        wal_evict(sealed.wal, cut_offset);
    epoch_free(&sealed);
    runtime_buffers_free(shard->runtime, sealed_bytes);
    return ok;
}

bool shard_cut(Shard *shard, bool visibly, Snapshot *snapshot, Error *err)
{
    shard_lock(shard);
    int64_t wanted_seq_no = shard->max_seq_no;
    shard->counters.refresh_total += visibly;
    /* Concurrent requests to refresh share the work. */
    while (shard->refreshing && !(visibly && shard->latest_seq_no >= wanted_seq_no))
        shard_wait(shard);
    if (!visibly || shard->latest_seq_no < wanted_seq_no)
        return cut_and_build(shard, visibly, snapshot, err);

    Garbage garbage = {0};
    show_latest(shard, &garbage);
    pthread_cond_broadcast(&shard->changed);
    shard_unlock(shard);
    garbage_free(&garbage);
    return shard_check(shard, err);
}

bool shard_refresh(Shard *shard, Error *err)
{
    if (!shard_cut(shard, true, NULL, err))
        return false;
    shard_help_merging(shard);
    return true;
}

static void cut_in_background(Shard *shard, bool visibly)
{
    Error err; /* A failure is the shard's, and was logged. */
    cpu_acquire();
    if (shard_cut(shard, visibly, NULL, &err))
        shard_help_merging(shard);
    cpu_release();
}

void shard_refresh_chore(Shard *shard)
{
    shard_lock(shard);
    bool wanted = shard->refresh_interval_millis > 0 && shard->visible_seq_no < shard->max_seq_no;
    shard_unlock(shard);
    if (wanted)
        cut_in_background(shard, true);
}

void shard_spill_chore(Shard *shard)
{
    cut_in_background(shard, false);
}

bool shard_await_refresh(Shard *shard, int64_t seq_no, Task *task, bool *forced, Error *err)
{
    bool held = cpu_pause();
    shard_lock(shard);
    if (seq_no >= 0) /* A shared number does not say how late its write was. */
        seq_no = MAX(seq_no, shard->last_point_seq_no);
    bool ok = true, crowded = ++shard->refresh_waiters > REFRESH_WAITERS_MAX;
    while (ok && !crowded && shard->visible_seq_no < seq_no) {
        timed_condition_wait(&shard->changed, &shard->lock, clock_millis() + WAIT_POLL_MILLIS);
        if (shard->visible_seq_no >= seq_no)
            break;
        shard_unlock(shard);
        ok = shard_check(shard, err) && task_check(task, err) &&
             (!shard->interrupted || shard_report_interruption(shard, err));
        shard_lock(shard);
    }
    shard->refresh_waiters--;
    shard_unlock(shard);
    cpu_resume(held);
    *forced = crowded;
    return crowded ? shard_refresh(shard, err) : ok;
}
