#include "rest/security/replies.h"
#include "node/login/records.h"

const Json *security_body(RestCall *call, const char *fields, Error *err)
{
    const Json *body = rest_body(call, err);
    if (!body) {
        /* The parser may quote what it stumbled on, which may be a password. */
        if (err->kind == ERR_CONTENT_PARSE && strstr(fields, "password"))
            error_set(err, ERR_CONTENT_PARSE, "the body is not a valid JSON object");
        return NULL;
    }
    StrList known = arena_split(call->arena, str_from(fields), ' ');
    JSON_FOR_EACH(member, body) {
        bool is_known = false;
        VEC_FOR_EACH(field, &known)
            is_known |= str_equals(*field, member->key);
        if (!is_known) {
            error_set(err, ERR_CONTENT_PARSE, "the field [%.*s] is not supported here",
                      STR_ARG(member->key));
            return NULL;
        }
    }
    return body;
}

const Json *security_member(const Json *body, const char *key)
{
    const Json *member = json_get(body, key);
    return member && member->type != JSON_NULL ? member : NULL;
}

bool security_reply_flag(RestCall *call, const char *key, bool value)
{
    json_begin_object(&call->out);
    json_put_bool(&call->out, key, value);
    json_end_object(&call->out);
    return true;
}

static void write_as_array(JsonWriter *out, const Json *value)
{
    if (value->type != JSON_ARRAY)
        json_begin_array(out);
    json_value(out, value);
    if (value->type != JSON_ARRAY)
        json_end_array(out);
}

static void write_index_entry(JsonWriter *out, const Json *entry)
{
    json_begin_object(out);
    JSON_FOR_EACH(member, entry) {
        json_key_str(out, member->key);
        if (json_key_is(member, "names") || json_key_is(member, "privileges"))
            write_as_array(out, member);
        else if (json_key_is(member, "query") && member->type == JSON_OBJECT)
            json_string(out, member->text);
        else
            json_value(out, member);
    }
    if (!json_get(entry, "allow_restricted_indices"))
        json_put_bool(out, "allow_restricted_indices", false);
    json_end_object(out);
}

void security_write_role(JsonWriter *out, const Json *descriptor)
{
    static const struct {
        const char *key;
        Str value;
    } defaults[] = {
        {"cluster", STR_INIT("[]")},      {"indices", STR_INIT("[]")},
        {"applications", STR_INIT("[]")}, {"run_as", STR_INIT("[]")},
        {"metadata", STR_INIT("{}")},     {"transient_metadata", STR_INIT("{\"enabled\":true}")},
    };
    json_begin_object(out);
    bool has_indices = false;
    JSON_FOR_EACH(member, descriptor) {
        if (!json_key_is(member, "indices") && !json_key_is(member, "index")) {
            json_key_str(out, member->key);
            json_value(out, member);
            continue;
        }
        has_indices = true;
        json_put_array(out, "indices");
        JSON_FOR_EACH(entry, member)
            write_index_entry(out, entry);
        json_end_array(out);
    }
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (strcmp(defaults[i].key, "indices") == 0 ? !has_indices
                                                    : !json_get(descriptor, defaults[i].key))
            login_put_or(out, defaults[i].key, NULL, defaults[i].value);
    json_end_object(out);
}
