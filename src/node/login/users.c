#include "node/login/users.h"
#include "node/login/api_keys.h"
#include "security/builtin_roles.h"

Realm user_realm(Str name)
{
    return str_is(name, ADMINISTRATOR) ? (Realm){"reserved", "reserved"}
                                       : (Realm){"default_native", "native"};
}

static bool commit_members(Change *change, Str name, JsonWriter *members, Error *err)
{
    Str text;
    return login_record_merge(login_record(change->state, DEFINITION_USER, name), members,
                              change->scratch, &text, err) &&
           login_record_commit(change, DEFINITION_USER, name, text, err);
}

static bool commit_draft(Change *change, Str name, const UserDraft *draft, Error *err)
{
    StrMap roles = {0};
    VEC_FOR_EACH(role, &draft->roles)
        str_map_put(change->scratch, &roles, *role, role);
    JsonWriter members = {0};
    json_put_array(&members, "roles");
    VEC_FOR_EACH(role, &roles)
        json_string(&members, role->key);
    json_end_array(&members);
    login_put_or(&members, "full_name", draft->full_name, STR("null"));
    login_put_or(&members, "email", draft->email, STR("null"));
    login_put_or(&members, "metadata", draft->metadata, STR("{}"));
    json_put_bool(&members, "enabled", draft->is_enabled);
    if (draft->password_hash.len)
        json_put_string(&members, "password_hash", draft->password_hash);
    return commit_members(change, name, &members, err);
}

static bool check_not_reserved(Str name, Error *err)
{
    return !str_is(name, ADMINISTRATOR) ||
           error_invalid_request(err, "user [" ADMINISTRATOR
                                      "] is reserved and only the password can be changed");
}

bool user_put(Node *node, Str name, const UserDraft *draft, bool *is_new, Error *err)
{
    if (!login_check_name("user", name, err) || !check_not_reserved(name, err))
        return false;
    if (str_find(name, ':') != STR_NOT_FOUND)
        return error_invalid_request(err, "a user's name cannot hold a colon, which ends the "
                                          "name in a login");
    Change change = change_begin(node);
    *is_new = !login_record(change.state, DEFINITION_USER, name);
    bool ok = *is_new && !draft->password_hash.len
                  ? error_invalid_request(err, "password must be specified unless you are "
                                               "updating an existing user")
                  : commit_draft(&change, name, draft, err);
    change_end(&change);
    return ok;
}

static bool alter(Node *node, Str name, JsonWriter *members, Error *err)
{
    Change change = change_begin(node);
    bool ok = login_record(change.state, DEFINITION_USER, name)
                  ? commit_members(&change, name, members, err)
                  : error_invalid_request(err, "user [%.*s] does not exist", STR_ARG(name));
    change_end(&change);
    buf_free(&members->buf);
    return ok;
}

bool user_set_password(Node *node, Str name, Str hash, Error *err)
{
    JsonWriter members = {0};
    json_put_string(&members, "password_hash", hash);
    return alter(node, name, &members, err);
}

bool user_set_enabled(Node *node, Str name, bool is_enabled, Error *err)
{
    JsonWriter members = {0};
    json_put_bool(&members, "enabled", is_enabled);
    return alter(node, name, &members, err);
}

/* Even the removal of nothing is committed, since only a commit shows that the state was fresh. */
bool user_delete(Node *node, Str name, bool *was_found, Error *err)
{
    if (!check_not_reserved(name, err))
        return false;
    Change change = change_begin(node);
    *was_found = login_record(change.state, DEFINITION_USER, name);
    KeyList keys;
    bool ok =
        api_keys_invalidate(&change, &(KeyFilter){.owner = name}, change.scratch, &keys, err) &&
        cluster_commit_definition(node->cluster, DEFINITION_USER, name, STR_NONE, err);
    change_end(&change);
    return ok;
}

bool user_commit_administrator(Change *change, Str hash, Error *err)
{
    Str role = STR("superuser");
    UserDraft draft = {.roles = {&role, 1},
                       .metadata = json_parse(change->scratch, STR("{\"_reserved\":true}"), err),
                       .is_enabled = true,
                       .password_hash = hash};
    return commit_draft(change, STR(ADMINISTRATOR), &draft, err);
}

bool role_put(Node *node, Str name, const Json *descriptor, bool *existed, Error *err)
{
    if (json_get_str(builtin_roles(), name))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "role [%.*s] is reserved and cannot be %s",
                         STR_ARG(name), descriptor ? "modified" : "deleted");
    if (!login_check_name("role", name, err))
        return false;
    JsonWriter text = {0};
    if (descriptor)
        json_value(&text, descriptor);
    Change change = change_begin(node);
    *existed = login_record(change.state, DEFINITION_ROLE, name);
    bool ok = descriptor
                  ? login_record_commit(&change, DEFINITION_ROLE, name, buf_str(&text.buf), err)
                  : cluster_commit_definition(node->cluster, DEFINITION_ROLE, name, STR_NONE, err);
    change_end(&change);
    buf_free(&text.buf);
    return ok;
}
