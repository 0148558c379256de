#include "node/tasks/across.h"
#include "base/clock.h"
#include "codec/transfer.h"
#include "node/node.h"
#include "security/warrant.h"

enum { MAX_ITEMS = 1 << 20, MAX_WAIT_MILLIS = INT32_MAX };

static void transfer_query(Transfer *t, TaskQuery *query)
{
    TaskSelector *selector = &query->selector;
    transfer_signed(t, &selector->id);
    transfer_signed(t, &selector->parent);
    transfer_list(t, &selector->actions, MAX_ITEMS);
    VEC_FOR_EACH(pattern, &selector->actions)
        transfer_str(t, pattern);
    transfer_bool(t, &selector->detailed);
    transfer_bool(t, &selector->cancels);
    transfer_double(t, &selector->new_rate);
    transfer_require(t, selector->new_rate >= 0);
    transfer_bool(t, &query->waits);
    transfer_signed(t, &query->wait_millis);
}

static void transfer_tasks(Transfer *t, TaskInfos *tasks)
{
    transfer_vec(t, tasks, MAX_ITEMS);
    VEC_FOR_EACH(info, tasks) {
        transfer_signed(t, &info->id);
        transfer_signed(t, &info->parent);
        transfer_str(t, &info->action);
        transfer_bool(t, &info->cancellable);
        transfer_bool(t, &info->cancelled);
        transfer_up_to(t, &info->start_millis, TRANSFER_COUNT_MAX);
        transfer_signed(t, &info->running_nanos);
        transfer_signed(t, &info->memory_bytes);
        transfer_str(t, &info->opaque_id);
        if (transfer_presence(t, info->description.ptr != NULL))
            transfer_str(t, &info->description);
        if (transfer_presence(t, info->status.ptr != NULL))
            transfer_str(t, &info->status);
        /* It is copied into a reply as it is. */
        if (transfer_reads(t) && info->status.ptr)
            transfer_check(t, json_parse(t->arena, info->status, t->err) != NULL);
    }
}

static bool explain_absence(Node *node, const TaskSelector *selector, Arena *arena, Error *err)
{
    Str id = task_id_text(arena, str_from(node->id), selector->id);
    TaskInfos found =
        tasks_select(node->tasks, &(TaskSelector){.id = selector->id, .detailed = true}, arena);
    if (found.len && !found.items[0].description.ptr)
        return authorize_cluster(warrant_now().caller, NEED_CANCEL_TASKS, err);
    if (found.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "task [%s] doesn't support %s", id.ptr,
                         selector->cancels ? "cancellation" : "this operation");
    return error_set(err, ERR_NOT_FOUND, "task [%s] is %s", id.ptr,
                     selector->cancels ? "not found" : "missing");
}

static bool await_ends(PeerRequest *request, TaskInfos tasks, int64_t millis, Error *err)
{
    Task *waiter = request->task;
    TaskInfos awaited = {0};
    /* Listings that waited for each other would never end. */
    VEC_FOR_EACH(info, &tasks)
        if (!str_starts_with(info->action, STR("cluster:monitor/")))
            vec_push(waiter->arena, &awaited, *info);
    if (millis >= 0)
        waiter->deadline_nanos =
            clock_nanos() + MIN(millis, (int64_t)MAX_WAIT_MILLIS) * NANOS_PER_MILLI;
    if (tasks_await(request->node->tasks, &awaited, waiter, err))
        return true;
    return err->kind == ERR_TIMEOUT &&
           error_set(err, ERR_TIMEOUT, "Timed out waiting for completion of task");
}

static bool on_query(PeerRequest *request, Error *err)
{
    Arena *arena = request->task->arena;
    TaskQuery query = {0};
    Transfer in = transfer_begin_reading(&request->in, arena, err);
    transfer_query(&in, &query);
    if (!transfer_end(&in, "task query") || !peer_check_read(&request->in, err))
        return false;
    TaskInfos tasks = tasks_select(request->node->tasks, &query.selector, arena);
    if (query.selector.id && tasks.len == 0)
        return explain_absence(request->node, &query.selector, arena, err);
    if (query.waits && !await_ends(request, tasks, query.wait_millis, err))
        return false;
    Transfer out = transfer_begin_writing(request->out, arena, err);
    transfer_tasks(&out, &tasks);
    return transfer_end(&out, "task list");
}

const PeerAction task_query_action = {"tasks/query", on_query, 0};

static void take_reply(NodeTasks *node, const PeerCall *call, Arena *arena)
{
    node->failure = call->error;
    if (call->error)
        return;
    Error err;
    WireReader in = wire_reader(call->reply);
    Transfer t = transfer_begin_reading(&in, arena, &err);
    TaskInfos tasks = {0};
    transfer_tasks(&t, &tasks);
    if (transfer_end(&t, "task list") && peer_check_read(&in, &err))
        node->tasks = tasks;
    else
        node->failure = arena_copy(arena, &err, sizeof err);
}

void tasks_query(Node *node, const TaskQuery *query, NodeTasks *nodes, size_t count, Task *task,
                 Arena *arena)
{
    Buf encoded = {0};
    Error unused;
    Transfer t = transfer_begin_writing(&encoded, arena, &unused);
    transfer_query(&t, (TaskQuery *)query);
    transfer_end(&t, "task query");
    Str body = buf_move_to_arena(&encoded, arena);
    PeerCall *calls = arena_array(arena, PeerCall, count);
    for (size_t i = 0; i < count; i++)
        calls[i] = (PeerCall){
            .node = nodes[i].node, .action = &task_query_action, .body = body, .task = task};
    peer_call_all(node, calls, count, arena, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        take_reply(&nodes[i], &calls[i], arena);
}
