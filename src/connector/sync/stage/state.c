#include "connector/sync/stage/state.h"
#include "base/cpu.h"
#include "base/wait.h"

enum { REPORT_MILLIS = 500, WEIGHT_MAX = 16 * 1024 * 1024 };

void sync_stop(Sync *sync, const Error *err)
{
    pthread_mutex_lock(&sync->lock);
    if (!sync->has_failed)
        sync->error = *err;
    sync->has_failed = true;
    pthread_cond_broadcast(&sync->lightened);
    pthread_mutex_unlock(&sync->lock);
    sync->task.cancelled = true;
    Queue *queues[] = {&sync->spare_batches, &sync->listed, &sync->runs, &sync->spare_parcels,
                       &sync->sealed};
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        queue_abort(queues[i]);
}

void sync_count(Sync *sync, SyncCounts more)
{
    pthread_mutex_lock(&sync->lock);
    sync->counts.added += more.added;
    sync->counts.changed += more.changed;
    sync->counts.skipped += more.skipped;
    sync->counts.deleted += more.deleted;
    sync->counts.excluded += more.excluded;
    sync->counts.bytes += more.bytes;
    pthread_mutex_unlock(&sync->lock);
}

void sync_note_failure(Sync *sync, Str id, FailureStage stage, Str reason)
{
    pthread_mutex_lock(&sync->lock);
    sync->counts.failed++;
    sync_failures_add(&sync->failures, sync->plan->job_id, id, stage, reason);
    pthread_mutex_unlock(&sync->lock);
}

void sync_note_drop(Sync *sync, uint64_t fingerprint)
{
    pthread_mutex_lock(&sync->lock);
    sync->counts.excluded++;
    drops_add(&sync->drops, fingerprint);
    pthread_mutex_unlock(&sync->lock);
}

/* One that is over the limit by itself goes alone. */
bool sync_take_weight(Sync *sync, size_t bytes)
{
    pthread_mutex_lock(&sync->lock);
    while (!sync->has_failed && sync->weight > 0 && sync->weight + bytes > WEIGHT_MAX)
        pthread_cond_wait(&sync->lightened, &sync->lock);
    sync->weight += bytes;
    bool goes_on = !sync->has_failed;
    pthread_mutex_unlock(&sync->lock);
    return goes_on;
}

void sync_release_weight(Sync *sync, size_t bytes)
{
    if (bytes == 0)
        return;
    pthread_mutex_lock(&sync->lock);
    sync->weight -= bytes;
    pthread_cond_broadcast(&sync->lightened);
    pthread_mutex_unlock(&sync->lock);
}

Str failure_reason(Arena *arena, Str reason, Str cause)
{
    return cause.len ? arena_format(arena, "%.*s: %.*s", STR_ARG(reason), STR_ARG(cause)) : reason;
}

static ListPlace earlier_of(ListPlace place, const Pending *pending)
{
    return pending->holds_any && pending->from.count < place.count ? pending->from : place;
}

static ListPlace settled_locked(const Sync *sync)
{
    ListPlace place = sync->compared;
    for (size_t i = 0; i < BATCHES; i++)
        place = earlier_of(place, &sync->batches[i].pending);
    for (size_t i = 0; i < PARCELS; i++)
        place = earlier_of(place, &sync->parcels[i].pending);
    return place.count > sync->earlier.settled.count ? place : sync->earlier.settled;
}

bool sync_report(Sync *sync, bool urgent, Error *err)
{
    const SyncPlan *plan = sync->plan;
    if (!plan->report || (!urgent && clock_millis() - sync->reported_millis < REPORT_MILLIS))
        return true;
    pthread_mutex_lock(&sync->lock);
    Checkpoint checkpoint = {counts_combine(&sync->earlier.counts, &sync->counts, false),
                             sync->earlier.owned, settled_locked(sync)};
    pthread_mutex_unlock(&sync->lock);
    Arena *scratch = arena_create(NULL);
    Str text = plan->dry_run ? STR_NONE : checkpoint_encode(&checkpoint, scratch);
    bool ok = plan->report(plan->context, &checkpoint.counts, text, err);
    arena_free(scratch);
    sync->reported_millis = clock_millis();
    return ok;
}

Ledger *sync_enter_ledger(Sync *sync)
{
    pthread_mutex_lock(&sync->ledger_lock);
    cpu_acquire();
    return sync->ledger;
}

void sync_leave_ledger(Sync *sync)
{
    cpu_release();
    pthread_mutex_unlock(&sync->ledger_lock);
}

void batch_release(Sync *sync, Batch *batch)
{
    if (--batch->holders > 0)
        return;
    pthread_mutex_lock(&sync->lock);
    batch->pending.holds_any = false;
    pthread_mutex_unlock(&sync->lock);
    arena_reset(batch->listed.arena);
    queue_put(&sync->spare_batches, &batch->queued);
}
