#include "node/tasks/registry.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "security/warrant.h"
#include <inttypes.h>
#include <pthread.h>

enum { WIND_DOWN_SECONDS = 5 };
enum { MAX_BACKGROUND = 512, POLL_NANOS = 20 * NANOS_PER_MILLI, NANOS_PER_SECOND = 1000000000 };

struct Tasks {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    ListedTask ring; /* Its `next` is the oldest. */
    int64_t last_id;
    int background;
    _Atomic bool winding_down;
};

Tasks *tasks_create(Arena *arena)
{
    Tasks *tasks = arena_new(arena, Tasks);
    *tasks = (Tasks){.lock = PTHREAD_MUTEX_INITIALIZER,
                     .ended = PTHREAD_COND_INITIALIZER,
                     .ring = {.previous = &tasks->ring, .next = &tasks->ring}};
    return tasks;
}

void tasks_wind_down(Tasks *tasks)
{
    struct timespec limit;
    clock_gettime(CLOCK_MONOTONIC, &limit);
    limit.tv_sec += WIND_DOWN_SECONDS;
    tasks->winding_down = true;
    pthread_mutex_lock(&tasks->lock);
    for (ListedTask *listed = tasks->ring.next; listed != &tasks->ring; listed = listed->next)
        if (listed->kind->rethrottle)
            listed->task->cancelled = true;
    for (int timed_out = 0; tasks->background > 0 && !timed_out;)
        timed_out = pthread_cond_clockwait(&tasks->ended, &tasks->lock, CLOCK_MONOTONIC, &limit);
    pthread_mutex_unlock(&tasks->lock);
}

bool tasks_are_winding_down(const Tasks *tasks)
{
    return tasks->winding_down;
}

void tasks_stop(Tasks *tasks)
{
    pthread_mutex_lock(&tasks->lock);
    while (tasks->background > 0)
        pthread_cond_wait(&tasks->ended, &tasks->lock);
    pthread_mutex_unlock(&tasks->lock);
}

void tasks_enter(Tasks *tasks, ListedTask *listed)
{
    listed->registry = tasks;
    pthread_mutex_lock(&tasks->lock);
    listed->id = ++tasks->last_id;
    listed->next = &tasks->ring;
    listed->previous = tasks->ring.previous;
    listed->previous->next = tasks->ring.previous = listed;
    pthread_mutex_unlock(&tasks->lock);
}

void tasks_leave(ListedTask *listed)
{
    Tasks *tasks = listed->registry;
    if (!tasks)
        return;
    listed->registry = NULL;
    pthread_mutex_lock(&tasks->lock);
    listed->previous->next = listed->next;
    listed->next->previous = listed->previous;
    if (listed->awaited)
        pthread_cond_broadcast(&tasks->ended);
    pthread_mutex_unlock(&tasks->lock);
}

typedef struct Spawned {
    Tasks *tasks;
    void (*work)(void *subject);
    void *subject;
    Warrant warrant;
    Caller *held;
} Spawned;

static void *run_spawned(void *context)
{
    Spawned spawned = *(Spawned *)context;
    free(context);
    cpu_acquire();
    warrant_swap(spawned.warrant);
    spawned.work(spawned.subject);
    caller_release(spawned.held);
    cpu_release();
    pthread_mutex_lock(&spawned.tasks->lock);
    spawned.tasks->background--;
    pthread_cond_broadcast(&spawned.tasks->ended);
    pthread_mutex_unlock(&spawned.tasks->lock);
    return NULL;
}

bool tasks_spawn(Tasks *tasks, void (*work)(void *subject), void *subject, Error *err)
{
    Spawned *spawned = memory_new(Spawned);
    *spawned = (Spawned){tasks, work, subject, warrant_now(), caller_retain(warrant_now().caller)};
    pthread_t thread;
    pthread_mutex_lock(&tasks->lock);
    int running = tasks->background;
    bool ok = running < MAX_BACKGROUND && pthread_create(&thread, NULL, run_spawned, spawned) == 0;
    tasks->background += ok;
    pthread_mutex_unlock(&tasks->lock);
    if (ok) {
        pthread_detach(thread);
        return true;
    }
    caller_release(spawned->held);
    free(spawned);
    return error_set(err, ERR_REJECTED,
                     "cannot start a background task: [%d] are running, and the limit is [%d]",
                     running, MAX_BACKGROUND);
}

static bool is_selected(const ListedTask *listed, const TaskSelector *selector)
{
    if ((selector->id && listed->id != selector->id) ||
        (selector->parent && listed->parent != selector->parent))
        return false;
    return str_matches_any_glob(str_from(listed->kind->action), selector->actions) ||
           selector->actions.len == 0;
}

