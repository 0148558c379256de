#include "base/cpu.h"
#include "base/wait.h"
#include "node/node.h"
#include "node/stream/routing.h"
#include "node/write/pipelines.h"
#include "node/write/plan.h"
#include "shard/write.h"

static bool run_piece(void *context, size_t number, Error *err UNUSED)
{
    plan_run_piece(context, number);
    return true;
}

static bool settle_shard(void *context, size_t number, Error *err)
{
    Plan *plan = context;
    ShardWork *work = plan->shards.items[number];
    if (work->idle)
        return true;
    work->forced_refresh = plan->bulk->refresh == REFRESH_NOW;
    bool held = cpu_pause();
    Arena *arena = arena_create_child(plan->task->arena);
    bool ok = primary_await_copies(work->primary, plan->task, plan->until_millis, arena,
                                   &work->replicas, err);
    cpu_resume(held);
    if (!ok || (work->forced_refresh && !shard_refresh(work->shard, err)))
        work->error = item_error_pack(arena, err);
    return true;
}

static void await_refreshes(Plan *plan)
{
    if (plan->bulk->only_waiting && !plan->items_wait)
        *plan->bulk->only_waiting = true;
    VEC_FOR_EACH(item, plan->bulk)
        if (!item->error && item->shard)
            item->shard->max_seq_no = MAX(item->shard->max_seq_no, item->stamp.seq_no);
    VEC_FOR_EACH(slot, &plan->shards) {
        ShardWork *work = *slot;
        Error err;
        if (work->error || work->idle)
            continue;
        Arena *holder = arena_create(NULL);
        Shard *shard = index_shard(work->index, work->number, holder, &err);
        if (!shard ||
            !shard_await_refresh(shard, work->max_seq_no, plan->task, &work->forced_refresh, &err))
            work->error = item_error_pack(plan->task->arena, &err);
        arena_free(holder);
    }
}

/* Returns whether items are left for another round. */
static bool run_round(Node *node, Bulk *bulk, Task *task)
{
    Plan plan = {.bulk = bulk,
                 .task = task,
                 .until_millis =
                     clock_millis() +
                     MIN(bulk->timeout_millis ? bulk->timeout_millis : DEFAULT_WRITE_TIMEOUT_MILLIS,
                         INT32_MAX),
                 .writing = arena_create_child(task->arena),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .piece_advanced = PTHREAD_COND_INITIALIZER};
    plan_bulk(&plan, node);
    Error unused;
    cpu_parallel(plan.pieces.len, run_piece, &plan, &unused);
    cpu_parallel(plan.shards.len, settle_shard, &plan, &unused);
    id_claims_release(&node->id_claims, &plan.claim);
    arena_free(plan.writing);
    if (bulk->refresh == REFRESH_WAIT)
        await_refreshes(&plan);
    VEC_FOR_EACH(item, bulk) {
        if (!item->shard)
            continue;
        item->forced_refresh = item->shard->forced_refresh && item->result != RESULT_NOOP;
        if (item->shard->error)
            item->error = item->shard->error;
    }
    pthread_cond_destroy(&plan.piece_advanced);
    pthread_mutex_destroy(&plan.lock);
    return plan.items_wait;
}

bool bulk_item_check_address(const BulkItem *item, Error *err)
{
    const char *fault = NULL;
    if (item->index.len == 0)
        fault = "index is missing";
    else if (item->id.ptr ? item->id.len == 0 : item->action == ACTION_DELETE)
        fault = "id is missing";
    else if (!item->id.ptr && (item->condition.kind >= CONDITION_EXTERNAL ||
                               item->condition.kind == CONDITION_SEQ_NO))
        fault = "an id must be provided if version type or value are set";
    else if (item->id.len > ID_BYTES_MAX)
        fault = "id is too long, must be no longer than 512 bytes";
    else if (item->routing.len > TERM_MAX_BYTES)
        fault = "routing is too long, must be no longer than 32766 bytes";
    return !fault || error_set(err, ERR_VALIDATION, "Validation Failed: 1: %s;", fault);
}

void bulk_execute(Node *node, Bulk *bulk, Task *task)
{
    bool piped = run_pipelines(node, bulk, task);
    route_to_streams(node, bulk, task);
    while (run_round(node, bulk, task))
        continue;
    if (piped)
        settle_dropped(bulk);
}
