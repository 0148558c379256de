#include "node/write/remote/calls.h"

void node_calls_add(NodeCalls *calls, Str node, ShardWork *work)
{
    if (!calls->arena)
        calls->arena = arena_create(NULL);
    size_t at = 0;
    while (at < calls->calls.len && !str_equals(calls->calls.items[at].node, node))
        at++;
    if (at == calls->calls.len)
        vec_push(calls->arena, &calls->calls, (NodeCall){.node = node});
    vec_push(calls->arena, &calls->calls.items[at].shards, work);
}

Transfer node_call_writer(NodeCall *call, Task *task, Error *err)
{
    call->body.budget = &task->budget;
    return (Transfer){.out = &call->body, .err = err};
}

static int64_t revision_of(const NodeCall *call)
{
    int64_t revision = 0;
    VEC_FOR_EACH(work, &call->shards) {
        revision = MAX(revision, (*work)->round.revision);
        revision = MAX(revision, (*work)->target->meta->revision);
    }
    return revision;
}

void node_calls_make(NodeCalls *calls, Node *node, const PeerAction *action, Task *task,
                     void (*meanwhile)(void *context), void *context)
{
    size_t count = calls->calls.len;
    if (count == 0) {
        if (meanwhile)
            meanwhile(context);
        return;
    }
    PeerCall *made = arena_array(calls->arena, PeerCall, count);
    for (size_t i = 0; i < count; i++) {
        const NodeCall *call = &calls->calls.items[i];
        made[i] = (PeerCall){.node = call->node,
                             .action = action,
                             .revision = revision_of(call),
                             .body = buf_str(&call->body),
                             .task = task};
    }
    peer_call_all(node, made, count, calls->arena, meanwhile, context);
    for (size_t i = 0; i < count; i++) {
        NodeCall *call = &calls->calls.items[i];
        buf_free(&call->body);
        call->reply = made[i].reply;
        call->error = made[i].error;
    }
}

Transfer node_call_reader(const NodeCall *call, Arena *arena, Error *err)
{
    return (Transfer){.in = wire_reader(call->reply), .arena = arena, .err = err};
}

void node_calls_free(NodeCalls *calls)
{
    if (calls->arena)
        arena_free(calls->arena);
}

Transfer request_reader(const PeerRequest *request, Error *err)
{
    return (Transfer){.in = request->in, .arena = request->task->arena, .err = err};
}

Transfer reply_writer(const PeerRequest *request, Error *err)
{
    return (Transfer){.out = request->out, .err = err};
}
