/* A flush moves the log to a new generation at a cut, syncs the segments of that cut, and names
 * them in a new manifest. Only then do the old log and the files of merged segments go. */
#include "base/cpu.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "shard/file_names.h"
#include "shard/manifest.h"
#include "shard/state.h"

/* The age bounds the time that a trickle of writes takes to replay. */
enum { DIRTY_MILLIS_MAX = 60000, RETRY_MILLIS = 5000, CHECKPOINT_WAIT_MILLIS = 5000 };

static bool log_is_long(const Shard *shard)
{
    return (int64_t)wal_end(shard->wal) > shard->flush_threshold_bytes;
}

void shard_mark_dirty(Shard *shard)
{
    if (!shard->dirty) {
        shard->dirty = true;
        shard->dirty_since_millis = clock_millis();
        shard_schedule(shard, CHORE_FLUSH, QUIET_MILLIS);
    }
    if (!shard->recovering && log_is_long(shard))
        shard_schedule(shard, CHORE_FLUSH, MAX(shard->flush_resume_millis - clock_millis(), 0));
}

/* An empty generation serves on. Should a write reach it before the cut, replay skips that. */
static bool prepare_next_log(Shard *shard, Wal *wal, Snapshot *snapshot, Error *err)
{
    if (wal_end(wal) == WAL_FIRST_OFFSET)
        return true;
    uint64_t generation = wal_generation(wal) + 1;
    char *path = numbered_file_path(shard->path, LOG_PREFIX, generation);
    snapshot->next_wal = wal_create(path, generation, err);
    free(path);
    return snapshot->next_wal && shard_sync(shard, err);
}

/* Writes out a segment that lives in memory, and serves it from the file from then on. */
static bool move_to_disk(Shard *shard, Part *part, const Segment *segment, Error *err)
{
    shard_name_part(shard, part);
    SegmentFile *file = segment_file_save(segment_file(segment), part->path, err)
                            ? segment_file_open(part->path, err)
                            : NULL;
    Segment *mapped = file ? segment_open(file, err) : NULL;
    if (!mapped) {
        unused_file_remove(part->path);
        free(part->path);
        part->path = NULL;
        return false;
    }
    Garbage garbage = {0};
    shard_lock(shard);
    Segment *in_memory = part->segment;
    part->segment = mapped;
    shard_publish(shard, shard->visible == shard->latest, &garbage);
    shard_unlock(shard);
    segment_release(in_memory);
    garbage_free(&garbage);
    return true;
}

static bool sync_part(Shard *shard, Part *part, Error *err)
{
    File file;
    if (!file_open(&file, part->path, FILE_READ, err))
        return false;
    part->synced = file_sync(&file, err);
    file_close(&file);
    return part->synced || shard_fail(shard, err);
}

static bool sync_segments(Shard *shard, const Snapshot *snapshot, Error *err)
{
    for (size_t i = 0; i < snapshot->parts.len; i++) {
        Part *part = snapshot->parts.items[i];
        if (!part->path && !move_to_disk(shard, part, snapshot->view->items[i].segment, err))
            return false;
    }
    VEC_FOR_EACH(part, &snapshot->parts)
        if (!(*part)->synced && !sync_part(shard, *part, err))
            return false;
    return folder_sync(shard->path, err) || shard_fail(shard, err);
}

static bool write_manifest(Shard *shard, const Snapshot *snapshot, uint64_t generation, Error *err)
{
    Manifest manifest = {.copy_id = shard->copy_id,
                         .history = snapshot->history,
                         .max_seq_no = snapshot->max_seq_no,
                         .log_generation = generation};
    for (size_t i = 0; i < snapshot->parts.len; i++) {
        const ViewSegment *segment = &snapshot->view->items[i];
        vec_push(NULL, &manifest.segments,
                 (ManifestSegment){snapshot->parts.items[i]->number,
                                   segment_file_id(segment_file(segment->segment)),
                                   live_docs_bytes(segment->live_owner, segment->doc_count)});
    }
    bool ok = manifest_write(&manifest, shard->path, err);
    free(manifest.segments.items);
    /* After a failure, either manifest may be the one on disk. */
    if (ok)
        part_list_free(&shard->flushed);
    VEC_FOR_EACH(part, &snapshot->parts)
        vec_push(NULL, &shard->flushed, part_retain(*part));
    return ok;
}

