#include "base/log.h"
#include "cluster/allocation/settings.h"
#include "node/change.h"
#include "node/lifecycle/schedule.h"
#include "node/remote/registry.h"
#include "node/remote/settings.h"
#include "json/settings.h"

#define PERSISTENT STR("persistent")
#define TRANSIENT STR("transient")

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

Settings node_settings_now(Node *node, Arena *arena)
{
    Settings settings = {0};
    pthread_mutex_lock(&node->live.lock);
    settings_apply(arena, &settings, &node->live.current);
    pthread_mutex_unlock(&node->live.lock);
    return settings;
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
    limits_apply(node, &live->current);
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

static DefinitionEdit layer_edit(Str name, const Settings *settings, Arena *arena)
{
    JsonWriter out = {0};
    json_settings(&out, settings, true);
    Str body = buf_move_to_arena(&out.buf, arena);
    return (DefinitionEdit){DEFINITION_SETTINGS, name, settings->len ? body : STR_NONE};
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
    DefinitionEdit edits[] = {layer_edit(PERSISTENT, &layers.persistent, change.scratch),
                              layer_edit(TRANSIENT, &layers.transient, change.scratch)};
    bool names_remotes = remote_settings_are_among(&update->persistent) ||
                         remote_settings_are_among(&update->transient);
    bool ok =
        (!names_remotes || remote_settings_check(&all, change.scratch, err)) &&
        lifecycle_check_settings(&all, change.scratch, err) &&
        allocation_check_settings(&all, err) && limits_check_settings(&all, err) &&
        cluster_commit_edits(node->cluster, &(MetadataEdits){.definitions = {edits, 2, 2}}, err);
    change_end(&change);
    if (ok && names_remotes)
        remotes_await_first_attempts(node);
    return ok;
}

static Settings read_layer(const ClusterState *state, Str name, Arena *arena)
{
    const Definition *stored = definitions_find(state->definitions[DEFINITION_SETTINGS], name);
    Settings settings = {0};
    Error err;
    if (stored && !json_read_settings(stored->body, arena, &settings, &err))
        log_error("the %.*s settings cannot be read: %s", STR_ARG(name), err.reason);
    return settings;
}

void node_follow_settings(Node *node, const ClusterState *state)
{
    Arena *scratch = arena_create(NULL);
    install(node, &(SettingLayers){read_layer(state, PERSISTENT, scratch),
                                   read_layer(state, TRANSIENT, scratch)});
    Settings now = node_settings_now(node, scratch);
    remotes_configure(node->remotes, &now);
    arena_free(scratch);
}

void node_forget_transient_settings(Node *node, const ClusterState *state)
{
    size_t others =
        state->members->len - (members_find(state->members, str_from(node->id)) != NULL);
    if (others > 0 || !definitions_find(state->definitions[DEFINITION_SETTINGS], TRANSIENT))
        return;
    Error err;
    cluster_begin_editing(node->cluster);
    if (!cluster_commit_definition(node->cluster, DEFINITION_SETTINGS, TRANSIENT, STR_NONE, &err))
        log_warn("the transient settings stay: %s", err.reason);
    cluster_end_editing(node->cluster);
}
