#include "rest/authorization.h"
#include "node/node.h"
#include "security/roles/privileges.h"
#include "security/warrant.h"

/* Resolving leaves out what is forbidden, and a remote cluster judges its own names. */
static bool is_plain_name(Str expression, bool first)
{
    Error ignored;
    return !expression_is_wildcard(expression) &&
           (first || !str_starts_with(expression, STR("-"))) &&
           expression_check_local(expression, &ignored);
}

static bool check_names(const RestCall *call, const Route *route, Error *err)
{
    bool skips = false;
    if (strstr(route->params, "ignore_unavailable") &&
        !rest_param_bool(call, "ignore_unavailable", &skips, err))
        return false;
    StrList names = skips ? (StrList){0} : rest_param_list(call, "index");
    const ClusterState *state = names.len ? cluster_state(call->node->cluster, call->arena) : NULL;
    VEC_FOR_EACH(name, &names)
        if (is_plain_name(*name, name == names.items) &&
            !warrant_check(state, route->need, *name, err))
            return false;
    return true;
}

bool authorize_route(const RestCall *call, const Route *route, Error *err)
{
    /* A bulk's own index is only a default for its items. */
    return authorize_cluster(call->task.caller, route->need, err) &&
           (!call->task.caller || !need_is_of_index(route->need) ||
            route->need == NEED_WRITE_ITEMS || check_names(call, route, err));
}
