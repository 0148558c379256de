#include "cluster/names.h"
#include "cluster/template/overlay.h"
#include "node/veil/veil.h"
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
        json_raw(out, mapping_json(visible_mapping(call->node, *meta, call->arena)));
        json_end_object(out);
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

#define GET_PARAMS "local master_timeout " REST_INDICES_PARAMS
#define PUT_PARAMS "write_index_only " REST_TIMEOUT_PARAMS " " REST_INDICES_PARAMS

ROUTE_LIST(mapping_routes,
           {HTTP_GET, "/_mapping", get_mapping, BODY_NONE, GET_PARAMS, NEED_VIEW_METADATA},
           {HTTP_GET, "/_mappings", get_mapping, BODY_NONE, GET_PARAMS, NEED_VIEW_METADATA},
           {HTTP_GET, "/{index}/_mapping", get_mapping, BODY_NONE, GET_PARAMS, NEED_VIEW_METADATA},
           {HTTP_GET, "/{index}/_mappings", get_mapping, BODY_NONE, GET_PARAMS, NEED_VIEW_METADATA},
           {HTTP_PUT | HTTP_POST, "/{index}/_mapping", put_mapping, BODY_REQUIRED, PUT_PARAMS,
            NEED_MANAGE_INDEX},
           {HTTP_PUT | HTTP_POST, "/{index}/_mappings", put_mapping, BODY_REQUIRED, PUT_PARAMS,
            NEED_MANAGE_INDEX});
