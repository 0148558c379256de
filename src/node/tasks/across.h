/* The tasks of several nodes, with one call each. */
#pragma once
#include "node/tasks/registry.h"
#include "node/transport/transport.h"

typedef struct TaskQuery {
    TaskSelector selector;
    bool waits;          /* For the selected tasks to end. They are shown as they were before. */
    int64_t wait_millis; /* Negative for no limit. */
} TaskQuery;

typedef struct NodeTasks {
    Str node; /* Set by the caller. */
    TaskInfos tasks;
    /* A task that was named by its id and is missing is ERR_NOT_FOUND; a wait that ran out is
     * ERR_TIMEOUT. */
    const Error *failure;
} NodeTasks;

void tasks_query(Node *node, const TaskQuery *query, NodeTasks *nodes, size_t count, Task *task,
                 Arena *arena);

extern const PeerAction task_query_action;
