#include "node/write/delivery.h"
#include "base/cpu.h"
#include "base/units.h"
#include "base/wait.h"
#include "node/stopping.h"
#include "node/write/field/routing.h"
#include "node/write/pipelines.h"
#include "node/write/remote/forward.h"
#include "node/write/update.h"
#include <unistd.h>

enum { FIRST_PAUSE_MILLIS = 2, PAUSE_MAX_MILLIS = 200, MICROS_PER_MILLI = 1000 };
/* Time enough for a dead primary's lease to run out, and for a replica to take over. */
enum { LEASES_OF_DOUBT = 3 };

typedef struct Delivery {
    Works *works;
    Bulk *bulk;
    Task *task;
    int64_t until_millis, pause_millis;
    /* What the last round has left. */
    int64_t now_millis;
    const ItemError *stopped; /* Why the task has ended. */
    bool items_wait, contested;
    ShardWork *awaited;
    Arena *scratch;
} Delivery;

static bool is_open(Plan *plan, ShardWork *work)
{
    return work->round.fate == FATE_UNTRIED ? plan_open_shard(plan, work, 0)
                                            : work->round.fate == FATE_OPEN;
}

static void send_item(Plan *plan, BulkItem *item, IndexWork **opened_series)
{
    IndexWork *target = item->target;
    ShardWork *work = item->shard;
    if (!work && !target->meta->routing.by_series)
        return;
    item->stage = ITEM_SENT;
    if (work) {
        if (is_open(plan, work))
            item_list_add(work->round.primary ? &plan->items : &work->round.parcel, item);
        return;
    }
    for (int number = 0; *opened_series != target && number < target->meta->shard_count; number++)
        is_open(plan, target->shards[number]);
    *opened_series = target;
    item_list_add(&plan->items, item);
}

/* The same document would have been refused the first time, too. */
static bool is_fault_of_content(ErrorKind kind)
{
    return kind == ERR_DOCUMENT_PARSING || kind == ERR_STRICT_MAPPING ||
           kind == ERR_MAPPER_PARSING || kind == ERR_CONTENT_PARSE || kind == ERR_VALIDATION;
}

static const ItemError *unknown_outcome(Delivery *delivery, const BulkItem *item,
                                        const ItemError *cause)
{
    Error err;
    error_set(&err, ERR_UNAVAILABLE_SHARDS,
              "the outcome of this write is unknown: contact with the primary of [%.*s] was lost "
              "while it was under way",
              STR_ARG(item->index));
    error_locate(&err, item->index, cause->shard);
    ItemError *packed = (ItemError *)item_error_pack(delivery->task->arena, &err);
    packed->cause_kind = cause->kind;
    packed->cause_reason = cause->reason;
    return packed;
}

/* After a lost delivery no failure says that nothing was written: even a conflict may be with the
 * item's own first delivery. */
static void settle(Delivery *delivery, BulkItem *item, const ItemError *error)
{
    Error err;
    if (error && error->kind == ERR_CANCELLED && delivery->works->node->stopping) {
        error_node_stopping(delivery->works->node, &err);
        error = item_error_pack(delivery->task->arena, &err);
    }
    item->stage = ITEM_SETTLED;
    item->error = error && item->repeated && !is_fault_of_content(error->kind)
                      ? unknown_outcome(delivery, item, error)
                      : error;
}

static void retry(Delivery *delivery, BulkItem *item)
{
    item->stage = ITEM_PENDING;
    item->error = NULL;
    item->updated = NULL;
    delivery->items_wait = true;
}

/* Not if a second delivery would build on the first: a script and a pipeline read the document, and
 * a `doc` would be merged into the item's own `upsert`. */
static bool may_repeat(Delivery *delivery, const BulkItem *item)
{
    if (item->action != ACTION_UPDATE)
        return true;
    if (!delivery->scratch)
        delivery->scratch = arena_create_child(delivery->task->arena);
    arena_reset(delivery->scratch);
    Update update;
    Error err;
    return update_parse(item->body, false, delivery->scratch, &update, &err) && !update.scripted &&
           (!update.upsert || update.upsert == update.doc) &&
           !result_is_piped(delivery->works->node, item, delivery->scratch);
}

static int64_t timeout_of(const Bulk *bulk)
{
    return bulk->timeout_millis ? bulk->timeout_millis : DEFAULT_WRITE_TIMEOUT_MILLIS;
}

static int64_t deadline_of(const Delivery *delivery, const ShardWork *work)
{
    return work->doubt_until_millis ? MIN(work->doubt_until_millis, delivery->until_millis)
                                    : delivery->until_millis;
}

static bool has_time(const Delivery *delivery, const ShardWork *work)
{
    return delivery->now_millis < deadline_of(delivery, work) && !delivery->stopped &&
           !delivery->works->node->stopping;
}

static void retry_if_in_time(Delivery *delivery, BulkItem *item)
{
    if (!has_time(delivery, item->shard)) {
        settle(delivery, item, delivery->stopped ? delivery->stopped : item->shard->error);
        return;
    }
    retry(delivery, item);
    delivery->awaited = item->shard;
}

