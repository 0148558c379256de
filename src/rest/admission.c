#include "rest/admission.h"
#include "base/cpu.h"
#include "base/cpu_load.h"
#include "node/node.h"

enum { READS = HTTP_GET | HTTP_HEAD, MATCHED_SEGMENTS = 2, SMALL_BODY_BYTES = 16 << 10 };

/* Patterns for the first segments of a path. An absent segment is empty. */
static const struct {
    unsigned methods;
    const char *segments[MATCHED_SEGMENTS];
} vital_paths[] = {
    {READS, {"", ""}},
    {READS, {"_cluster", "health"}},
    {READS | HTTP_PUT, {"_cluster", "settings"}},
    {READS, {"_nodes", "*"}},
    {READS, {"_prometheus", "metrics"}},
    {READS | HTTP_POST, {"_tasks", "*"}},
    {READS, {"_cat", "health"}},
    {READS, {"_cat", "nodes"}},
    {READS, {"_cat", "tasks"}},
    {READS, {"_cat", "thread_pool"}},
    {READS, {"_cat", "circuit_breaker"}},
    {HTTP_DELETE, {"_search", "scroll"}},
    {HTTP_DELETE, {"_async_search", "*"}},
    {HTTP_DELETE, {"*", ""}}, /* An index, or points in time. */
};

static bool is_vital(const HttpRequest *request)
{
    for (size_t row = 0; row < COUNT_OF(vital_paths); row++) {
        bool matches = vital_paths[row].methods & request->method;
        for (size_t i = 0; matches && i < MATCHED_SEGMENTS; i++)
            matches =
                str_matches_glob(i < request->segments.len ? request->segments.items[i] : STR(""),
                                 str_from(vital_paths[row].segments[i]));
        if (matches)
            return true;
    }
    return false;
}

bool admission_check_headers(Node *node, const HttpRequest *request, HttpAdmission *admission,
                             Error *err)
{
    if (is_vital(request)) {
        admission->state = admission->budget = &node->memory.reserve;
        return true;
    }
    return !http_request_is_surplus(request) ||
           error_set(err, ERR_REJECTED,
                     "rejected execution: the node has all the connections that "
                     "[http.max_connections] allows. Reuse one, or try again later");
}

void admission_begin_task(RestCall *call)
{
    Budget *reserve = call->request->admitted;
    if (reserve)
        task_begin(&call->task, reserve, reserve->limit / 2);
    else
        node_begin_task(call->node, &call->task);
}

bool admission_enter(RestCall *call, Error *err)
{
    const HttpRequest *request = call->request;
    if (request->refusal) {
        *err = *request->refusal;
        return false;
    }
    if (!request->admitted)
        return budget_check(&call->task.budget, err) &&
               cpu_try_acquire(request->body.len <= SMALL_BODY_BYTES, err);
    cpu_acquire();
    return true;
}

bool admission_enter_write(RestCall *call, Error *err)
{
    return pressure_admit(&call->node->memory.pressure, PRESSURE_COORDINATING,
                          call->request->body.len, call->arena, err);
}
