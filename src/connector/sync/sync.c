#include "connector/sync/sync.h"
#include "base/cpu.h"
#include "base/errand.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/wait.h"
#include "connector/sync/shape.h"
#include "connector/sync/stage/stages.h"

enum { TICK_MILLIS = 50, READERS_MAX = 64 };

typedef struct StageThread {
    Sync *sync;
    bool (*body)(Sync *sync, Error *err);
} StageThread;

static void run_stage(void *context)
{
    const StageThread *thread = context;
    Sync *sync = thread->sync;
    Error err;
    if (!thread->body(sync, &err))
        sync_stop(sync, &err);
    pthread_mutex_lock(&sync->lock);
    if (--sync->threads == 0)
        pthread_cond_signal(&sync->changed);
    pthread_mutex_unlock(&sync->lock);
}

static bool await_tick(Sync *sync)
{
    pthread_mutex_lock(&sync->lock);
    if (sync->threads > 0)
        timed_condition_wait(&sync->changed, &sync->lock, clock_millis() + TICK_MILLIS);
    bool is_running = sync->threads > 0;
    pthread_mutex_unlock(&sync->lock);
    return is_running;
}

static void stock_buffers(Sync *sync, Arena *arena)
{
    for (Batch *batch = sync->batches; batch < sync->batches + BATCHES; batch++) {
        batch->listed.arena = arena_create_child(arena);
        queue_put(&sync->spare_batches, &batch->queued);
    }
    for (Parcel *parcel = sync->parcels; parcel < sync->parcels + PARCELS; parcel++) {
        parcel->arena = arena_create_child(arena);
        queue_put(&sync->spare_parcels, &parcel->queued);
    }
}

static bool run_stages(Sync *sync, Error *err)
{
    unsigned readers = sync->type->readers ? (unsigned)sync->type->readers : cpu_slot_count();
    readers = MIN(readers, (unsigned)READERS_MAX);
    StageThread kinds[] = {
        {sync, stage_list}, {sync, stage_compare}, {sync, stage_read}, {sync, stage_write}};
    const unsigned counts[] = {1, 1, readers, WRITERS};
    Arena *buffers = arena_create(&sync->task.budget);
    stock_buffers(sync, buffers);
    sync->readers_left = readers;
    sync->threads = 2 + readers + WRITERS;
    Errands errands = ERRANDS_INIT;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (unsigned i = 0; i < counts[kind]; i++)
            errand_start(&errands, run_stage, &kinds[kind]);
    while (await_tick(sync)) {
        parcel_flush(sync, false);
        if (!sync->task.cancelled &&
            !(task_check(sync->caller, err) && sync_report(sync, false, err)))
            sync_stop(sync, err);
    }
    errands_await(&errands);
    arena_free(buffers);
    if (sync->has_failed)
        *err = sync->error;
    return !sync->has_failed;
}

static bool check_fields_seen(const Sync *sync, Error *err)
{
    StrList fields = sync->plan->change_fields;
    for (size_t i = 0; sync->has_described && !sync->from_cursor && i < fields.len; i++)
        if (!sync->fields_seen[i])
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[change_detection] names the field [%.*s], which no document has "
                             "before it is downloaded",
                             STR_ARG(fields.items[i]));
    return true;
}

/* Documents that an earlier attempt added after its last report show in what the connector owns. */
static void take_checkpoint(Sync *sync, Arena *arena)
{
    Checkpoint *earlier = &sync->earlier;
    int64_t owned = sync->ledger ? ledger_owned(sync->ledger) : 0;
    sync->is_resumed = checkpoint_decode(sync->plan->checkpoint, arena, earlier);
    if (!sync->is_resumed)
        earlier->owned = owned;
    SyncCounts *counts = &earlier->counts;
    counts->added = MAX(counts->added, owned - earlier->owned + counts->deleted - counts->failed);
    if (sync->detector->skips)
        earlier->settled = (ListPlace){0};
}

