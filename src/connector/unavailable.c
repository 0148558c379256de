/* Refusals that stand in until src/connector/sync defines these, which then take precedence. */
#include "connector/sync/failures.h"
#include "connector/sync/rules.h"
#include "connector/sync/sync.h"

#define WEAK __attribute__((weak))

WEAK bool sync_run(Node *node UNUSED, const SyncPlan *plan UNUSED, Task *task UNUSED,
                   SyncOutcome *outcome UNUSED, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "syncing is not supported");
}

WEAK const SyncRules *sync_rules_compile(const Json *rules UNUSED, Arena *arena UNUSED, Error *err)
{
    error_set(err, ERR_ILLEGAL_ARGUMENT, "sync rules are not supported");
    return NULL;
}

WEAK bool sync_failures_forget(Node *node UNUSED, Str id UNUSED, Task *task UNUSED,
                               Error *err UNUSED)
{
    return true;
}
