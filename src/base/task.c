#include "base/task.h"
#include "base/breaker.h"
#include "base/clock.h"
#include "base/cpu.h"

enum { POLL_NANOS = 5 * NANOS_PER_MILLI, SMALL_TASK_BYTES = 256 << 10 };

void task_begin(Task *task, Budget *parent, int64_t byte_limit)
{
    int64_t now = clock_nanos();
    *task = (Task){.start_nanos = now, .next_poll_nanos = now + POLL_NANOS};
    budget_init_cap(&task->budget, byte_limit, parent);
    task->arena = arena_create(&task->budget);
}

void task_end(Task *task)
{
    arena_free(task->arena);
    task->arena = NULL;
    /* A reservation ends with its task, whether or not it was released. */
    int64_t left = task->budget.used;
    if (left > 0)
        budget_release(&task->budget, (size_t)left);
}

static void poll_abandoned(Task *task)
{
    int64_t now = clock_coarse_nanos(), due = task->next_poll_nanos;
    if (now >= due &&
        atomic_compare_exchange_strong(&task->next_poll_nanos, &due, now + POLL_NANOS) &&
        task->abandoned(task->abandoned_context))
        task->cancelled = true;
}

bool task_check(Task *task, Error *err)
{
    cpu_yield();
    if (task->abandoned)
        poll_abandoned(task);
    if (UNLIKELY(task->cancelled))
        return error_set(err, ERR_CANCELLED, "task cancelled");
    if (task->deadline_nanos && clock_nanos() >= task->deadline_nanos)
        return error_set(err, ERR_TIMEOUT, "Time exceeded");
    /* When a shared budget is overdrawn, the large requests are the ones to end. */
    if (task->budget.used <= MIN(task->budget.limit, SMALL_TASK_BYTES))
        return true;
    return budget_check(&task->budget, err);
}
