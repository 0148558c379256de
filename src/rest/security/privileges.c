/* What the caller may do, which privileges there are, and which each route needs. */
#include "node/node.h"
#include "rest/router.h"
#include "security/inquiry.h"

static bool has_privileges(RestCall *call, Error *err)
{
    Str user = rest_param(call, "user");
    if (user.ptr && !str_equals(user, caller_username(call->task.caller)))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "users may only check the privileges of their own account");
    call->reads_only = true;
    const Json *body = rest_body(call, err);
    return body && privileges_write_held(body, cluster_state(call->node->cluster, call->arena),
                                         &call->task, &call->out, err);
}

static bool get_own(RestCall *call, Error *err)
{
    return privileges_write_own(call->task.caller, &call->out, err);
}

static bool get_builtin(RestCall *call, Error *err UNUSED)
{
    privileges_write_builtin(call->arena, &call->out);
    return true;
}

static bool get_routes(RestCall *call, Error *err UNUSED)
{
    JsonWriter *out = &call->out;
    Routes routes = router_routes(router_of_server(call->arena), call->arena);
    json_begin_object(out);
    json_put_array(out, "routes");
    VEC_FOR_EACH(route, &routes) {
        json_begin_object(out);
        json_put_string(out, "methods", route_methods_text((*route)->methods, call->arena));
        json_put_text(out, "path", (*route)->pattern);
        privileges_put_meeting((*route)->need, out);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}

ROUTE_LIST(privilege_routes,
           {HTTP_GET | HTTP_POST, "/_security/user/_has_privileges", has_privileges, BODY_REQUIRED,
            "", NEED_LOGIN},
           {HTTP_GET | HTTP_POST, "/_security/user/{user}/_has_privileges", has_privileges,
            BODY_REQUIRED, "", NEED_LOGIN},
           {HTTP_GET, "/_security/user/_privileges", get_own, BODY_NONE, "", NEED_LOGIN},
           {HTTP_GET, "/_security/privilege/_builtin", get_builtin, BODY_NONE, "",
            NEED_READ_SECURITY},
           {HTTP_GET, "/_security/privilege/_routes", get_routes, BODY_NONE, "",
            NEED_READ_SECURITY});
