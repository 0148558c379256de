/* `_cluster/settings`. */
#include "json/settings.h"
#include "node/node.h"
#include "rest/call.h"

static void put_layers(JsonWriter *out, const SettingLayers *layers, bool flat)
{
    json_key(out, "persistent");
    json_settings(out, &layers->persistent, flat);
    json_key(out, "transient");
    json_settings(out, &layers->transient, flat);
}

static Settings defaults_under(const SettingLayers *layers, const Node *node, Arena *arena)
{
    Settings all = {0}, shown = {0};
    SettingTable table = node_setting_table();
    VEC_FOR_EACH(setting, &table)
        if ((*setting)->fallback && !strchr((*setting)->name, '*'))
            settings_put(arena, &all, str_from((*setting)->name), str_from((*setting)->fallback));
    settings_apply(arena, &all, &node->settings);
    VEC_FOR_EACH(entry, &all)
        if (!settings_find(&layers->persistent, entry->name) &&
            !settings_find(&layers->transient, entry->name))
            settings_put_entry(arena, &shown, entry);
    return shown;
}

static bool get_cluster_settings(RestCall *call, Error *err)
{
    bool flat = false, with_defaults = false;
    if (!rest_param_bool(call, "flat_settings", &flat, err) ||
        !rest_param_bool(call, "include_defaults", &with_defaults, err))
        return false;
    SettingLayers layers = node_setting_layers(call->node, call->arena);
    json_begin_object(&call->out);
    put_layers(&call->out, &layers, flat);
    if (with_defaults) {
        Settings defaults = defaults_under(&layers, call->node, call->arena);
        json_key(&call->out, "defaults");
        json_settings(&call->out, &defaults, flat);
    }
    json_end_object(&call->out);
    return true;
}

static bool put_cluster_settings(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    SettingLayers update = {0}, applied = {0};
    bool flat = false;
    if (!body || !rest_param_bool(call, "flat_settings", &flat, err))
        return false;
    JSON_FOR_EACH(member, body) {
        bool persistent = json_key_is(member, "persistent");
        if (!persistent && !json_key_is(member, "transient"))
            return error_set(err, ERR_CONTENT_PARSE, "[cluster settings] unknown field [%.*s]",
                             STR_ARG(member->key));
        if (!json_read_settings(member, call->arena,
                                persistent ? &update.persistent : &update.transient, err))
            return false;
    }
    if (update.persistent.len + update.transient.len == 0)
        return error_invalid_request(err, "no settings to update");
    if (!node_update_settings(call->node, &update, err))
        return false;
    settings_apply(call->arena, &applied.persistent, &update.persistent);
    settings_apply(call->arena, &applied.transient, &update.transient);
    json_begin_object(&call->out);
    json_put_bool(&call->out, "acknowledged", true);
    put_layers(&call->out, &applied, flat);
    json_end_object(&call->out);
    return true;
}

ROUTE_LIST(cluster_settings_routes,
           {HTTP_GET, "/_cluster/settings", get_cluster_settings, BODY_NONE,
            "flat_settings include_defaults " REST_TIMEOUT_PARAMS, NEED_MONITOR},
           {HTTP_PUT, "/_cluster/settings", put_cluster_settings, BODY_REQUIRED,
            "flat_settings " REST_TIMEOUT_PARAMS, NEED_MANAGE});
