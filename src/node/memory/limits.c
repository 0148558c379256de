#include "node/memory/limits.h"
#include "base/cpu_load.h"
#include "node/node.h"
#include "shard/runtime.h"
#include <stdlib.h>

enum {
    LEAST_WRITE_BUFFER_BYTES = 1 << 20,
    LEAST_RESERVE_BYTES = 16 << 20,
    /* The parts of the total for the reserve, for one merge, and for connections. */
    RESERVE_SHARE = 16,
    MERGE_SHARE = 4,
    CONNECTION_SHARE = 8,
    CONNECTION_BYTES = 80 << 10, /* Its thread's stack and its buffers, once it has been used. */
    LEAST_CONNECTIONS = 128,
};

#define LIMIT(setting, percent)                                                     \
    {                                                                               \
        .name = (setting), .type = SETTING_BYTES, .fallback = (percent), .min = -1, \
        .flags = SETTING_DYNAMIC                                                    \
    }
#define OVERHEAD(setting)                                                                    \
    {                                                                                        \
        .name = (setting), .type = SETTING_REAL, .fallback = "1.0", .flags = SETTING_DYNAMIC \
    }

const Setting setting_total_breaker = {.name = "indices.breaker.total.limit",
                                       .type = SETTING_BYTES,
                                       .fallback = "50%",
                                       .flags = SETTING_DYNAMIC};
const Setting setting_real_memory = {
    .name = "indices.breaker.total.use_real_memory", .type = SETTING_BOOL, .fallback = "true"};
const Setting setting_request_breaker = LIMIT("indices.breaker.request.limit", "60%");
const Setting setting_request_overhead = OVERHEAD("indices.breaker.request.overhead");
const Setting setting_request_cap = LIMIT("indices.breaker.single_request.limit", "50%");
const Setting setting_body_breaker = LIMIT("network.breaker.inflight_requests.limit", "50%");
const Setting setting_body_overhead = OVERHEAD("network.breaker.inflight_requests.overhead");
const Setting setting_indexing_pressure = LIMIT("indexing_pressure.memory.limit", "10%");
const Setting setting_index_buffer = {.name = "indices.memory.index_buffer_size",
                                      .type = SETTING_BYTES,
                                      .fallback = "10%",
                                      .min = LEAST_WRITE_BUFFER_BYTES};
const Setting setting_max_index_buffer = {.name = "indices.memory.max_index_buffer_size",
                                          .type = SETTING_BYTES,
                                          .fallback = "128mb",
                                          .min = LEAST_WRITE_BUFFER_BYTES};
const Setting setting_cpu_queue = {
    .name = "thread_pool.cpu.queue_size", .type = SETTING_INT, .fallback = "1000"};
const Setting setting_max_connections = {
    .name = "http.max_connections", .type = SETTING_INT, .fallback = "0", .max = INT32_MAX};

static bool is_percentage(const Setting *setting, const Settings *settings)
{
    return str_ends_with(setting_str(setting, settings), STR("%"));
}

/* A size, a percentage of `whole`, or -1 for all of it. */
static int64_t share_of(int64_t whole, const Setting *setting, const Settings *settings)
{
    if (is_percentage(setting, settings)) {
        double share = (double)whole * strtod(setting_str(setting, settings).ptr, NULL) / 100;
        return share < (double)whole ? (int64_t)share : whole;
    }
    int64_t bytes = setting_int(setting, settings);
    return bytes < 0 ? whole : bytes;
}

static bool check_overhead(const Setting *setting, const Settings *settings, Error *err)
{
    return setting_real(setting, settings) == 1 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[%s] supports only [1.0], because bytes are counted as they are allocated; "
                     "change the breaker's limit instead",
                     setting->name);
}

bool limits_check_settings(const Settings *settings, Error *err)
{
    return check_overhead(&setting_request_overhead, settings, err) &&
           check_overhead(&setting_body_overhead, settings, err);
}

void limits_init(Node *node)
{
    Budget *total = &node->total_budget;
    budget_init(total, "parent", 0, NULL);
    budget_init(&node->request_budget, "request", 0, total);
    budget_init(&node->body_budget, "inflight_requests", 0, total);
    budget_init(&node->memory.indexing, "indexing", 0, total);
    budget_init(&node->memory.unattributed, "unattributed", 0, total);
    budget_init(&node->memory.reserve, "reserve", 0, NULL);
}

size_t limits_write_buffer_bytes(const Settings *settings)
{
    int64_t total = setting_int(&setting_total_breaker, settings);
    int64_t bytes = share_of(total, &setting_index_buffer, settings);
    if (is_percentage(&setting_index_buffer, settings))
        bytes = MIN(bytes, share_of(total, &setting_max_index_buffer, settings));
    return (size_t)MAX(bytes, (int64_t)LEAST_WRITE_BUFFER_BYTES);
}

size_t limits_max_connections(const Settings *settings)
{
    int64_t given = setting_int(&setting_max_connections, settings);
    int64_t fitting =
        setting_int(&setting_total_breaker, settings) / CONNECTION_SHARE / CONNECTION_BYTES;
    return (size_t)(given ? given : MAX(fitting, (int64_t)LEAST_CONNECTIONS));
}

void limits_apply(Node *node, const Settings *settings)
{
    NodeMemory *memory = &node->memory;
    int64_t total = setting_int(&setting_total_breaker, settings);
    int64_t requests = share_of(total, &setting_request_breaker, settings);
    node->total_budget.limit = total;
    node->request_budget.limit = requests;
    node->body_budget.limit = share_of(total, &setting_body_breaker, settings);
    memory->request_cap = share_of(requests, &setting_request_cap, settings);
    memory->indexing.limit = total / 2;
    memory->unattributed.limit = total;
    memory->reserve.limit = MAX(total / RESERVE_SHARE, (int64_t)LEAST_RESERVE_BYTES);
    memory->pressure.limit = share_of(total, &setting_indexing_pressure, settings);
    runtime_set_limits(node->shard_runtime, limits_write_buffer_bytes(settings),
                       (size_t)total / MERGE_SHARE);
    cpu_limit_queue(setting_int(&setting_cpu_queue, settings));
}

int64_t node_setting_share(Node *node, const Setting *setting)
{
    pthread_mutex_lock(&node->live.lock);
    int64_t bytes = share_of(node->total_budget.limit, setting, &node->live.current);
    pthread_mutex_unlock(&node->live.lock);
    return bytes;
}

void node_begin_task(Node *node, Task *task)
{
    task_begin(task, &node->request_budget, node->memory.request_cap);
}