static bool act_on(const ListedTask *listed, const TaskSelector *selector)
{
    const TaskKind *kind = listed->kind;
    if (selector->new_rate != 0)
        return kind->rethrottle && kind->rethrottle(listed->subject, selector->new_rate);
    if (selector->cancels && kind->cancellable)
        listed->task->cancelled = true;
    return !selector->cancels || kind->cancellable;
}

static TaskInfo info_of(const ListedTask *listed, bool detailed, Arena *arena)
{
    const TaskKind *kind = listed->kind;
    int64_t running = clock_nanos() - listed->task->start_nanos;
    TaskInfo info = {.id = listed->id,
                     .parent = listed->parent,
                     .action = str_from(kind->action),
                     .cancellable = kind->cancellable,
                     .cancelled = listed->task->cancelled,
                     .start_millis = clock_epoch_millis() - running / NANOS_PER_MILLI,
                     .running_nanos = running,
                     .memory_bytes = listed->task->budget.used + (int64_t)listed->body_bytes,
                     .opaque_id = arena_copy_str(arena, listed->opaque_id)};
    if (!detailed)
        return info;
    JsonWriter out = {0};
    if (kind->describe)
        kind->describe(listed->subject, &out.buf);
    info.description = arena_copy_str(arena, buf_str(&out.buf));
    out.buf.len = 0;
    if (kind->write_status) {
        kind->write_status(listed->subject, &out);
        info.status = arena_copy_str(arena, buf_str(&out.buf));
    }
    buf_free(&out.buf);
    return info;
}

bool tasks_are_overseen(void)
{
    return authorize_cluster(warrant_now().caller, NEED_CANCEL_TASKS, NULL);
}

TaskInfos tasks_select(Tasks *tasks, const TaskSelector *selector, Arena *arena)
{
    TaskInfos infos = {0};
    bool oversees = tasks_are_overseen();
    bool lists = !selector->cancels && selector->new_rate == 0 &&
                 authorize_cluster(warrant_now().caller, NEED_MONITOR, NULL);
    pthread_mutex_lock(&tasks->lock);
    for (ListedTask *listed = tasks->ring.next; listed != &tasks->ring; listed = listed->next) {
        bool commands = oversees || warrant_owns(listed->task->caller);
        if ((commands || lists) && is_selected(listed, selector) && act_on(listed, selector))
            vec_push(arena, &infos, info_of(listed, commands && selector->detailed, arena));
    }
    pthread_mutex_unlock(&tasks->lock);
    return infos;
}

/* Waits a little for the task to leave. Returns whether it was still there. */
static bool linger(Tasks *tasks, int64_t id)
{
    pthread_mutex_lock(&tasks->lock);
    ListedTask *listed = tasks->ring.next;
    while (listed != &tasks->ring && listed->id < id)
        listed = listed->next;
    bool present = listed->id == id;
    if (present) {
        listed->awaited = true;
        int64_t until = clock_nanos() + POLL_NANOS;
        struct timespec limit = {until / NANOS_PER_SECOND, until % NANOS_PER_SECOND};
        pthread_cond_clockwait(&tasks->ended, &tasks->lock, CLOCK_MONOTONIC, &limit);
    }
    pthread_mutex_unlock(&tasks->lock);
    return present;
}

bool tasks_await(Tasks *tasks, const TaskInfos *infos, Task *waiter, Error *err)
{
    for (size_t i = 0; i < infos->len;) {
        if (!task_check(waiter, err))
            return false;
        bool held = cpu_pause();
        i += !linger(tasks, infos->items[i].id);
        cpu_resume(held);
    }
    return true;
}

void task_info_write(const TaskInfo *info, Str node_id, JsonWriter *out)
{
    json_put_string(out, "node", node_id);
    json_put_int(out, "id", info->id);
    json_put_text(out, "type", "transport");
    json_put_string(out, "action", info->action);
    if (info->status.ptr) {
        json_key(out, "status");
        json_raw(out, info->status);
    }
    if (info->description.ptr)
        json_put_string(out, "description", info->description);
    json_put_int(out, "start_time_in_millis", info->start_millis);
    json_put_int(out, "running_time_in_nanos", info->running_nanos);
    json_put_int(out, "memory_in_bytes", info->memory_bytes);
    json_put_bool(out, "cancellable", info->cancellable);
    if (info->cancellable)
        json_put_bool(out, "cancelled", info->cancelled);
    if (info->parent) {
        Arena *scratch = arena_create(NULL);
        json_put_string(out, "parent_task_id", task_id_text(scratch, node_id, info->parent));
        arena_free(scratch);
    }
    json_put_object(out, "headers");
    if (info->opaque_id.len)
        json_put_string(out, "X-Opaque-Id", info->opaque_id);
    json_end_object(out);
}

Str task_id_text(Arena *arena, Str node_id, int64_t id)
{
    return arena_format(arena, "%.*s:%" PRId64, STR_ARG(node_id), id);
}