static bool open_index(Sync *sync, Arena *arena, Error *err)
{
    const SyncPlan *plan = sync->plan;
    cpu_acquire();
    bool ok =
        target_open(&sync->target, sync->node, plan, arena, err) &&
        sync_failures_load(&sync->failures, sync->node, plan, arena_create_child(arena), err) &&
        drops_load(&sync->drops, sync->node, plan, arena_create_child(arena), err);
    if (ok && sync->target.uuid.len) {
        sync->ledger = ledger_open(sync->node, sync->target.name, sync->owner, &sync->task,
                                   arena_create_child(arena), err);
        ok = sync->ledger != NULL;
    }
    cpu_release();
    return ok;
}

static bool pipeline_flag(const SyncPlan *plan, const char *name, bool fallback)
{
    const Json *flag = json_get(plan->pipeline, name);
    return flag && flag->type == JSON_BOOL ? flag->boolean : fallback;
}

static bool open_source(Sync *sync, Str cursor, Arena *arena, Error *err)
{
    const SyncPlan *plan = sync->plan;
    bool is_new = !sync->ledger || ledger_owned(sync->ledger) == 0;
    SourceSetup *setup = arena_new(arena, SourceSetup);
    *setup = (SourceSetup){.values = plan->values,
                           .advanced_rules = plan->advanced_rules,
                           .node_settings = node_settings(sync->node),
                           .change_fields = plan->change_fields,
                           .expects_changes = is_new || !sync->detector->skips,
                           .reduces_whitespace = pipeline_flag(plan, "reduce_whitespace", false),
                           .cursor = cursor,
                           .seed = sync->owner,
                           .task = &sync->task};
    sync->from_cursor = cursor.len > 0;
    return (sync->source = plan->source->open(setup, arena, err)) != NULL;
}

static bool map_known_fields(Sync *sync, Arena *arena, Error *err)
{
    if (!sync->type->samples || sync->plan->dry_run)
        return true;
    Arena *scratch = arena_create_child(arena);
    StrMap samples = sync->type->samples(sync->source, scratch);
    cpu_acquire();
    bool ok = target_map_samples(&sync->target, &samples, scratch, err);
    arena_free(scratch);
    cpu_release();
    return ok;
}

/* A cursor promises that all before it is in the index, and clean. */
static Str next_cursor(const Sync *sync, uint64_t terms, bool ok, Arena *arena)
{
    const SyncPlan *plan = sync->plan;
    const SyncCounts *counts = &sync->counts;
    bool is_clean = counts->failed == 0 && !sync->was_reshaped;
    if (plan->dry_run || plan->type == SYNC_ACCESS_CONTROL)
        return STR_NONE;
    if (ok && is_clean && plan->type != SYNC_SHALLOW)
        return sync->cursor.len ? cursor_wrap(sync->cursor, terms, arena) : STR("");
    /* What went wrong may lie before the old cursor, unless this sync started there. */
    bool spoils_old = !is_clean || (!ok && counts->added + counts->changed > 0);
    return spoils_old && !sync->from_cursor ? STR("") : STR_NONE;
}

static bool conclude(Sync *sync, bool is_complete, SyncOutcome *outcome, Error *err)
{
    const SyncPlan *plan = sync->plan;
    bool saw_all = is_complete && !sync->from_cursor && !sync->has_gap;
    cpu_acquire();
    bool ok = (plan->dry_run ||
               (sync_failures_store(&sync->failures, sync->node, plan, is_complete, err) &&
                drops_store(&sync->drops, sync->node, plan, saw_all, err))) &&
              target_count(&sync->target, !plan->dry_run, &outcome->total, err);
    cpu_release();
    return ok;
}

