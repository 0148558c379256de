#include "node/change.h"
#include "node/lifecycle/schedule.h"
#include "json/settings.h"

#define PERSISTENT STR("persistent")

int64_t node_setting_int(Node *node, const Setting *setting)
{
    pthread_mutex_lock(&node->live.lock);
    int64_t value = setting_int(setting, &node->live.current);
    pthread_mutex_unlock(&node->live.lock);
    return value;
}

bool node_setting_bool(Node *node, const Setting *setting)
{
    pthread_mutex_lock(&node->live.lock);
    bool value = setting_bool(setting, &node->live.current);
    pthread_mutex_unlock(&node->live.lock);
    return value;
}

StrList node_setting_list(Node *node, const Setting *setting, Arena *arena)
{
    pthread_mutex_lock(&node->live.lock);
    Str text = arena_copy_str(arena, setting_str(setting, &node->live.current));
    pthread_mutex_unlock(&node->live.lock);
    return arena_split(arena, text, ',');
}

static void apply_layers(Arena *arena, SettingLayers *layers, const SettingLayers *update)
{
    settings_apply(arena, &layers->persistent, &update->persistent);
    settings_apply(arena, &layers->transient, &update->transient);
}

SettingLayers node_setting_layers(Node *node, Arena *arena)
{
    SettingLayers layers = {0};
    pthread_mutex_lock(&node->live.lock);
    apply_layers(arena, &layers, &node->live.layers);
    pthread_mutex_unlock(&node->live.lock);
    return layers;
}

static Settings flatten(const Node *node, const SettingLayers *layers, Arena *arena)
{
    Settings all = {0};
    settings_apply(arena, &all, &node->settings);
    settings_apply(arena, &all, &layers->persistent);
    settings_apply(arena, &all, &layers->transient);
    return all;
}

static void install(Node *node, const SettingLayers *layers)
{
    LiveSettings *live = &node->live;
    pthread_mutex_lock(&live->lock);
    arena_reset(live->arena);
    live->layers = (SettingLayers){0};
    apply_layers(live->arena, &live->layers, layers);
    live->current = flatten(node, layers, live->arena);
    pthread_mutex_unlock(&live->lock);
}

static bool check_update(const Settings *update, const char *layer, Error *err)
{
    VEC_FOR_EACH(entry, update) {
        const Setting *setting = setting_table_find(node_setting_table(), entry->name);
        bool is_reset = entry->is_null && str_find(entry->name, '*') != STR_NOT_FOUND;
        if (!is_reset && !(setting && setting->flags & SETTING_DYNAMIC))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "%s setting [%.*s], not %s", layer,
                             STR_ARG(entry->name),
                             setting ? "dynamically updateable" : "recognized");
    }
    return settings_validate(update, node_setting_table(), err);
}

static bool store_persistent(Node *node, const Settings *settings, Error *err)
{
    JsonWriter out = {0};
    json_settings(&out, settings, true);
    bool ok = cluster_commit_definition(node->cluster, DEFINITION_SETTINGS, PERSISTENT,
                                        buf_str(&out.buf), err);
    buf_free(&out.buf);
    return ok;
}

bool node_update_settings(Node *node, const SettingLayers *update, Error *err)
{
    if (!check_update(&update->persistent, "persistent", err) ||
        !check_update(&update->transient, "transient", err))
        return false;
    Change change = change_begin(node);
    SettingLayers layers = node_setting_layers(node, change.scratch);
    apply_layers(change.scratch, &layers, update);
    Settings all = flatten(node, &layers, change.scratch);
    bool ok = lifecycle_check_settings(&all, change.scratch, err) &&
              (update->persistent.len == 0 || store_persistent(node, &layers.persistent, err));
    if (ok)
        install(node, &layers);
    change_end(&change);
    return ok;
}

bool node_load_settings(Node *node, Error *err)
{
    Arena *scratch = arena_create(NULL);
    const ClusterState *state = cluster_state(node->cluster, scratch);
    const Definition *stored =
        definitions_find(state->definitions[DEFINITION_SETTINGS], PERSISTENT);
    SettingLayers layers = {0};
    bool ok = !stored || json_read_settings(stored->body, scratch, &layers.persistent, err);
    install(node, &layers);
    arena_free(scratch);
    return ok;
}
