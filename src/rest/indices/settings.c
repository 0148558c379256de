#include "json/settings.h"
#include "cluster/index_settings.h"
#include "cluster/names.h"
#include "node/version.h"
#include "rest/indices/common.h"
#include "rest/indices/describe.h"

bool settings_view_read(const RestCall *call, SettingsView *view, Error *err)
{
    *view = (SettingsView){.names = rest_param_list(call, "name")};
    return rest_param_bool(call, "flat_settings", &view->flat, err) &&
           rest_param_bool(call, "human", &view->human, err) &&
           rest_param_bool(call, "include_defaults", &view->with_defaults, err);
}

static Settings shown_settings(const SettingsView *view, const IndexMeta *meta, Arena *arena)
{
    Settings shown = {0};
    VEC_FOR_EACH(entry, &meta->settings) {
        if (names_select(view->names, entry->name))
            settings_put_entry(arena, &shown, entry);
    }
    if (view->human && settings_find(&shown, str_from(setting_creation_date.name)))
        settings_put(arena, &shown, STR("index.creation_date_string"),
                     rest_date_text(arena, setting_int(&setting_creation_date, &shown)));
    if (view->human && settings_find(&shown, str_from(setting_version_created.name)))
        settings_put(arena, &shown, STR("index.version.created_string"), STR(API_VERSION));
    return shown;
}

static Settings shown_defaults(const SettingsView *view, const IndexMeta *meta, Arena *arena)
{
    Settings shown = {0};
    SettingTable table = index_setting_table();
    VEC_FOR_EACH(setting, &table) {
        Str name = str_from((*setting)->name);
        if ((*setting)->fallback && names_select(view->names, name) &&
            !settings_find(&meta->settings, name))
            settings_put(arena, &shown, name, str_from((*setting)->fallback));
    }
    if (mapping_is_time_series(meta->mapping)) {
        static const char *const order[][2] = {{"index.sort.field", "_tsid,@timestamp"},
                                               {"index.sort.order", "asc,desc"}};
        for (size_t i = 0; i < COUNT_OF(order); i++) {
            SettingEntry entry = {.name = str_from(order[i][0]), .value = str_from(order[i][1])};
            entry.list = arena_split(arena, entry.value, ',');
            if (names_select(view->names, entry.name))
                settings_put_entry(arena, &shown, &entry);
        }
    }
    return shown;
}

/* Whether the view shows anything of this index. */
static bool settings_view_shows(const SettingsView *view, const IndexMeta *meta, Arena *arena)
{
    return view->with_defaults || shown_settings(view, meta, arena).len;
}

void settings_view_put(const SettingsView *view, const IndexMeta *meta, Arena *arena,
                       JsonWriter *out)
{
    Settings shown = shown_settings(view, meta, arena);
    json_key(out, "settings");
    json_settings(out, &shown, view->flat);
    if (view->with_defaults) {
        shown = shown_defaults(view, meta, arena);
        json_key(out, "defaults");
        json_settings(out, &shown, view->flat);
    }
}

static bool get_settings(RestCall *call, Error *err)
{
    IndexMetaList indices;
    SettingsView view;
    if (!settings_view_read(call, &view, err) ||
        !rest_metadata(call, INDICES_OPTIONS_METADATA(ACCESS_READ_METADATA), &indices, err))
        return false;
    json_begin_object(&call->out);
    VEC_FOR_EACH(index, &indices) {
        const IndexMeta *meta = *index;
        if (!settings_view_shows(&view, meta, call->arena))
            continue;
        json_key_str(&call->out, meta->name);
        json_begin_object(&call->out);
        settings_view_put(&view, meta, call->arena, &call->out);
        json_end_object(&call->out);
    }
    json_end_object(&call->out);
    return true;
}

static bool put_settings(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    if (!body)
        return false;
    const Json *wrapped = body->len == 1 ? json_get(body, "settings") : NULL;
    SettingsUpdate update = {0};
    IndexSelection selection;
    IndexMetaList indices;
    if (!rest_param_bool(call, "preserve_existing", &update.preserve_existing, err) ||
        !rest_param_bool(call, "reopen", &update.reopen, err) ||
        !index_settings_parse(wrapped ? wrapped : body, call->arena, &update.settings, err) ||
        !selection_read(call, (IndicesOptions){.expand_open = true, .expand_closed = true},
                        &selection, err))
        return false;
    if (update.settings.len == 0)
        return error_invalid_request(err, "no settings to update");
    return node_alter_settings(call->node, selection, &update, call->arena, &indices, err) &&
           rest_acknowledge(call);
}

#define GET_PARAMS "flat_settings include_defaults local master_timeout " REST_INDICES_PARAMS
#define PUT_PARAMS \
    "flat_settings preserve_existing reopen " REST_TIMEOUT_PARAMS " " REST_INDICES_PARAMS

ROUTE_LIST(settings_routes,
           {HTTP_GET, "/_settings", get_settings, BODY_NONE, GET_PARAMS, NEED_VIEW_SETTINGS},
           {HTTP_GET, "/_settings/{name}", get_settings, BODY_NONE, GET_PARAMS, NEED_VIEW_SETTINGS},
           {HTTP_GET, "/{index}/_settings", get_settings, BODY_NONE, GET_PARAMS,
            NEED_VIEW_SETTINGS},
           {HTTP_GET, "/{index}/_settings/{name}", get_settings, BODY_NONE, GET_PARAMS,
            NEED_VIEW_SETTINGS},
           {HTTP_PUT, "/_settings", put_settings, BODY_REQUIRED, PUT_PARAMS, NEED_MANAGE_INDEX},
           {HTTP_PUT, "/{index}/_settings", put_settings, BODY_REQUIRED, PUT_PARAMS,
            NEED_MANAGE_INDEX});