/* What another copy may yet lack stays in the log alone, where it can be undone. */
static bool await_checkpoint(Shard *shard, int64_t seq_no, Error *err)
{
    int64_t until = clock_millis() + CHECKPOINT_WAIT_MILLIS;
    shard_lock(shard);
    while (shard->checkpoints.global < seq_no && !shard->interrupted && clock_millis() < until)
        timed_condition_wait(&shard->changed, &shard->lock, until);
    bool reached = shard->checkpoints.global >= seq_no;
    shard_unlock(shard);
    return reached || error_set(err, ERR_UNAVAILABLE_SHARDS,
                                "its other copies have not confirmed its latest writes");
}

/* Runs without a CPU slot, except to build segments. */
static bool flush_snapshot(Shard *shard, Wal *wal, Snapshot *snapshot, Error *err)
{
    if (!prepare_next_log(shard, wal, snapshot, err))
        return false;
    cpu_acquire();
    bool ok = shard_cut(shard, false, snapshot, err);
    cpu_release();
    uint64_t generation = wal_generation(snapshot->next_wal ? snapshot->next_wal : wal);
    if (!ok || !sync_segments(shard, snapshot, err) ||
        !await_checkpoint(shard, snapshot->max_seq_no, err) ||
        !write_manifest(shard, snapshot, generation, err))
        return false;
    shard->manifest_seq_no = snapshot->max_seq_no;
    shard_lock(shard);
    shard->manifest_log_generation = generation;
    shard_unlock(shard);
    shard_trim_log(shard);
    return true;
}

static void end_flush(Shard *shard, bool ok, const Snapshot *snapshot, int64_t start_millis)
{
    shard_lock(shard);
    shard->flushing = false;
    shard->counters.flush_millis += clock_millis() - start_millis;
    shard->flush_resume_millis = ok ? 0 : clock_millis() + RETRY_MILLIS;
    if (ok) {
        shard->flushed_seq_no = snapshot->max_seq_no;
        shard->earlier_log_bytes = 0;
    } else {
        shard_mark_dirty(shard);
        shard_schedule(shard, CHORE_FLUSH, RETRY_MILLIS);
    }
    pthread_cond_broadcast(&shard->changed);
    shard_unlock(shard);
}

void shard_begin_flushing(Shard *shard)
{
    shard_lock(shard);
    while (shard->flushing)
        shard_wait(shard);
    shard->flushing = true;
    shard_unlock(shard);
}

void shard_end_flushing(Shard *shard)
{
    shard_lock(shard);
    shard->flushing = false;
    pthread_cond_broadcast(&shard->changed);
    shard_unlock(shard);
}

bool shard_flush(Shard *shard, Error *err)
{
    shard_lock(shard);
    while (shard->flushing)
        shard_wait(shard);
    shard->counters.flush_total++;
    bool needed = shard->flushing = shard->dirty && !shard->failed;
    Wal *wal = needed ? wal_retain(shard->wal) : NULL;
    shard_unlock(shard);
    if (!needed)
        return shard_check(shard, err);

    bool held = cpu_pause();
    int64_t start_millis = clock_millis();
    Snapshot snapshot = {0};
    bool ok = flush_snapshot(shard, wal, &snapshot, err);
    wal_release(wal);
    wal_release(snapshot.next_wal);
    view_release(snapshot.view);
    part_list_free(&snapshot.parts);
    end_flush(shard, ok, &snapshot, start_millis);
    cpu_resume(held);
    return ok || shard_blame(shard, err);
}

void shard_flush_chore(Shard *shard)
{
    shard_lock(shard);
    int64_t now = clock_millis();
    int64_t quiet_at = shard->last_write_millis + QUIET_MILLIS;
    int64_t due_at = MIN(quiet_at, shard->dirty_since_millis + DIRTY_MILLIS_MAX);
    bool ready = !shard->recovering && !shard->failed;
    bool due = ready && shard->dirty && (now >= due_at || log_is_long(shard));
    /* Waiting for copies that have been silent this long would hold up other shards' flushes. */
    if (due && now >= quiet_at && shard->checkpoints.global < shard->max_seq_no) {
        shard_schedule(shard, CHORE_FLUSH, RETRY_MILLIS);
        due = false;
    }
    bool retains = ready && shard->first_log_generation < shard->manifest_log_generation;
    shard->counters.flush_periodic += due;
    if (ready && now < quiet_at)
        shard_schedule(shard, CHORE_FLUSH, quiet_at - now);
    else if (ready)
        shard_consider_merges(shard);
    shard_unlock(shard);

    if (retains && !due) {
        shard_begin_flushing(shard);
        shard_trim_log(shard);
        shard_end_flushing(shard);
    }
    Error err;
    if (due && !shard_flush(shard, &err) && !shard->failed)
        log_warn("[%s][%d] cannot flush, and will try again: %s", shard->index_name, shard->number,
                 err.reason);
}
