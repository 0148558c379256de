#include "node/transport/handling.h"
#include "base/breaker.h"
#include "base/cpu.h"
#include "base/cpu_load.h"
#include "node/node.h"
#include "security/warrant.h"

enum { LEAST_RESERVED_TASK_BYTES = 1 << 30 };

void handling_begin(Handling *handling, Node *node, const PeerAction *action)
{
    *handling = (Handling){
        .out.budget = &handling->task.budget,
        .request = {.node = node, .task = &handling->task, .out = &handling->out},
        .action = action,
    };
    int64_t limit = node->request_budget.limit;
    if (action->flags & PEER_RESERVED)
        task_begin(&handling->task, NULL, MAX(limit, LEAST_RESERVED_TASK_BYTES));
    else
        node_begin_task(node, &handling->task);
}

FrameKind handling_step(Handling *handling, Error *err)
{
    PeerRequest *request = &handling->request;
    if (!handling->started && handling->action->flags & PEER_NEW_WORK &&
        !cpu_try_acquire(false, err))
        return FRAME_ERROR;
    if (!(handling->action->flags & PEER_NO_SLOT))
        cpu_acquire();
    handling->out.len = 0;
    bool ok, done = false;
    Warrant outer = warrant_begin(handling->task.caller, handling->need);
    if (handling->started) {
        ok = request->produce(request, request->produce_state, &done, err);
    } else {
        handling->started = true;
        ok = handling->action->handle(request, err);
        done = !request->produce;
    }
    warrant_swap(outer);
    if (ok && !done)
        budget_favour(&handling->task.budget);
    return !ok ? FRAME_ERROR : done ? FRAME_LAST : FRAME_MORE;
}

void handling_end(Handling *handling)
{
    buf_free(&handling->out);
    warrant_end_task(&handling->task);
}

const Caller *peer_call_caller(const PeerCall *call)
{
    return call->task && call->task->caller ? call->task->caller : warrant_now().caller;
}