static bool run(Sync *sync, Arena *arena, SyncOutcome *outcome, Error *err)
{
    const SyncPlan *plan = sync->plan;
    if (!(sync->rules = sync_rules_compile(plan->rules, arena, err)) ||
        !open_index(sync, arena, err))
        return false;
    take_checkpoint(sync, arena);
    sync->shape = shape_of_documents(plan, sync->rules, &sync->target);
    sync->fields_seen = arena_array(arena, bool, plan->change_fields.len);
    sync->listing_arena = arena_create_child(arena);
    uint64_t terms = shape_of_listing(plan, sync->shape, &sync->target);
    bool takes_cursor = plan->type == SYNC_INCREMENTAL && !plan->force;
    Str cursor = takes_cursor ? cursor_unwrap(plan->cursor, terms, arena) : STR_NONE;

    Arena *source_arena = arena_create_child(arena);
    bool is_listed = sync_report(sync, true, err) && open_source(sync, cursor, source_arena, err) &&
                     map_known_fields(sync, arena, err) && run_stages(sync, err);
    arena_free(source_arena);
    bool ok = is_listed && stage_sweep(sync, err) && check_fields_seen(sync, err);
    Error second;
    ok = conclude(sync, is_listed, outcome, ok ? err : &second) && ok;
    outcome->counts = counts_combine(&sync->earlier.counts, &sync->counts, is_listed);
    outcome->cursor = next_cursor(sync, terms, ok, sync->caller->arena);
    return ok;
}

static bool caller_has_stopped(void *caller)
{
    Error unused;
    return !task_check(caller, &unused) && unused.kind == ERR_CANCELLED;
}

static bool attempt(Node *node, const SyncPlan *plan, Task *task, SyncOutcome *outcome,
                    bool *is_reordered, Error *err)
{
    Sync *sync = memory_new(Sync);
    const SourceType *type =
        plan->type == SYNC_ACCESS_CONTROL ? &identity_source_type : plan->source;
    *sync = (Sync){.node = node,
                   .plan = plan,
                   .caller = task,
                   .detector = detector_for(plan),
                   .owner = hash_bytes(plan->connector_id.ptr, plan->connector_id.len, 0) | 1,
                   .wants_content = type->read && !plan->dry_run &&
                                    pipeline_flag(plan, "extract_binary_content", true),
                   .type = type,
                   .ledger_lock = PTHREAD_MUTEX_INITIALIZER,
                   .spare_batches = QUEUE_INIT,
                   .listed = QUEUE_INIT,
                   .runs = QUEUE_INIT,
                   .spare_parcels = QUEUE_INIT,
                   .sealed = QUEUE_INIT,
                   .packing_lock = PTHREAD_MUTEX_INITIALIZER,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .lightened = PTHREAD_COND_INITIALIZER};
    timed_condition_init(&sync->changed);
    task_begin(&sync->task, &task->budget, task->budget.limit);
    sync->task.abandoned = caller_has_stopped;
    sync->task.abandoned_context = task;
    bool ok = run(sync, arena_create_child(sync->task.arena), outcome, err);
    *is_reordered = sync->is_reordered;
    task_end(&sync->task);
    pthread_cond_destroy(&sync->changed);
    pthread_cond_destroy(&sync->lightened);
    free(sync);
    return ok;
}

bool sync_run(Node *node, const SyncPlan *given, Task *task, SyncOutcome *outcome, Error *err)
{
    SyncPlan plan = *given;
    Checkpoint earlier = {0};
    checkpoint_decode(plan.checkpoint, task->arena, &earlier);
    *outcome = (SyncOutcome){.counts = earlier.counts};
    if (plan.type == SYNC_ACCESS_CONTROL) {
        if (!plan.source->identities)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "an [access_control] sync is not supported: the source [%s] has no "
                             "identities",
                             plan.source->name);
        plan.rules = plan.pipeline = NULL;
        plan.change_fields = (StrList){0};
    }
    bool is_reordered, ok = attempt(node, &plan, task, outcome, &is_reordered, err);
    if (ok || !is_reordered)
        return ok;
    earlier.settled = (ListPlace){0};
    plan.checkpoint = checkpoint_encode(&earlier, task->arena);
    return attempt(node, &plan, task, outcome, &is_reordered, err);
}
