/* `_scripts/{id}`. */
#include "node/admin/scripts.h"
#include "rest/call.h"

/* A script is compiled only if the request names its context. */
static bool check_compiles(RestCall *call, const ScriptSpec *spec, Error *err)
{
    Str name = rest_param(call, "context");
    ScriptContext context = SCRIPT_FOR_TEST;
    if (str_is(spec->lang, "mustache"))
        return !name.ptr || str_is(name, "template") ||
               error_set(err, ERR_ILLEGAL_ARGUMENT, "mustache does not support the context [%.*s]",
                         STR_ARG(name));
    if (name.ptr)
        return script_context_find(name, &context, err) &&
               script_compile(spec, context, call->arena, err);
    return str_is(spec->lang, "painless") ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "unable to put stored script with unsupported lang [%.*s]",
                     STR_ARG(spec->lang));
}

static bool put_script(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err), *script = json_get(body, "script");
    if (!body)
        return false;
    if (!script || body->len != 1)
        return error_set(err, ERR_PARSING, "the body must have the one member [script]");
    ScriptSpec spec;
    Str id = rest_param(call, "id");
    if (!script_spec_parse(script, &spec, err))
        return false;
    if (!spec.lang.len || !spec.source.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "must specify %s for stored script",
                         spec.source.len ? "lang" : "source");
    if (str_find(id, '#') != STR_NOT_FOUND)
        return error_invalid_request(err, "id cannot contain '#' for stored script");
    const Json *source = json_get(script, "source");
    if (source && source->type == JSON_OBJECT) {
        JsonWriter compact = {0};
        json_value(&compact, source);
        spec.source = buf_move_to_arena(&compact.buf, call->arena);
    }
    return check_compiles(call, &spec, err) &&
           node_put_script(call->node, id, spec.lang, spec.source, err) && rest_acknowledge(call);
}

static bool get_script(RestCall *call, UNUSED Error *err)
{
    Str id = rest_param(call, "id");
    const Json *script = node_find_script(call->node, id, call->arena);
    json_begin_object(&call->out);
    json_put_string(&call->out, "_id", id);
    json_put_bool(&call->out, "found", script != NULL);
    if (script) {
        json_key(&call->out, "script");
        json_value(&call->out, script);
    }
    json_end_object(&call->out);
    call->status = script ? 200 : 404;
    return true;
}

static bool delete_script(RestCall *call, Error *err)
{
    return node_delete_script(call->node, rest_param(call, "id"), err) && rest_acknowledge(call);
}

ROUTE_LIST(stored_script_routes,
           {HTTP_PUT | HTTP_POST, "/_scripts/{id}", put_script, BODY_REQUIRED,
            "context " REST_TIMEOUT_PARAMS, NEED_MANAGE},
           {HTTP_PUT | HTTP_POST, "/_scripts/{id}/{context}", put_script, BODY_REQUIRED,
            REST_TIMEOUT_PARAMS, NEED_MANAGE},
           {HTTP_GET, "/_scripts/{id}", get_script, BODY_NONE, "master_timeout", NEED_MANAGE},
           {HTTP_DELETE, "/_scripts/{id}", delete_script, BODY_NONE, REST_TIMEOUT_PARAMS,
            NEED_MANAGE});
