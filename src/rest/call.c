#include "rest/call.h"
#include "base/units.h"
#include "node/node.h"

Str rest_param(const RestCall *call, const char *name)
{
    Str wanted = str_from(name);
    for (size_t i = 0; i < call->path_param_count; i++)
        if (str_equals(call->path_params[i].name, wanted))
            return call->path_params[i].value;
    for (size_t i = call->request->params.len; i-- > 0;) {
        const HttpParam *param = &call->request->params.items[i];
        if (str_equals(param->name, wanted))
            return param->value.ptr ? param->value : STR("");
    }
    return STR_NONE;
}

StrList rest_param_list(const RestCall *call, const char *name)
{
    Str text = rest_param(call, name);
    return text.len ? arena_split(call->arena, text, ',') : (StrList){0};
}

bool rest_param_bool(const RestCall *call, const char *name, bool *value, Error *err)
{
    Str text = rest_param(call, name);
    if (!text.ptr)
        return true;
    if (text.len && !str_is(text, "true") && !str_is(text, "false"))
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "Failed to parse value [%.*s] of parameter [%s] as only [true] or [false] are allowed.",
            STR_ARG(text), name);
    *value = !str_is(text, "false");
    return true;
}

bool rest_param_int(const RestCall *call, const char *name, int64_t *value, Error *err)
{
    Str text = rest_param(call, name);
    return !text.ptr || str_to_int64(text, value) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Failed to parse int parameter [%s] with value [%.*s]", name, STR_ARG(text));
}

bool rest_param_millis(const RestCall *call, const char *name, int64_t *value, Error *err)
{
    Str text = rest_param(call, name);
    return !text.ptr || units_parse_millis(text, name, value, err);
}

bool rest_param_choice(const RestCall *call, const char *name, const char *const *choices,
                       int *value, Error *err)
{
    Json given = json_of_string(str_from(name), rest_param(call, name));
    return !given.text.ptr || json_read_choice(&given, choices, value, err);
}

bool rest_param_source(const RestCall *call, SourceFilter *filter)
{
    Str source = rest_param(call, "_source");
    StrList includes = rest_param_list(call, "_source_includes");
    StrList excludes = rest_param_list(call, "_source_excludes");
    if (!source.ptr && includes.len == 0 && excludes.len == 0)
        return false;
    *filter = (SourceFilter){
        .hidden = str_is(source, "false"), .includes = includes, .excludes = excludes};
    if (includes.len == 0 && !filter->hidden && !str_is(source, "true"))
        filter->includes = rest_param_list(call, "_source");
    return true;
}

bool rest_param_indices_options(const RestCall *call, IndicesOptions *options, Error *err)
{
    StrList states = rest_param_list(call, "expand_wildcards");
    return rest_param_bool(call, "ignore_unavailable", &options->ignore_unavailable, err) &&
           rest_param_bool(call, "allow_no_indices", &options->allow_no_indices, err) &&
           (states.len == 0 || indices_options_expand(options, states, err));
}

bool rest_indices(RestCall *call, IndicesOptions defaults, IndexList *indices, Error *err)
{
    return rest_param_indices_options(call, &defaults, err) &&
           node_resolve(call->node, rest_param_list(call, "index"), defaults, call->arena, indices,
                        err);
}

bool rest_metadata(RestCall *call, IndicesOptions defaults, IndexMetaList *indices, Error *err)
{
    return rest_param_indices_options(call, &defaults, err) &&
           resolve_indices(cluster_state(call->node->cluster, call->arena),
                           rest_param_list(call, "index"), defaults, call->arena, indices, err);
}

const Json *rest_body(RestCall *call, Error *err)
{
    static const Json empty = {.type = JSON_OBJECT, .span = 1, .text = STR_INIT("{}")};
    Str body = call->request->body;
    if (str_trim(body).len == 0)
        return &empty;
    const Json *json = json_parse_padded(call->arena, body, err);
    if (json && json->type != JSON_OBJECT) {
        error_set(err, ERR_PARSING, "Expected [START_OBJECT] but found [%s]",
                  json_token_name(json));
        return NULL;
    }
    return json;
}

void rest_put_error(JsonWriter *out, const Error *err)
{
    Error root = *err;
    root.cause_kind = ERR_NONE;
    json_put_object(out, "error");
    json_put_array(out, "root_cause");
    json_begin_object(out);
    json_error_members(out, &root);
    json_end_object(out);
    json_end_array(out);
    json_error_members(out, err);
    json_end_object(out);
}

Str rest_date_text(Arena *arena, int64_t millis)
{
    Buf text = {0};
    ValueFormat format = value_format_of(VALUE_DATE);
    value_format_key(&format, millis, &text);
    return buf_move_to_arena(&text, arena);
}

bool rest_acknowledge(RestCall *call)
{
    json_raw(&call->out, STR("{\"acknowledged\":true}"));
    return true;
}

bool rest_end_list(RestCall *call)
{
    json_end_array(&call->out);
    json_end_object(&call->out);
    return true;
}

bool rest_operation_mode(RestCall *call, bool is_stopped)
{
    json_begin_object(&call->out);
    json_put_text(&call->out, "operation_mode", is_stopped ? "STOPPED" : "RUNNING");
    json_end_object(&call->out);
    return true;
}