static void judge_bounced(Delivery *delivery, BulkItem *item)
{
    Error err;
    if (has_time(delivery, item->shard)) {
        retry(delivery, item);
        delivery->contested = true;
        return;
    }
    error_set(&err, ERR_REJECTED, "[%.*s] keeps being written with other routing values; try again",
              STR_ARG(item->id));
    settle(delivery, item, item_error_pack(delivery->task->arena, &err));
}

static void judge_item(Delivery *delivery, BulkItem *item)
{
    ShardWork *work = item->shard;
    switch (work ? work->round.fate : FATE_OPEN) {
    case FATE_FAILED:
        settle(delivery, item, work->error);
        return;
    case FATE_LOST:
        item->repeated = true;
        if (may_repeat(delivery, item))
            retry_if_in_time(delivery, item);
        else
            settle(delivery, item, work->error);
        return;
    case FATE_REFUSED:
        retry_if_in_time(delivery, item);
        return;
    default:
        break;
    }
    if (work && item->stage == ITEM_BOUNCED) {
        judge_bounced(delivery, item);
        return;
    }
    settle(delivery, item, item->error);
    if (work && !item->error) {
        item->holders = (int)work->holders.len;
        work->max_seq_no = MAX(work->max_seq_no, item->stamp.seq_no);
    }
}

static void name_timeout(const Delivery *delivery, ShardWork *work)
{
    const Bulk *bulk = delivery->bulk;
    Arena *arena = delivery->task->arena;
    ItemError *named = arena_copy(arena, work->error, sizeof *named);
    named->reason =
        arena_format(arena, "%.600s. Timeout: [%s], request: [%zu writes]", work->error->reason.ptr,
                     units_format_millis(timeout_of(bulk)).text, bulk->len);
    work->error = named;
}

static void judge_round(Delivery *delivery)
{
    Error err;
    delivery->now_millis = clock_millis();
    delivery->items_wait = delivery->contested = false;
    delivery->awaited = NULL;
    VEC_FOR_EACH(slot, &delivery->works->shards) {
        ShardWork *work = *slot;
        if (work->round.fate >= FATE_REFUSED && !delivery->stopped &&
            !task_check(delivery->task, &err))
            delivery->stopped = item_error_pack(delivery->task->arena, &err);
        if (work->round.fate == FATE_REFUSED && work->error->kind == ERR_UNAVAILABLE_SHARDS &&
            delivery->now_millis >= delivery->until_millis)
            name_timeout(delivery, work);
        if (work->round.fate != FATE_LOST)
            continue;
        work->lost_term = work->round.term;
        work->doubt_until_millis =
            delivery->now_millis +
            LEASES_OF_DOUBT * cluster_store_status(delivery->works->node->cluster).lease_millis;
    }
    VEC_FOR_EACH(item, delivery->bulk) {
        if (item->stage == ITEM_PENDING)
            delivery->items_wait = true;
        else if (item->stage != ITEM_SETTLED)
            judge_item(delivery, item);
    }
}

static void run_round(Delivery *delivery)
{
    Plan plan;
    plan_begin(&plan, delivery->works, delivery->task, delivery->until_millis);
    FieldRound by_field = field_round_begin(&plan, delivery->bulk);
    IndexWork *opened_series = NULL;
    VEC_FOR_EACH(item, delivery->bulk)
        if (item->stage == ITEM_PENDING)
            send_item(&plan, item, &opened_series);
    forward_and_run(&plan);
    judge_round(delivery);
    field_round_end(&by_field);
}

/* One shard is watched, and the next round looks at the others too. */
static void await_primary(Delivery *delivery, ShardWork *work)
{
    int64_t pause_millis = work->round.fate == FATE_REFUSED && work->round.term
                               ? delivery->pause_millis
                               : PAUSE_MAX_MILLIS;
    PrimaryWait wait = {MAX(work->round.term, work->lost_term), work->target->least_copies,
                        MIN(clock_millis() + pause_millis, deadline_of(delivery, work)),
                        delivery->task};
    Arena *holder = arena_create(NULL);
    PrimaryPlace place;
    Error err;
    index_locate_primary(work->index, work->number, wait, holder, &place, &err);
    arena_free(holder);
}

/* Writers that void each other's look-ups must fall out of step. */
static void back_off(const Delivery *delivery)
{
    uint32_t draw;
    random_bytes(&draw, sizeof draw);
    bool held = cpu_pause();
    usleep(draw % (uint32_t)(delivery->pause_millis * MICROS_PER_MILLI));
    cpu_resume(held);
}

static void prepare_round(Delivery *delivery)
{
    if (delivery->awaited)
        await_primary(delivery, delivery->awaited);
    else if (delivery->contested)
        back_off(delivery);
    if (delivery->awaited || delivery->contested)
        delivery->pause_millis = MIN(2 * delivery->pause_millis, (int64_t)PAUSE_MAX_MILLIS);
    VEC_FOR_EACH(work, &delivery->works->shards)
        memset(&(*work)->round, 0, sizeof(ShardRound));
}

void deliver_items(Works *works, Bulk *bulk, Task *task)
{
    Delivery delivery = {.works = works,
                         .bulk = bulk,
                         .task = task,
                         .until_millis = clock_millis() + MIN(timeout_of(bulk), INT32_MAX),
                         .pause_millis = FIRST_PAUSE_MILLIS};
    for (run_round(&delivery); delivery.items_wait; run_round(&delivery))
        prepare_round(&delivery);
}
