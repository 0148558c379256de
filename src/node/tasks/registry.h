/* The tasks that run on a node, as `_tasks` shows them. Listing one costs a short lock and no
 * allocation: its description and status are only written when someone asks. */
#pragma once
#include "base/task.h"
#include "base/vec.h"
#include "json/writer.h"

typedef struct Tasks Tasks;

/* The functions are optional, and run on any thread under the registry's lock. */
typedef struct TaskKind {
    const char *action;
    bool cancellable;
    void (*describe)(void *subject, Buf *out);
    void (*write_status)(void *subject, JsonWriter *out);
    /* Fails for a task that has no pace of its own. */
    bool (*rethrottle)(void *subject, double per_second);
} TaskKind;

/* Its owner sets the public members. They stay valid until it has left. */
typedef struct ListedTask {
    const TaskKind *kind;
    void *subject;
    Task *task;
    int64_t parent; /* 0 for none. */
    Str opaque_id;
    size_t body_bytes; /* Of its request, which its own budget does not count. */

    int64_t id; /* From 1. Set on entering. */
    /* Private. */
    Tasks *registry;
    bool awaited;
    struct ListedTask *previous, *next;
} ListedTask;

Tasks *tasks_create(Arena *arena);
/* Cancels the tasks that have a pace of their own, and gives those in the background a moment to
 * store their results while the node can still write. */
void tasks_wind_down(Tasks *tasks);
bool tasks_are_winding_down(const Tasks *tasks);
/* Waits for the background threads that are left. */
void tasks_stop(Tasks *tasks);

void tasks_enter(Tasks *tasks, ListedTask *listed);
/* Does nothing for one that is not listed. */
void tasks_leave(ListedTask *listed);
/* Runs `work` on a thread of its own, with a CPU slot and this thread's warrant. Refuses when there
 * are too many. */
bool tasks_spawn(Tasks *tasks, void (*work)(void *subject), void *subject, Error *err);

/* A task at one moment. */
typedef struct TaskInfo {
    int64_t id, parent;
    Str action;
    bool cancellable, cancelled;
    int64_t start_millis, running_nanos, memory_bytes;
    Str opaque_id;
    Str description, status; /* Each has a NULL `ptr` unless details were asked for. */
} TaskInfo;

typedef VEC(TaskInfo) TaskInfos;

/* Zeroed, it selects every task. */
typedef struct TaskSelector {
    int64_t id, parent;
    StrList actions; /* Patterns. */
    bool detailed;
    /* Each of these is done to the tasks, and leaves out those that do not allow it. */
    bool cancels;
    double new_rate;
} TaskSelector;

/* Whether the thread's caller may treat everyone's tasks as their own. */
bool tasks_are_overseen(void);
/* The caller's own, oldest first. One who monitors the cluster is shown the others' too, without
 * their details. */
TaskInfos tasks_select(Tasks *tasks, const TaskSelector *selector, Arena *arena);
/* Returns once these have left, or `waiter` must stop. Gives up the CPU slot meanwhile. */
bool tasks_await(Tasks *tasks, const TaskInfos *infos, Task *waiter, Error *err);

/* The members of a task, inside an open object. */
void task_info_write(const TaskInfo *info, Str node_id, JsonWriter *out);
/* `NODE:NUMBER`. */
Str task_id_text(Arena *arena, Str node_id, int64_t id);
