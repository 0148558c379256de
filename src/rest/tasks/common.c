#include "rest/tasks/common.h"
#include "node/node.h"
#include <math.h>
#include <stdlib.h>

enum { SOURCE_BYTES_SHOWN = 4096 };

static void describe_search(void *subject, Buf *out)
{
    const RestCall *call = subject;
    Str body = call->request->body;
    buf_format(out, "indices[%.*s], source[%.*s]", STR_ARG(rest_param(call, "index")),
               STR_ARG(str_slice(body, 0, MIN(body.len, (size_t)SOURCE_BYTES_SHOWN))));
}

static void describe_bulk(void *subject, Buf *out)
{
    const RestCall *call = subject;
    buf_format(out, "bytes[%zu], indices[%.*s]", call->request->body.len,
               STR_ARG(rest_param(call, "index")));
}

static const TaskKind call_kinds[] = {
    [CALL_SEARCH] = {.action = "indices:data/read/search",
                     .cancellable = true,
                     .describe = describe_search},
    [CALL_SCROLL] = {.action = "indices:data/read/scroll", .cancellable = true},
    [CALL_MULTI_SEARCH] = {.action = "indices:data/read/msearch",
                           .cancellable = true,
                           .describe = describe_search},
    [CALL_BULK] = {.action = "indices:data/write/bulk", .describe = describe_bulk},
    [CALL_LIST_TASKS] = {.action = "cluster:monitor/tasks/lists"},
};

const TaskKind *rest_call_kind(ListedCall what)
{
    return &call_kinds[what];
}

static void unlist(void *listed)
{
    tasks_leave(listed);
}

void rest_list_call(RestCall *call, ListedCall what)
{
    ListedTask *listed = arena_new(call->arena, ListedTask);
    *listed = (ListedTask){.kind = &call_kinds[what],
                           .subject = call,
                           .task = &call->task,
                           .opaque_id = rest_opaque_id(call),
                           .body_bytes = call->request->body.len};
    call->reads_only = listed->kind->cancellable;
    tasks_enter(call->node->tasks, listed);
    arena_defer(call->arena, unlist, listed);
}

Str rest_opaque_id(const RestCall *call)
{
    return http_request_header(call->request, "X-Opaque-Id");
}

bool rest_param_rate(const RestCall *call, double *per_second, Error *err)
{
    Str text = rest_param(call, "requests_per_second");
    if (!text.ptr)
        return true;
    char *end;
    double rate = strtod(arena_copy_str(call->arena, text).ptr, &end);
    *per_second = rate == -1 ? INFINITY : rate;
    return (*end == '\0' && *per_second > 0) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[requests_per_second] must be a float greater than 0. Use -1 to disable "
                     "throttling.");
}
