/* One running request: its memory, and the reasons it may have to stop. */
#pragma once
#include "base/arena.h"

typedef struct Task {
    Budget budget;
    Arena *arena;
    const struct Caller *caller; /* Whom it works for: see security/caller.h. */
    int64_t start_nanos;
    int64_t deadline_nanos; /* 0 for none. */
    _Atomic bool cancelled;
    /* Optional. Asked every few milliseconds; true cancels the task. */
    bool (*abandoned)(void *context);
    void *abandoned_context;
    _Atomic int64_t next_poll_nanos;
} Task;

/* `parent` may be NULL. A Task must not move between these two calls. */
void task_begin(Task *task, Budget *parent, int64_t byte_limit);
void task_end(Task *task);
/* Call once per batch, from any thread and with no lock held: it checks the deadline, cancellation
 * and the budget, and may yield the CPU slot. Most calls take a few nanoseconds. */
bool task_check(Task *task, Error *err);
