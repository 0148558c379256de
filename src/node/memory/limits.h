/* A node's budgets, and the settings that size them. Every limit follows the total.
 *
 *   parent -+- request ------------ a cap for each request
 *           +- inflight_requests    their bodies
 *           +- indexing             write buffers, recent deletions, merges, replication
 *           +- unattributed         what else the process really has: see watch.h
 *   reserve                         requests that watch or relieve the node */
#pragma once
#include "base/settings.h"
#include "base/task.h"
#include "node/memory/pressure.h"

typedef struct Node Node;
typedef struct MemoryWatch MemoryWatch;

/* Beside the first three budgets, which Node has itself. */
typedef struct NodeMemory {
    Budget indexing, unattributed, reserve;
    _Atomic int64_t request_cap;
    IndexingPressure pressure;
    MemoryWatch *watch; /* NULL if real memory is not watched. */
} NodeMemory;

extern const Setting setting_total_breaker, setting_real_memory, setting_request_breaker,
    setting_request_overhead, setting_request_cap, setting_body_breaker, setting_body_overhead,
    setting_indexing_pressure, setting_index_buffer, setting_max_index_buffer, setting_cpu_queue,
    setting_max_connections;

bool limits_check_settings(const Settings *settings, Error *err);
void limits_init(Node *node);
/* Once the node has its shard runtime, and whenever its settings change. */
void limits_apply(Node *node, const Settings *settings);
size_t limits_write_buffer_bytes(const Settings *settings);
size_t limits_max_connections(const Settings *settings);

/* A size as it is now, of which a percentage is of the total. */
int64_t node_setting_share(Node *node, const Setting *setting);
/* Begins a task under the node's cap for one request. */
void node_begin_task(Node *node, Task *task);
