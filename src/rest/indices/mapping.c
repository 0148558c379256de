#include "rest/call.h"

static bool get_mapping(RestCall *call, Error *err)
{
    IndexList indices;
    if (!rest_indices(call, &indices, err))
        return false;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    VEC_FOR_EACH(index, &indices) {
        json_key_str(out, index_name(*index));
        json_begin_object(out);
        json_key(out, "mappings");
        json_raw(out, mapping_json(index_meta(*index, call->arena)->mapping));
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

/* So that a conflict in one index changes none. */
static bool check_all(IndexList indices, const Json *update, Arena *arena, Error *err)
{
    VEC_FOR_EACH(index, &indices) {
        IndexMeta *merged = index_meta_with_mapping(index_meta(*index, arena), update, err);
        if (!merged)
            return false;
        index_meta_release(merged);
    }
    return true;
}

static bool put_mapping(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    IndexList indices;
    IndicesOptions options = {.expand_open = true, .expand_closed = true};
    if (!body || !rest_param_indices_options(call, &options, err) ||
        !node_resolve(call->node, rest_param_list(call, "index"), options, call->arena, &indices,
                      err))
        return false;
    if (json_get(body, "_doc"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Types cannot be provided in put mapping requests");
    if (indices.len > 1 && !check_all(indices, body, call->arena, err))
        return false;
    VEC_FOR_EACH(index, &indices) {
        if (!index_update_mapping(*index, body, err))
            return false;
    }
    return rest_acknowledge(call);
}

#define GET_PARAMS "local master_timeout " REST_INDICES_PARAMS
#define PUT_PARAMS "write_index_only " REST_TIMEOUT_PARAMS " " REST_INDICES_PARAMS

ROUTE_LIST(mapping_routes, {HTTP_GET, "/_mapping", get_mapping, BODY_NONE, GET_PARAMS},
           {HTTP_GET, "/_mappings", get_mapping, BODY_NONE, GET_PARAMS},
           {HTTP_GET, "/{index}/_mapping", get_mapping, BODY_NONE, GET_PARAMS},
           {HTTP_GET, "/{index}/_mappings", get_mapping, BODY_NONE, GET_PARAMS},
           {HTTP_PUT | HTTP_POST, "/{index}/_mapping", put_mapping, BODY_REQUIRED, PUT_PARAMS},
           {HTTP_PUT | HTTP_POST, "/{index}/_mappings", put_mapping, BODY_REQUIRED, PUT_PARAMS});
