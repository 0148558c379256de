/* The settings, mappings and options that a data stream lays over its template's. */
#include "cluster/index_settings.h"
#include "node/node.h"
#include "rest/streams/common.h"
#include "json/compose.h"
#include "json/settings.h"

static bool write_settings(RestCall *call, const ClusterState *state, const DataStream *stream,
                           Error *err)
{
    Catalog catalog = catalog_of(state);
    IndexRecipe recipe;
    if (!stream_recipe(&catalog, stream, call->arena, &recipe, err))
        return false;
    json_key(&call->out, "effective_settings");
    json_settings(&call->out, &recipe.settings, false);
    return put_stream_settings(call, stream, err);
}

static bool write_mappings(RestCall *call, const ClusterState *state, const DataStream *stream,
                           Error *err)
{
    Catalog catalog = catalog_of(state);
    IndexRecipe recipe;
    if (!stream_recipe(&catalog, stream, call->arena, &recipe, err) ||
        !recipe_try(&recipe, true, call->arena, err))
        return false;
    put_stream_mappings(call, stream);
    json_put_value(&call->out, "effective_mappings", recipe.mappings);
    return true;
}

static bool write_options(RestCall *call, const ClusterState *state UNUSED,
                          const DataStream *stream, Error *err UNUSED)
{
    json_put_value(&call->out, "options", stream->options);
    return true;
}

static void put_setting_names(const Settings *update, const char *key, bool reaching,
                              JsonWriter *out)
{
    json_put_array(out, key);
    VEC_FOR_EACH(entry, update)
        if (stream_setting_reaches_indices(entry->name) == reaching)
            json_string(out, entry->name);
    json_end_array(out);
}

static bool write_new_settings(RestCall *call, const ClusterState *state, const DataStream *stream,
                               Error *err)
{
    JsonWriter *out = &call->out;
    const Json *body = rest_body(call, err);
    Settings update = {0};
    if (!body || !index_settings_parse(body, call->arena, &update, err))
        return false;
    json_put_bool(out, "applied_to_data_stream", true);
    json_put_object(out, "index_settings_results");
    put_setting_names(&update, "applied_to_data_stream_only", false, out);
    put_setting_names(&update, "applied_to_data_stream_and_backing_indices", true, out);
    json_end_object(out);
    return write_settings(call, state, stream, err);
}

static bool write_new_mappings(RestCall *call, const ClusterState *state, const DataStream *stream,
                               Error *err)
{
    json_put_bool(&call->out, "applied_to_data_stream", true);
    return write_mappings(call, state, stream, err);
}

static bool names_settings(const RestCall *call)
{
    return str_is(call->request->segments.items[2], "_settings");
}

static bool get_recipe_part(RestCall *call, Error *err)
{
    return reply_named_streams(call, names_settings(call) ? write_settings : write_mappings, err);
}

static bool put_recipe_part(RestCall *call, Error *err)
{
    bool settings = names_settings(call);
    DataStreams altered;
    json_begin_object(&call->out);
    bool ok = alter_named_streams(call, settings ? PART_SETTINGS : PART_MAPPINGS, &altered, err) &&
              put_streams(call, cluster_state(call->node->cluster, call->arena), altered,
                          settings ? write_new_settings : write_new_mappings, err);
    json_end_object(&call->out);
    return ok;
}

static bool get_options(RestCall *call, Error *err)
{
    return reply_named_streams(call, write_options, err);
}

static bool alter_options(RestCall *call, Error *err)
{
    DataStreams altered;
    return alter_named_streams(call, PART_OPTIONS, &altered, err) && rest_acknowledge(call);
}

#define PUT_PARAMS STREAM_PARAMS " dry_run"

ROUTE_LIST(stream_override_routes,
           {HTTP_GET, "/_data_stream/{name}/_settings", get_recipe_part, BODY_NONE, STREAM_PARAMS,
            NEED_VIEW_METADATA},
           {HTTP_PUT, "/_data_stream/{name}/_settings", put_recipe_part, BODY_REQUIRED, PUT_PARAMS,
            NEED_MANAGE_INDEX},
           {HTTP_GET, "/_data_stream/{name}/_mappings", get_recipe_part, BODY_NONE, STREAM_PARAMS,
            NEED_VIEW_METADATA},
           {HTTP_PUT, "/_data_stream/{name}/_mappings", put_recipe_part, BODY_REQUIRED, PUT_PARAMS,
            NEED_MANAGE_INDEX},
           {HTTP_GET, "/_data_stream/{name}/_options", get_options, BODY_NONE, STREAM_PARAMS,
            NEED_VIEW_METADATA},
           {HTTP_PUT, "/_data_stream/{name}/_options", alter_options, BODY_OPTIONAL, STREAM_PARAMS,
            NEED_MANAGE_INDEX},
           {HTTP_DELETE, "/_data_stream/{name}/_options", alter_options, BODY_NONE, STREAM_PARAMS,
            NEED_MANAGE_INDEX});
