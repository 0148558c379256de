/* Creating, describing and deleting indices. */
#include "node/admin/create.h"
#include "node/node.h"
#include "node/veil/veil.h"
#include "rest/indices/common.h"
#include "rest/indices/describe.h"
#include "security/warrant.h"

static bool create_index(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    IndexRecipe recipe = {0};
    int copies;
    bool templated = true;
    if (!body || !wanted_copies_read(call, &copies, err) ||
        !rest_param_bool(call, "apply_templates", &templated, err) ||
        !recipe_from_body(body, NULL, "create index", call->arena, &recipe, err))
        return false;
    const IndexMeta *meta = (templated ? node_create_index : node_create_exactly)(
        call->node, rest_param(call, "index"), &recipe, call->arena, err);
    return meta && reply_created(call, meta, copies);
}

static bool wants_feature(StrList features, const char *name)
{
    VEC_FOR_EACH(feature, &features) {
        if (str_is(*feature, name))
            return true;
    }
    return features.len == 0;
}

static bool get_index(RestCall *call, Error *err)
{
    IndexMetaList indices;
    IndicesOptions options = INDICES_OPTIONS_METADATA(ACCESS_READ_METADATA);
    options.expand_closed = false;
    SettingsView view;
    StrList features = rest_param_list(call, "features");
    VEC_FOR_EACH(feature, &features) {
        if (!str_is(*feature, "aliases") && !str_is(*feature, "mappings") &&
            !str_is(*feature, "settings"))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "Invalid features specified [%.*s]",
                             STR_ARG(*feature));
    }
    if (!settings_view_read(call, &view, err) || !rest_metadata(call, options, &indices, err))
        return false;
    JsonWriter *out = &call->out;
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    json_begin_object(out);
    VEC_FOR_EACH(index, &indices) {
        const IndexMeta *meta = *index;
        json_key_str(out, meta->name);
        json_begin_object(out);
        json_key(out, "aliases");
        aliases_write(wants_feature(features, "aliases")
                          ? warrant_visible_aliases(state, meta->name, &meta->aliases, call->arena)
                          : &(Aliases){0},
                      out);
        json_key(out, "mappings");
        json_raw(out, wants_feature(features, "mappings")
                          ? mapping_json(visible_mapping(call->node, meta, call->arena))
                          : STR("{}"));
        settings_view_put(&view, wants_feature(features, "settings") ? meta : &(IndexMeta){0},
                          call->arena, out);
        const DataStream *owner = cluster_state_owner(state, meta->name);
        if (owner)
            json_put_string(out, "data_stream", owner->name);
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

static bool delete_index(RestCall *call, Error *err)
{
    IndexSelection selection;
    return selection_read(call, INDICES_OPTIONS_METADATA(ACCESS_DROP), &selection, err) &&
           selection_check_named(call, &selection, err) &&
           node_delete_indices(call->node, selection, err) && rest_acknowledge(call);
}

ROUTE_LIST(index_routes,
           {HTTP_PUT, "/{index}", create_index, BODY_OPTIONAL,
            "wait_for_active_shards apply_templates " REST_TIMEOUT_PARAMS, NEED_CREATE_INDEX},
           {HTTP_GET | HTTP_HEAD, "/{index}", get_index, BODY_NONE,
            "features flat_settings include_defaults local master_timeout " REST_INDICES_PARAMS,
            NEED_VIEW_METADATA},
           {HTTP_DELETE, "/{index}", delete_index, BODY_NONE,
            REST_TIMEOUT_PARAMS " " REST_INDICES_PARAMS, NEED_DELETE_INDEX});
