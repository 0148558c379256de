/* Deletes the connector's documents that the source no longer has. */
#include "connector/sync/stage/deliver.h"
#include "connector/sync/stage/old_copies.h"
#include "connector/sync/stage/stages.h"
#include <inttypes.h>

enum { UNQUESTIONED_DELETES = 10 };

typedef bool (*Treatment)(Sync *sync, const LedgerDoc *docs, size_t count, Task *task, Error *err);

static bool delete_docs(Sync *sync, const LedgerDoc *docs, size_t count, Task *task, Error *err)
{
    BulkItem *items = arena_array(task->arena, BulkItem, count);
    for (size_t i = 0; i < count; i++) {
        items[i] = delivery_item(sync, ACTION_DELETE, docs[i].id);
        items[i].routing = docs[i].routing;
        items[i].condition = (Condition){
            CONDITION_SEQ_NO, {.seq_no = docs[i].seq_no, .primary_term = docs[i].primary_term}};
    }
    bool ok = deliver(sync, items, count, task, err);
    SyncCounts counts = {0};
    for (const BulkItem *item = items; item < items + count; item++) {
        counts.deleted += !item->error && item->result == RESULT_DELETED;
        if (delivery_was_refused(item) && item->error->kind != ERR_VERSION_CONFLICT)
            sync_note_failure(sync, item->id, STAGE_INDEX, item->error->reason);
    }
    sync_count(sync, counts);
    return ok;
}

static bool hide_docs(Sync *sync, const LedgerDoc *docs, size_t count, Task *task, Error *err)
{
    OldCopy *copies = arena_array(task->arena, OldCopy, count);
    for (size_t i = 0; i < count; i++)
        copies[i] = (OldCopy){.id = docs[i].id, .routing = docs[i].routing};
    return old_copies_withdraw(sync, copies, count, err);
}

static bool treat_unticked(Sync *sync, Treatment treat, Error *err)
{
    bool ok = sync_report(sync, true, err);
    for (size_t count = 1; ok && count > 0;) {
        Task task;
        LedgerDoc *docs;
        delivery_begin(sync, &task);
        ok = ledger_next_unticked(sync_enter_ledger(sync), task.arena, &docs, &count, err);
        sync_leave_ledger(sync);
        ok = ok && (count == 0 || treat(sync, docs, count, &task, err)) &&
             sync_report(sync, false, err) && task_check(&sync->task, err);
        task_end(&task);
    }
    return ok;
}

static bool check_share(const Sync *sync, int64_t count, Error *err)
{
    int64_t doomed = count + sync->earlier.counts.deleted, owned = sync->earlier.owned;
    if (sync->plan->confirm_deletes || doomed <= UNQUESTIONED_DELETES || doomed * 2 <= owned)
        return true;
    return error_set(
        err, ERR_ILLEGAL_ARGUMENT,
        "this sync would delete %" PRId64 " of the connector's %" PRId64
        " documents, which is more than half, so it stopped. If the source is complete "
        "and the rules are right, start a job with [confirm_deletes], or run "
        "[trawl sync --confirm-deletes]",
        doomed, owned);
}

bool stage_sweep(Sync *sync, Error *err)
{
    const SyncPlan *plan = sync->plan;
    /* Whatever closed a part of the source to the connector may have closed it to readers too. */
    bool hides = sync->has_gap && !plan->dry_run;
    if (!sync->ledger || sync->from_cursor || (sync->has_gap && !hides))
        return true;
    int64_t count;
    bool ok = ledger_count_unticked(sync_enter_ledger(sync), &count, err);
    sync_leave_ledger(sync);
    if (!ok || count == 0)
        return ok;
    if (hides)
        return treat_unticked(sync, hide_docs, err);
    if (!plan->dry_run)
        return check_share(sync, count, err) && treat_unticked(sync, delete_docs, err);
    sync_count(sync, (SyncCounts){.deleted = count});
    return true;
}
