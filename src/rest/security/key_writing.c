/* Creating and updating API keys, for the REST port and for other clusters. */
#include "rest/security/key_writing.h"
#include "base/clock.h"
#include "base/units.h"
#include "node/login/api_keys.h"
#include "node/login/identity.h"
#include "rest/security/replies.h"

enum { KEY_NAME_MAX_BYTES = 256 };

static const int64_t longest_life_millis = INT64_C(1000) * 365 * 86400 * 1000;

static bool read_name(const Json *body, KeyDraft *draft, Error *err)
{
    Str name = draft->name = json_get_text(body, "name");
    if (name.len == 0)
        return error_invalid_request(err, "api key name is required");
    return (name.len <= KEY_NAME_MAX_BYTES && str_trim(name).len == name.len &&
            name.ptr[0] != '_') ||
           error_invalid_request(
               err, "api key name may not have more than 256 bytes, begin with an underscore, or "
                    "begin or end with whitespace");
}

static bool read_expiration(const Json *member, KeyDraft *draft, Error *err)
{
    Str text;
    int64_t millis;
    if (!member)
        return true;
    if (!json_read_string(member, &text, err) ||
        !units_parse_millis(text, "expiration", &millis, err))
        return false;
    if (millis <= 0 || millis > longest_life_millis)
        return error_invalid_request(err, "api key expiration must be in the next 1000 years");
    draft->expiration_millis = clock_epoch_millis() + millis;
    return true;
}

static bool read_descriptors(RestCall *call, const Json *member, KeyDraft *draft, Error *err)
{
    if (member && member->type == JSON_ARRAY && member->len == 0)
        member = json_parse(call->arena, STR("{}"), err);
    draft->role_descriptors = member;
    if (!member)
        return true;
    if (!json_expect(member, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(descriptor, member)
        if (!login_check_name("role", descriptor->key, err) ||
            !json_expect(descriptor, JSON_OBJECT, err) || !role_check(descriptor, call->arena, err))
            return false;
    return true;
}

static bool check_access(const Json *access, Error *err)
{
    if (!json_expect(access, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, access)
        if (!json_key_is(member, "search"))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "the access [%.*s] is not supported",
                             STR_ARG(member->key));
    const Json *search = json_get(access, "search");
    if (!search || search->type != JSON_ARRAY || search->len == 0)
        return error_invalid_request(err, "[access] must list indices in [search]");
    JSON_FOR_EACH(entry, search)
        if (entry->type != JSON_OBJECT || json_get(entry, "privileges"))
            return error_invalid_request(
                err, "each entry of [search] must be an object with no [privileges]");
    return true;
}

static bool read_access(RestCall *call, const Json *access, KeyDraft *draft, Error *err)
{
    draft->access = access;
    if (!access)
        return true;
    if (!check_access(access, err))
        return false;
    Str privileges[] = {STR("read"), STR("read_cross_cluster"), STR("view_index_metadata")};
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_object(&out, "cross_cluster");
    login_put_or(&out, "cluster", NULL, STR("[\"cross_cluster_search\"]"));
    json_put_array(&out, "indices");
    JSON_FOR_EACH(entry, json_get(access, "search")) {
        json_begin_object(&out);
        JSON_FOR_EACH(member, entry) {
            json_key_str(&out, member->key);
            json_value(&out, member);
        }
        json_put_strings(&out, "privileges", (StrList){privileges, COUNT_OF(privileges)});
        json_end_object(&out);
    }
    json_end_array(&out);
    json_end_object(&out);
    json_end_object(&out);
    const Json *descriptors = json_from_writer(call->arena, &out, err);
    return descriptors && read_descriptors(call, descriptors, draft, err);
}

static bool read_draft(RestCall *call, bool is_new, KeyDraft *draft, Error *err)
{
    Str fields = arena_format(call->arena, "%sexpiration metadata %s", is_new ? "name " : "",
                              draft->is_cross_cluster ? "access" : "role_descriptors");
    const Json *body = security_body(call, fields.ptr, err);
    draft->owner = identity_username(call->task.caller);
    draft->metadata = security_member(body, "metadata");
    return body && (!is_new || read_name(body, draft, err)) &&
           read_expiration(security_member(body, "expiration"), draft, err) &&
           login_check_metadata(draft->metadata, err) &&
           read_descriptors(call, security_member(body, "role_descriptors"), draft, err) &&
           read_access(call, security_member(body, "access"), draft, err);
}

static bool grants_nothing(const Json *descriptors)
{
    if (!descriptors || descriptors->len == 0) /* That stands for all that the owner may do. */
        return false;
    JSON_FOR_EACH(descriptor, descriptors)
        JSON_FOR_EACH(member, descriptor)
            if (!json_key_is(member, "metadata") && !json_key_is(member, "description") &&
                !(json_is_container(member) && member->len == 0))
                return false;
    return true;
}

static bool check_is_user(const RestCall *call, const char *deed, Error *err)
{
    return !identity_key_id(call->task.caller).len ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "authentication via API key not supported: only a user can %s", deed);
}

static bool create(RestCall *call, const KeyDraft *draft, Error *err)
{
    Login made;
    if (!api_key_create(call->node, draft, call->arena, &made, err))
        return false;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_string(out, "id", made.name);
    json_put_string(out, "name", draft->name);
    if (draft->expiration_millis)
        json_put_int(out, "expiration", draft->expiration_millis);
    json_put_string(out, "api_key", made.secret);
    json_put_string(out, "encoded", login_encode(made, call->arena));
    json_end_object(out);
    return true;
}

bool security_issue_key(RestCall *call, KeyDraft draft, const Json *expiration, Error *err)
{
    draft.owner = identity_username(call->task.caller);
    return check_is_user(call, "create an API key with privileges", err) &&
           read_expiration(expiration, &draft, err) &&
           read_descriptors(call, draft.role_descriptors, &draft, err) && create(call, &draft, err);
}

static bool create_key(RestCall *call, Error *err)
{
    KeyDraft draft = {0};
    if (!read_draft(call, true, &draft, err))
        return false;
    if (identity_key_id(call->task.caller).len && !grants_nothing(draft.role_descriptors))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "creating derived api keys requires an explicit role descriptor that is "
                         "empty (has no privileges)");
    return create(call, &draft, err);
}

