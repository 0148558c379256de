/* Opening, closing and blocking indices. */
#include "rest/indices/common.h"

static bool set_closed(RestCall *call, bool closed, Error *err)
{
    IndicesOptions defaults = {
        .allow_no_indices = true, .expand_open = closed, .expand_closed = !closed};
    IndexSelection selection;
    IndexMetaList indices;
    int copies;
    if (!wanted_copies_read(call, &copies, err) ||
        !selection_read(call, defaults, &selection, err) ||
        !selection_check_named(call, &selection, err) ||
        !node_set_closed(call->node, selection, closed, call->arena, &indices, err))
        return false;
    bool met = true;
    VEC_FOR_EACH(meta, &indices)
        met &= wanted_copies_await(call, copies, *meta);
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_bool(out, "acknowledged", true);
    json_put_bool(out, "shards_acknowledged", met);
    if (closed) {
        json_put_object(out, "indices");
        VEC_FOR_EACH(meta, &indices) {
            json_key_str(out, (*meta)->name);
            json_raw(out, STR("{\"closed\":true}"));
        }
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

static bool open_indices(RestCall *call, Error *err)
{
    return set_closed(call, false, err);
}

static bool close_indices(RestCall *call, Error *err)
{
    return set_closed(call, true, err);
}

static bool set_block(RestCall *call, Error *err)
{
    bool adds = call->request->method == HTTP_PUT;
    const Setting *block = block_setting(rest_param(call, "block"));
    if (!block || block == &setting_block_allow_delete)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "No block found with name %.*s",
                         STR_ARG(rest_param(call, "block")));
    SettingsUpdate update = {0};
    settings_put_entry(
        call->arena, &update.settings,
        &(SettingEntry){.name = str_from(block->name), .value = STR("true"), .is_null = !adds});
    IndexSelection selection;
    IndexMetaList indices;
    if (!selection_read(call, INDICES_OPTIONS_DEFAULT, &selection, err) ||
        !selection_check_named(call, &selection, err) ||
        !node_alter_settings(call->node, selection, &update, call->arena, &indices, err))
        return false;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_bool(out, "acknowledged", true);
    if (adds)
        json_put_bool(out, "shards_acknowledged", true);
    json_put_array(out, "indices");
    VEC_FOR_EACH(meta, &indices) {
        json_begin_object(out);
        json_put_string(out, "name", (*meta)->name);
        json_put_bool(out, adds ? "blocked" : "unblocked", true);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}

#define BLOCK_PARAMS REST_TIMEOUT_PARAMS " " REST_INDICES_PARAMS
#define OPEN_PARAMS BLOCK_PARAMS " wait_for_active_shards"

ROUTE_LIST(access_routes,
           {HTTP_POST, "/{index}/_open", open_indices, BODY_NONE, OPEN_PARAMS, NEED_MANAGE_INDEX},
           {HTTP_POST, "/{index}/_close", close_indices, BODY_NONE, OPEN_PARAMS, NEED_MANAGE_INDEX},
           {HTTP_PUT | HTTP_DELETE, "/{index}/_block/{block}", set_block, BODY_NONE, BLOCK_PARAMS,
            NEED_MANAGE_INDEX});
