/* `_security/user` and `_security/_authenticate`. */
#include "node/login/users.h"
#include "node/login/identity.h"
#include "rest/security/replies.h"
#include "security/password.h"

static bool check_type(const Json *member, JsonType type, Error *err)
{
    return !member || json_expect(member, type, err);
}

/* No error may quote the password. */
static bool hash_password(RestCall *call, const Json *password, Str *hash, Error *err)
{
    if (!password || password->type != JSON_STRING)
        return error_invalid_request(err, "[password] must be a string");
    return password_check_form(password->text, err) &&
           password_hash(password->text, call->arena, hash, err);
}

static bool put_user(RestCall *call, Error *err)
{
    const Json *body =
        security_body(call, "username password roles full_name email metadata enabled", err);
    if (!body)
        return false;
    Str name = rest_param(call, "username");
    const Json *roles = security_member(body, "roles"), *enabled = security_member(body, "enabled");
    const Json *password = security_member(body, "password");
    UserDraft draft = {.full_name = security_member(body, "full_name"),
                       .email = security_member(body, "email"),
                       .metadata = security_member(body, "metadata"),
                       .is_enabled = true};
    if (!roles)
        return error_invalid_request(err, "roles are missing");
    if (security_member(body, "username") && !str_equals(json_get_text(body, "username"), name))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[username] in source does not match the username provided [%.*s]",
                         STR_ARG(name));
    bool is_new;
    return json_read_strings(roles, call->arena, &draft.roles, err) &&
           (!enabled || json_read_bool(enabled, &draft.is_enabled, err)) &&
           check_type(draft.full_name, JSON_STRING, err) &&
           check_type(draft.email, JSON_STRING, err) && login_check_metadata(draft.metadata, err) &&
           (!password || hash_password(call, password, &draft.password_hash, err)) &&
           user_put(call->node, name, &draft, &is_new, err) &&
           security_reply_flag(call, "created", is_new);
}

static void put_profile(JsonWriter *out, Str name, const Json *user)
{
    static const char *const shown[] = {"roles", "full_name", "email", "metadata"};
    json_put_string(out, "username", name);
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        json_put_value(out, shown[i], json_get(user, shown[i]));
}

static bool get_users(RestCall *call, UNUSED Error *err)
{
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    StrList asked = rest_param_list(call, "username");
    StrMap names = {0};
    VEC_FOR_EACH(name, &asked)
        str_map_put(call->arena, &names, *name, name);
    call->status = 404;
    json_begin_object(&call->out);
    VEC_FOR_EACH(user, state->definitions[DEFINITION_USER]) {
        if (asked.len && !str_map_get(&names, (*user)->name))
            continue;
        call->status = 200;
        json_key_str(&call->out, (*user)->name);
        json_begin_object(&call->out);
        put_profile(&call->out, (*user)->name, (*user)->body);
        json_put_bool(&call->out, "enabled", json_get_flag((*user)->body, "enabled"));
        json_end_object(&call->out);
    }
    json_end_object(&call->out);
    return true;
}

static bool delete_user(RestCall *call, Error *err)
{
    bool was_found;
    if (!user_delete(call->node, rest_param(call, "username"), &was_found, err))
        return false;
    call->status = was_found ? 200 : 404;
    return security_reply_flag(call, "found", was_found);
}

static bool reply_empty(RestCall *call)
{
    json_raw(&call->out, STR("{}"));
    return true;
}

/* A key that could set its owner's password would gain all that the owner may do. */
static bool change_password(RestCall *call, Error *err)
{
    const Caller *caller = call->task.caller;
    Str name = rest_param(call, "username"), hash = STR_NONE;
    if (!name.ptr)
        name = identity_username(caller);
    bool is_own = str_equals(name, identity_username(caller)) && !identity_key_id(caller).len;
    if (!is_own && !authorize_cluster(caller, NEED_MANAGE_SECURITY, err))
        return false;
    const Json *body = security_body(call, "password", err);
    return body && hash_password(call, json_get(body, "password"), &hash, err) &&
           user_set_password(call->node, name, hash, err) && reply_empty(call);
}

static bool set_enabled(RestCall *call, bool is_enabled, Error *err)
{
    Str name = rest_param(call, "username");
    if (str_equals(name, identity_username(call->task.caller)))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "users may not update the enabled status of their own account");
    return user_set_enabled(call->node, name, is_enabled, err) && reply_empty(call);
}

static bool enable_user(RestCall *call, Error *err)
{
    return set_enabled(call, true, err);
}

static bool disable_user(RestCall *call, Error *err)
{
    return set_enabled(call, false, err);
}

static void put_realm(JsonWriter *out, const char *key, Realm realm)
{
    json_put_object(out, key);
    json_put_text(out, "name", realm.name);
    json_put_text(out, "type", realm.type);
    json_end_object(out);
}

static bool describe_caller(RestCall *call, UNUSED Error *err)
{
    const Json *description = caller_description(call->task.caller);
    const Json *key = json_get(description, "api_key");
    Str name = identity_username(call->task.caller);
    Realm realm = key ? (Realm){"_es_api_key", "_es_api_key"} : user_realm(name);
    JsonWriter *out = &call->out;
    json_begin_object(out);
    put_profile(out, name, json_get(description, "user"));
    json_put_bool(out, "enabled", true);
    put_realm(out, "authentication_realm", realm);
    put_realm(out, "lookup_realm", realm);
    json_put_text(out, "authentication_type", key ? "api_key" : "realm");
    if (key) {
        json_put_object(out, "api_key");
        json_put_value(out, "id", json_get(key, "id"));
        json_put_value(out, "name", json_get(key, "name"));
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

#define WRITE(path, handler, body, need)                                                          \
    {                                                                                             \
        HTTP_PUT | HTTP_POST, "/_security/user/" path, handler, body, SECURITY_WRITE_PARAMS, need \
    }

ROUTE_LIST(user_routes, WRITE("{username}", put_user, BODY_REQUIRED, NEED_MANAGE_SECURITY),
           WRITE("_password", change_password, BODY_REQUIRED, NEED_LOGIN),
           WRITE("{username}/_password", change_password, BODY_REQUIRED, NEED_LOGIN),
           WRITE("{username}/_enable", enable_user, BODY_NONE, NEED_MANAGE_SECURITY),
           WRITE("{username}/_disable", disable_user, BODY_NONE, NEED_MANAGE_SECURITY),
           {HTTP_GET, "/_security/user", get_users, BODY_NONE, "", NEED_READ_SECURITY},
           {HTTP_GET, "/_security/user/{username}", get_users, BODY_NONE, "", NEED_READ_SECURITY},
           {HTTP_DELETE, "/_security/user/{username}", delete_user, BODY_NONE,
            SECURITY_WRITE_PARAMS, NEED_MANAGE_SECURITY},
           {HTTP_GET, "/_security/_authenticate", describe_caller, BODY_NONE, "", NEED_LOGIN});
