/* Turns a parcel into a bulk, and deals with what did not go in. */
#include "connector/sync/stage/deliver.h"
#include "connector/sync/stage/old_copies.h"
#include "connector/sync/stage/stages.h"

typedef struct Aftermath {
    Sync *sync;
    Arena *arena;
    SyncCounts counts;
    VEC(Str) unwanted; /* The sweep's to delete. */
    VEC(OldCopy) old_copies;
} Aftermath;

static void give_up_old_copy(Aftermath *after, const Draft *draft)
{
    const Sync *sync = after->sync;
    if (!is_owned(draft->standing))
        return;
    if (!sync->from_cursor)
        vec_push(after->arena, &after->unwanted, draft->id);
    else if (sync->plan->dry_run)
        after->counts.deleted++;
    else
        vec_push(after->arena, &after->old_copies,
                 (OldCopy){draft->id, sync->target.routing, .is_unwanted = true});
}

static void keep_old_copy(Aftermath *after, const Draft *draft)
{
    /* The fingerprint of everything covers permissions too. */
    const Sync *sync = after->sync;
    bool is_unchanged = draft->standing == STANDING_CURRENT && sync->detector->ignored == 0 &&
                        sync->plan->change_fields.len == 0;
    if (is_owned(draft->standing) && !is_unchanged && !sync->plan->dry_run)
        vec_push(after->arena, &after->old_copies,
                 (OldCopy){draft->id, sync->target.routing, draft->body, false});
}

static void count_written(Aftermath *after, const Draft *draft)
{
    after->counts.added += draft->standing == STANDING_ABSENT;
    after->counts.changed += draft->standing != STANDING_ABSENT;
}

static void note_refusal(Aftermath *after, const Draft *draft, const BulkItem *item)
{
    const ItemError *error = item->error;
    Str cause = error->cause_kind ? error->cause_reason : STR_NONE;
    /* A document that has come through its pipelines has a new body. */
    bool in_pipeline = after->sync->target.is_piped && item->body.ptr == draft->body.ptr;
    sync_note_failure(after->sync, draft->id, in_pipeline ? STAGE_PIPELINE : STAGE_INDEX,
                      failure_reason(after->arena, error->reason, cause));
    keep_old_copy(after, draft);
}

static void take_outcome(Aftermath *after, const Draft *draft, const BulkItem *item)
{
    Sync *sync = after->sync;
    if (item->error) {
        if (delivery_was_refused(item))
            note_refusal(after, draft, item);
        return;
    }
    bool is_dropped = item->result == RESULT_NOOP, kept_id = str_equals(item->id, draft->id);
    if (is_dropped || !kept_id)
        give_up_old_copy(after, draft);
    after->counts.bytes += is_dropped ? 0 : (int64_t)draft->body.len;
    if (item->handled_failure)
        sync_note_failure(sync, draft->id, STAGE_PIPELINE, str_from(item->handled_failure));
    else if (is_dropped)
        sync_note_drop(sync, sync->was_reshaped ? 0 : draft->fingerprint);
    else if (draft->standing == STANDING_ABSENT && item->result == RESULT_UPDATED && kept_id &&
             !item->repeated && !sync->is_resumed)
        sync_note_failure(sync, draft->id, STAGE_INDEX,
                          STR("this id was written twice during the sync: the source lists it "
                              "more than once, or another writer uses it"));
    else
        count_written(after, draft);
}

static bool write_drafts(Aftermath *after, const Parcel *parcel, Task *task, Error *err)
{
    Sync *sync = after->sync;
    BulkItem *items = arena_alloc_raw(task->arena, parcel->drafts.len * sizeof *items);
    size_t count = 0;
    VEC_FOR_EACH(draft, &parcel->drafts) {
        if (draft->verdict == VERDICT_EXCLUDED) {
            give_up_old_copy(after, draft);
        } else if (draft->verdict == VERDICT_FAILED) {
            keep_old_copy(after, draft);
        } else if (sync->plan->dry_run) {
            count_written(after, draft);
        } else {
            BulkItem *item = &items[count++];
            *item = delivery_item(sync, ACTION_INDEX, draft->id);
            item->body = draft->body;
            item->mark = (SyncMark){sync->owner, draft->fingerprint};
        }
    }
    if (count == 0)
        return true;
    bool ok = deliver(sync, items, count, task, err);
    VEC_FOR_EACH(draft, &parcel->drafts)
        if (draft->verdict == VERDICT_WRITE)
            take_outcome(after, draft, items++);
    return ok;
}

static bool write_parcel(Sync *sync, const Parcel *parcel, Error *err)
{
    Aftermath after = {.sync = sync, .arena = parcel->arena};
    Task task;
    delivery_begin(sync, &task);
    bool ok = write_drafts(&after, parcel, &task, err);
    task_end(&task);
    sync_count(sync, after.counts);
    if (ok && after.unwanted.len) {
        ok = ledger_set_ticks(sync_enter_ledger(sync), after.unwanted.items, after.unwanted.len,
                              false, err);
        sync_leave_ledger(sync);
    }
    return ok && old_copies_withdraw(sync, after.old_copies.items, after.old_copies.len, err);
}

bool stage_write(Sync *sync, Error *err)
{
    for (Parcel *parcel; (parcel = queue_take(&sync->sealed));) {
        if (!write_parcel(sync, parcel, err))
            return false;
        arena_reset(parcel->arena);
        sync_release_weight(sync, parcel->weight);
        pthread_mutex_lock(&sync->lock);
        *parcel = (Parcel){.arena = parcel->arena};
        pthread_mutex_unlock(&sync->lock);
        queue_put(&sync->spare_parcels, &parcel->queued);
    }
    return true;
}
