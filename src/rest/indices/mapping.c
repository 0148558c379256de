#include "cluster/names.h"
#include "cluster/template/overlay.h"
#include "rest/indices/common.h"

static bool get_mapping(RestCall *call, Error *err)
{
    IndexMetaList indices;
    if (!rest_metadata(call, INDICES_OPTIONS_METADATA(ACCESS_READ_METADATA), &indices, err))
        return false;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    VEC_FOR_EACH(meta, &indices) {
        json_key_str(out, (*meta)->name);
        json_begin_object(out);
        json_key(out, "mappings");
        json_raw(out, mapping_json((*meta)->mapping));
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

static void put_field(JsonWriter *out, Str name, const Json *field)
{
    json_key_str(out, name);
    json_begin_object(out);
    json_put_string(out, "full_name", name);
    json_put_object(out, "mapping");
    json_key_str(out, field->key);
    json_value(out, field);
    json_end_object(out);
    json_end_object(out);
}

/* The leaves and multi-fields under `parent` whose full names match. */
static void put_fields(JsonWriter *out, const Json *parent, Str path, StrList patterns,
                       Arena *arena)
{
    const Json *children = json_get(parent, "properties");
    if (!children && !(children = json_get(parent, "fields")))
        return;
    JSON_FOR_EACH(field, children) {
        Str name = arena_format(arena, "%.*s%s%.*s", STR_ARG(path), path.len ? "." : "",
                                STR_ARG(field->key));
        if (!mapping_json_is_object(field) && names_select(patterns, name))
            put_field(out, name, field);
        put_fields(out, field, name, patterns, arena);
    }
}

static bool get_field_mapping(RestCall *call, Error *err)
{
    IndexMetaList indices;
    bool with_defaults = false;
    if (!rest_param_bool(call, "include_defaults", &with_defaults, err) ||
        !rest_metadata(call, INDICES_OPTIONS_METADATA(ACCESS_READ_METADATA), &indices, err))
        return false;
    if (with_defaults)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[include_defaults] is not supported for the mapping of a field");
    StrList patterns = rest_param_list(call, "fields");
    Arena *scratch = arena_create_child(call->arena);
    JsonWriter *out = &call->out;
    json_begin_object(out);
    VEC_FOR_EACH(meta, &indices) {
        const Json *root = json_parse(scratch, mapping_json((*meta)->mapping), err);
        if (!root || !task_check(&call->task, err))
            return false;
        json_key_str(out, (*meta)->name);
        json_begin_object(out);
        json_put_object(out, "mappings");
        put_fields(out, root, STR_NONE, patterns, scratch);
        json_end_object(out);
        json_end_object(out);
        arena_reset(scratch);
    }
    json_end_object(out);
    return true;
}

static bool put_mapping(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    IndexSelection selection;
    bool writers_only = false;
    if (!body || !rest_param_bool(call, "write_index_only", &writers_only, err) ||
        !selection_read(call, (IndicesOptions){.expand_open = true, .expand_closed = true},
                        &selection, err))
        return false;
    if (json_get(body, "_doc"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Types cannot be provided in put mapping requests");
    return node_alter_mappings(call->node, selection, body, writers_only, err) &&
           rest_acknowledge(call);
}

#define FIELD_PARAMS "include_defaults " REST_INDICES_PARAMS
#define GET_PARAMS "local master_timeout " REST_INDICES_PARAMS
#define PUT_PARAMS "write_index_only " REST_TIMEOUT_PARAMS " " REST_INDICES_PARAMS

ROUTE_LIST(mapping_routes, {HTTP_GET, "/_mapping", get_mapping, BODY_NONE, GET_PARAMS},
           {HTTP_GET, "/_mappings", get_mapping, BODY_NONE, GET_PARAMS},
           {HTTP_GET, "/{index}/_mapping", get_mapping, BODY_NONE, GET_PARAMS},
           {HTTP_GET, "/{index}/_mappings", get_mapping, BODY_NONE, GET_PARAMS},
           {HTTP_GET, "/_mapping/field/{fields}", get_field_mapping, BODY_NONE, FIELD_PARAMS},
           {HTTP_GET, "/{index}/_mapping/field/{fields}", get_field_mapping, BODY_NONE,
            FIELD_PARAMS},
           {HTTP_PUT | HTTP_POST, "/{index}/_mapping", put_mapping, BODY_REQUIRED, PUT_PARAMS},
           {HTTP_PUT | HTTP_POST, "/{index}/_mappings", put_mapping, BODY_REQUIRED, PUT_PARAMS});
