#include "node/write/remote/forward.h"
#include "base/wait.h"
#include "node/write/remote/calls.h"
#include "node/write/remote/parcel.h"

static void write_call(NodeCall *call, const Plan *plan)
{
    Error unused;
    Transfer t = node_call_writer(call, plan->task, &unused);
    size_t weight = 0;
    VEC_FOR_EACH(work, &call->shards)
        weight += (*work)->round.parcel.weight;
    buf_reserve(&call->body, weight);
    transfer_number(&t, (uint64_t)MAX(plan->until_millis - clock_millis(), 0), INT32_MAX);
    transfer_number(&t, call->shards.len, SIZE_MAX);
    VEC_FOR_EACH(slot, &call->shards) {
        ShardWork *work = *slot;
        ShardRound *round = &work->round;
        transfer_parcel_label(&t, &(ParcelLabel){shard_name_of(work->index, work->number),
                                                 round->term, round->look_mark});
        transfer_number(&t, round->parcel.len, SIZE_MAX);
        for (BulkItem *item = round->parcel.first; item; item = item->next)
            transfer_item(&t, item);
    }
}

static bool read_reply(const NodeCall *call, Arena *arena, Error *err)
{
    Transfer t = node_call_reader(call, arena, err);
    VEC_FOR_EACH(slot, &call->shards) {
        ShardWork *work = *slot;
        transfer_fate(&t, work);
        if (!fate_has_outcomes(work->round.fate))
            continue;
        for (BulkItem *item = work->round.parcel.first; item && transfer_ok(&t); item = item->next)
            transfer_outcome(&t, item, !item->id.ptr);
    }
    return transfer_end(&t, "the outcomes of writes");
}

/* When the task ends, this node hangs up on a call that may well have arrived. */
static bool may_have_run(const Error *err)
{
    return err->kind == ERR_NODE_LOST || err->kind == ERR_CANCELLED || err->kind == ERR_TIMEOUT;
}

static void settle_call(const NodeCall *call, Arena *arena)
{
    Error unreadable;
    if (!call->error && read_reply(call, arena, &unreadable))
        return;
    const Error *err = call->error ? call->error : &unreadable;
    Fate fate = !call->error || may_have_run(err)   ? FATE_LOST
                : err->kind == ERR_NODE_UNREACHABLE ? FATE_REFUSED
                                                    : FATE_FAILED;
    VEC_FOR_EACH(work, &call->shards)
        shard_work_end(*work, fate, err, arena);
}

static void run_plan(void *plan)
{
    plan_run(plan);
}

void forward_and_run(Plan *plan)
{
    Works *works = plan->works;
    NodeCalls calls = {0};
    VEC_FOR_EACH(work, &works->shards)
        if ((*work)->round.parcel.len)
            node_calls_add(&calls, (*work)->node, *work);
    VEC_FOR_EACH(call, &calls.calls)
        write_call(call, plan);
    node_calls_make(&calls, works->node, &write_action, plan->task, run_plan, plan);
    VEC_FOR_EACH(call, &calls.calls)
        settle_call(call, works->arena);
    node_calls_free(&calls);
}
