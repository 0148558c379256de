/* `_security/role`. */
#include "node/login/users.h"
#include "rest/security/replies.h"
#include "security/builtin_roles.h"
#include "security/caller.h"

static bool put_role(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    bool existed;
    if (!body || !role_check(body, call->arena, err) ||
        !login_check_metadata(security_member(body, "metadata"), err) ||
        !role_put(call->node, rest_param(call, "name"), body, &existed, err))
        return false;
    json_begin_object(&call->out);
    json_key(&call->out, "role");
    security_reply_flag(call, "created", !existed);
    json_end_object(&call->out);
    return true;
}

static bool get_roles(RestCall *call, UNUSED Error *err)
{
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    StrList asked = rest_param_list(call, "name");
    StrMap names = {0};
    VEC_FOR_EACH(name, &asked)
        if (login_role(state, *name))
            str_map_entry(call->arena, &names, *name);
    if (asked.len == 0) {
        JSON_FOR_EACH(role, builtin_roles())
            str_map_entry(call->arena, &names, role->key);
        VEC_FOR_EACH(role, state->definitions[DEFINITION_ROLE])
            str_map_entry(call->arena, &names, (*role)->name);
    }
    json_begin_object(&call->out);
    VEC_FOR_EACH(name, &names) {
        json_key_str(&call->out, name->key);
        security_write_role(&call->out, login_role(state, name->key));
    }
    json_end_object(&call->out);
    call->status = names.len ? 200 : 404;
    return true;
}

static bool delete_role(RestCall *call, Error *err)
{
    bool existed;
    if (!role_put(call->node, rest_param(call, "name"), NULL, &existed, err))
        return false;
    call->status = existed ? 200 : 404;
    return security_reply_flag(call, "found", existed);
}

ROUTE_LIST(role_routes,
           {HTTP_PUT | HTTP_POST, "/_security/role/{name}", put_role, BODY_REQUIRED,
            SECURITY_WRITE_PARAMS, NEED_MANAGE_SECURITY},
           {HTTP_GET, "/_security/role", get_roles, BODY_NONE, "", NEED_READ_SECURITY},
           {HTTP_GET, "/_security/role/{name}", get_roles, BODY_NONE, "", NEED_READ_SECURITY},
           {HTTP_DELETE, "/_security/role/{name}", delete_role, BODY_NONE, SECURITY_WRITE_PARAMS,
            NEED_MANAGE_SECURITY});