static bool create_cross_cluster_key(RestCall *call, Error *err)
{
    KeyDraft draft = {.is_cross_cluster = true};
    return check_is_user(call, "create a cross-cluster API key", err) &&
           read_draft(call, true, &draft, err) &&
           (draft.access || error_invalid_request(err, "[access] is required")) &&
           create(call, &draft, err);
}

static bool update(RestCall *call, KeyDraft draft, Error *err)
{
    bool has_changed;
    return check_is_user(call, "update an API key", err) && read_draft(call, false, &draft, err) &&
           api_key_update(call->node, rest_param(call, "id"), &draft, &has_changed, err) &&
           security_reply_flag(call, "updated", has_changed);
}

static bool update_key(RestCall *call, Error *err)
{
    return update(call, (KeyDraft){0}, err);
}

static bool update_cross_cluster_key(RestCall *call, Error *err)
{
    return update(call, (KeyDraft){.is_cross_cluster = true}, err);
}

ROUTE_LIST(key_writing_routes,
           {HTTP_PUT | HTTP_POST, "/_security/api_key", create_key, BODY_REQUIRED,
            SECURITY_WRITE_PARAMS, NEED_MANAGE_OWN_KEYS},
           {HTTP_PUT, "/_security/api_key/{id}", update_key, BODY_OPTIONAL, "",
            NEED_MANAGE_OWN_KEYS},
           {HTTP_POST, "/_security/cross_cluster/api_key", create_cross_cluster_key, BODY_REQUIRED,
            "", NEED_MANAGE_SECURITY},
           {HTTP_PUT, "/_security/cross_cluster/api_key/{id}", update_cross_cluster_key,
            BODY_REQUIRED, "", NEED_MANAGE_SECURITY});
