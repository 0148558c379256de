/* Finding API keys, to show or to invalidate them. */
#include "node/login/api_keys.h"
#include "node/login/identity.h"
#include "node/login/users.h"
#include "rest/security/replies.h"

static bool may(const RestCall *call, Need need)
{
    Error ignored;
    return authorize_cluster(call->task.caller, need, &ignored);
}

/* One who may not reach all keys reaches their own, and a key only itself. */
static bool narrow(RestCall *call, bool asks_own, bool reaches_all, KeyFilter *filter, Error *err)
{
    const Caller *caller = call->task.caller;
    Str user = identity_username(caller), own_id = identity_key_id(caller);
    if (asks_own && (filter->owner.len || filter->realm.len))
        return error_invalid_request(err, "neither username nor realm-name may be specified "
                                          "with [owner]");
    if (!reaches_all) {
        bool asks_others = filter->owner.len && !str_equals(filter->owner, user);
        VEC_FOR_EACH(id, &filter->ids)
            asks_others |= own_id.len && !str_equals(*id, own_id);
        if (asks_others)
            return authorize_cluster(caller, NEED_MANAGE_KEYS, err);
        if (own_id.len)
            filter->ids = (StrList){arena_copy(call->arena, &own_id, sizeof own_id), 1};
    }
    if (asks_own || !reaches_all)
        filter->owner = user;
    return true;
}

static void write_roles(JsonWriter *out, const Json *descriptors)
{
    json_begin_object(out);
    JSON_FOR_EACH(descriptor, descriptors) {
        json_key_str(out, descriptor->key);
        security_write_role(out, descriptor);
    }
    json_end_object(out);
}

static void write_key(JsonWriter *out, const Definition *definition, bool with_limits)
{
    static const char *const shown[] = {"name",         "type",     "creation", "expiration",
                                        "invalidation", "username", "metadata", "access"};
    const Json *key = definition->body, *limits = json_get(key, "limited_by");
    Realm realm = user_realm(json_get_text(key, "username"));
    json_begin_object(out);
    json_put_string(out, "id", definition->name);
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        json_put_value(out, shown[i], json_get(key, shown[i]));
    json_put_bool(out, "invalidated", login_record_int(key, "invalidation"));
    json_put_text(out, "realm", realm.name);
    json_put_text(out, "realm_type", realm.type);
    json_key(out, "role_descriptors");
    write_roles(out, json_get(key, "role_descriptors"));
    if (with_limits && limits) {
        json_put_array(out, "limited_by");
        write_roles(out, limits);
        json_end_array(out);
    }
    json_end_object(out);
}

static bool get_keys(RestCall *call, Error *err)
{
    const Caller *caller = call->task.caller;
    Str id = rest_param(call, "id"), own_id = identity_key_id(caller);
    KeyFilter filter = {.ids = {&id, id.len > 0},
                        .name = rest_param(call, "name"),
                        .owner = rest_param(call, "username"),
                        .realm = rest_param(call, "realm_name")};
    bool asks_own = false, with_limits = false;
    bool reaches_all = may(call, NEED_MANAGE_KEYS) || may(call, NEED_READ_SECURITY);
    bool asks_itself = id.len && str_equals(id, own_id);
    if (!rest_param_bool(call, "owner", &asks_own, err) ||
        !rest_param_bool(call, "with_limited_by", &with_limits, err) ||
        !rest_param_bool(call, "active_only", &filter.only_active, err))
        return false;
    if (!reaches_all && !asks_itself && !authorize_cluster(caller, NEED_MANAGE_OWN_KEYS, err))
        return false;
    if (!reaches_all && with_limits && own_id.len) /* Its owner's roles are not its business. */
        return authorize_cluster(caller, NEED_MANAGE_KEYS, err);
    if (!narrow(call, asks_own, reaches_all, &filter, err))
        return false;
    KeyList keys =
        api_keys_find(cluster_state(call->node->cluster, call->arena), &filter, call->arena);
    json_begin_object(&call->out);
    json_put_array(&call->out, "api_keys");
    VEC_FOR_EACH(key, &keys)
        write_key(&call->out, *key, with_limits);
    json_end_array(&call->out);
    json_end_object(&call->out);
    call->status = id.len && keys.len == 0 ? 404 : 200;
    return true;
}

static bool read_text(const Json *body, const char *key, Str *text, Error *err)
{
    const Json *member = security_member(body, key);
    return !member || json_read_string(member, text, err);
}

static bool read_filter(RestCall *call, KeyFilter *filter, Error *err)
{
    const Json *body = security_body(call, "id ids name owner username realm_name", err);
    const Json *id = security_member(body, "id"), *ids = security_member(body, "ids");
    const Json *owner = security_member(body, "owner");
    bool asks_own = false;
    if (id && ids)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Must use either [id] or [ids], not both");
    if (!body || !read_text(body, "name", &filter->name, err) ||
        !read_text(body, "username", &filter->owner, err) ||
        !read_text(body, "realm_name", &filter->realm, err) ||
        (owner && !json_read_bool(owner, &asks_own, err)) ||
        ((id || ids) && !json_read_strings(id ? id : ids, call->arena, &filter->ids, err)))
        return false;
    if (ids && filter->ids.len == 0)
        return error_invalid_request(err, "[ids] cannot be empty");
    if (!asks_own &&
        filter->ids.len + filter->name.len + filter->owner.len + filter->realm.len == 0)
        return error_invalid_request(err, "one of [ids, name, username, realm_name] must be "
                                          "specified unless [owner] is true");
    filter->no_cross_cluster = !may(call, NEED_MANAGE_SECURITY);
    return narrow(call, asks_own, may(call, NEED_MANAGE_KEYS), filter, err);
}

static void put_ids(JsonWriter *out, const char *name, KeyList keys, bool were_invalidated)
{
    json_put_array(out, name);
    VEC_FOR_EACH(key, &keys)
        if ((login_record_int((*key)->body, "invalidation") != 0) == were_invalidated)
            json_string(out, (*key)->name);
    json_end_array(out);
}

static bool invalidate_keys(RestCall *call, Error *err)
{
    KeyFilter filter = {0};
    if (!read_filter(call, &filter, err))
        return false;
    KeyList keys;
    Change change = change_begin(call->node);
    bool ok = api_keys_invalidate(&change, &filter, call->arena, &keys, err);
    change_end(&change);
    if (!ok)
        return false;
    json_begin_object(&call->out);
    put_ids(&call->out, "invalidated_api_keys", keys, false);
    put_ids(&call->out, "previously_invalidated_api_keys", keys, true);
    json_put_int(&call->out, "error_count", 0);
    json_end_object(&call->out);
    return true;
}

ROUTE_LIST(key_listing_routes,
           {HTTP_GET, "/_security/api_key", get_keys, BODY_NONE,
            "id name username realm_name owner with_limited_by active_only", NEED_LOGIN},
           {HTTP_DELETE, "/_security/api_key", invalidate_keys, BODY_REQUIRED, "",
            NEED_MANAGE_OWN_KEYS});
