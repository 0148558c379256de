#include "node/write/remote/refresh.h"
#include "base/cpu.h"
#include "node/node.h"
#include "node/write/remote/calls.h"
#include "shard/write.h"

/* The copies on one node. */
typedef struct Refresh {
    ShardWorks shards;
    RefreshPolicy policy;
    Task *task;
} Refresh;

static bool refresh_copy(void *context, size_t number, Error *err)
{
    const Refresh *refresh = context;
    ShardWork *work = refresh->shards.items[number];
    if (work->error)
        return true;
    Arena *holder = arena_create(NULL);
    Shard *shard = index_open_shard(work->index, work->number, holder, err);
    work->forced_refresh = refresh->policy == REFRESH_NOW;
    if (!shard ||
        !(work->forced_refresh ? shard_refresh(shard, err)
                               : shard_await_refresh(shard, work->max_seq_no, refresh->task,
                                                     &work->forced_refresh, err)))
        work->error = item_error_pack(arena_create_child(refresh->task->arena), err);
    arena_free(holder);
    return true;
}

static void refresh_copies(void *context)
{
    Refresh *refresh = context;
    Error err;
    if (refresh->policy == REFRESH_NOW)
        cpu_parallel(refresh->shards.len, refresh_copy, refresh, &err);
    else
        for (size_t number = 0; number < refresh->shards.len; number++)
            refresh_copy(refresh, number, &err);
}

static void write_call(NodeCall *call, const Refresh *refresh)
{
    Error unused;
    Transfer t = node_call_writer(call, refresh->task, &unused);
    transfer_number(&t, refresh->policy, REFRESH_WAIT);
    transfer_number(&t, call->shards.len, SIZE_MAX);
    VEC_FOR_EACH(work, &call->shards) {
        ShardName name = shard_name_of((*work)->index, (*work)->number);
        transfer_shard_name(&t, &name);
        transfer_signed(&t, &(*work)->max_seq_no);
    }
}

static void transfer_refreshed(Transfer *t, ShardWork *work)
{
    work->forced_refresh |= transfer_presence(t, work->forced_refresh);
    if (transfer_presence(t, work->error != NULL))
        transfer_item_error(t, &work->error);
}

static void read_reply(const NodeCall *call, Arena *arena)
{
    Error err;
    Transfer t = node_call_reader(call, arena, &err);
    VEC_FOR_EACH(work, &call->shards) {
        if (!call->error)
            transfer_refreshed(&t, *work);
        else if (call->error->kind != ERR_NODE_LOST && call->error->kind != ERR_NODE_UNREACHABLE)
            (*work)->error = item_error_pack(arena, call->error);
    }
}

void refresh_holders(Node *node, ShardWorks shards, RefreshPolicy policy, Task *task)
{
    Refresh own = {.policy = policy, .task = task};
    NodeCalls calls = {0};
    VEC_FOR_EACH(work, &shards) {
        (*work)->error = NULL;
        VEC_FOR_EACH(holder, &(*work)->holders) {
            if (str_is(*holder, node->id))
                vec_push(task->arena, &own.shards, *work);
            else
                node_calls_add(&calls, *holder, *work);
        }
    }
    VEC_FOR_EACH(call, &calls.calls)
        write_call(call, &own);
    node_calls_make(&calls, node, &write_refresh_action, task, refresh_copies, &own);
    VEC_FOR_EACH(call, &calls.calls)
        read_reply(call, task->arena);
    node_calls_free(&calls);
    VEC_FOR_EACH(work, &shards)
        if ((*work)->holders.len > 1)
            (*work)->error = NULL;
}

static bool on_refresh(PeerRequest *request, Error *err)
{
    Arena *arena = request->task->arena;
    Transfer in = request_reader(request, err);
    Refresh refresh = {.task = request->task};
    transfer_up_to(&in, &refresh.policy, REFRESH_WAIT);
    transfer_vec(&in, &refresh.shards, SIZE_MAX);
    for (size_t i = 0; i < refresh.shards.len && transfer_ok(&in); i++) {
        ShardWork *work = refresh.shards.items[i] = arena_new(arena, ShardWork);
        ShardName name = {0};
        Error missing;
        transfer_shard_name(&in, &name);
        transfer_signed(&in, &work->max_seq_no);
        work->number = name.number;
        if (!(work->index = shard_name_resolve(request->node, name, arena, &missing)))
            work->error = item_error_pack(arena, &missing);
    }
    if (!transfer_end(&in, "a refresh"))
        return false;
    refresh_copies(&refresh);
    Transfer out = reply_writer(request, err);
    VEC_FOR_EACH(work, &refresh.shards)
        transfer_refreshed(&out, *work);
    return true;
}

const PeerAction write_refresh_action = {"documents/refresh", on_refresh, 0};
