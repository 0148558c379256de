#include "node/login/identity.h"
#include "node/login/api_keys.h"

void identity_write_roles(const ClusterState *state, const Json *user, JsonWriter *out)
{
    const Json *names = json_get(user, "roles");
    json_begin_object(out);
    if (names)
        JSON_FOR_EACH(name, names) {
            const Json *descriptor = login_role(state, name->text);
            if (!descriptor)
                continue;
            json_key_str(out, name->text);
            json_value(out, descriptor);
        }
    json_end_object(out);
}

static void put_user(JsonWriter *out, Str name, const Json *user, bool has_roles)
{
    json_put_object(out, "user");
    json_put_string(out, "username", name);
    json_key(out, "roles");
    json_raw(out, has_roles ? json_get(user, "roles")->text : STR("[]"));
    json_put_value(out, "full_name", json_get(user, "full_name"));
    json_put_value(out, "email", json_get(user, "email"));
    json_put_value(out, "metadata", json_get(user, "metadata"));
    json_end_object(out);
}

static Caller *finish(JsonWriter *out, Error *err)
{
    json_end_array(out);
    json_end_object(out);
    Caller *caller = caller_create(buf_str(&out->buf), err);
    buf_free(&out->buf);
    return caller;
}

Caller *identity_of_user(const ClusterState *state, Str name, Error *err)
{
    const Json *user = login_record(state, DEFINITION_USER, name);
    JsonWriter out = {0};
    json_begin_object(&out);
    put_user(&out, name, user, true);
    json_put_array(&out, "grants");
    identity_write_roles(state, user, &out);
    return finish(&out, err);
}

static void write_limits(const ClusterState *state, const Json *key, const Json *owner,
                         JsonWriter *out)
{
    const Json *then = json_get(key, "limited_by");
    JsonWriter now = {0};
    identity_write_roles(state, owner, &now);
    json_raw(out, buf_str(&now.buf));
    if (!str_equals(then->text, buf_str(&now.buf)))
        json_value(out, then);
    buf_free(&now.buf);
}

Caller *identity_of_key(const ClusterState *state, Str id, Error *err)
{
    const Json *key = login_record(state, DEFINITION_API_KEY, id);
    Str username = json_get_text(key, "username");
    const Json *owner = login_record(state, DEFINITION_USER, username);
    const Json *descriptors = json_get(key, "role_descriptors");
    JsonWriter out = {0};
    json_begin_object(&out);
    put_user(&out, username, owner, false);
    json_put_object(&out, "api_key");
    json_put_string(&out, "id", id);
    json_put_value(&out, "name", json_get(key, "name"));
    json_put_value(&out, "type", json_get(key, "type"));
    json_end_object(&out);
    json_put_array(&out, "grants");
    if (!api_key_is_cross_cluster(key))
        write_limits(state, key, owner, &out);
    json_null(&out);
    if (descriptors->len || api_key_is_cross_cluster(key))
        json_value(&out, descriptors);
    return finish(&out, err);
}

static Str described(const Caller *caller, const char *part, const char *key)
{
    return caller ? json_get_text(json_get(caller_description(caller), part), key) : STR_NONE;
}

Str identity_username(const Caller *caller)
{
    return described(caller, "user", "username");
}

Str identity_key_id(const Caller *caller)
{
    return described(caller, "api_key", "id");
}
