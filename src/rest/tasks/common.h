/* What handlers need of the task registry. */
#pragma once
#include "node/tasks/registry.h"
#include "rest/call.h"

typedef enum ListedCall {
    CALL_SEARCH,
    CALL_SCROLL,
    CALL_MULTI_SEARCH,
    CALL_BULK,
    CALL_LIST_TASKS,
} ListedCall;

/* Shows the call in `_tasks` until its reply has ended. One that can be cancelled there is also
 * cancelled when its client leaves. */
void rest_list_call(RestCall *call, ListedCall what);
/* For a task whose subject is a RestCall. */
const TaskKind *rest_call_kind(ListedCall what);
Str rest_opaque_id(const RestCall *call);
/* `requests_per_second`, if present. No throttle is an infinite rate. */
bool rest_param_rate(const RestCall *call, double *per_second, Error *err);
