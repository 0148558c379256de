/* The node's settings as they stand now: those it started with, under the cluster's persistent
 * ones, under the transient ones. A setting that may change has SETTING_DYNAMIC in node/settings.c,
 * and is read here each time it is needed. Safe from any thread. */
#pragma once
#include "cluster/state.h"
#include "node/settings.h"
#include <pthread.h>

typedef struct Node Node;

typedef struct SettingLayers {
    Settings persistent, transient;
} SettingLayers;

typedef struct LiveSettings {
    pthread_mutex_t lock;
    Arena *arena;
    SettingLayers layers;
    Settings current;
} LiveSettings;

int64_t node_setting_int(Node *node, const Setting *setting);
bool node_setting_bool(Node *node, const Setting *setting);
StrList node_setting_list(Node *node, const Setting *setting, Arena *arena);

/* Copies in `arena`. */
SettingLayers node_setting_layers(Node *node, Arena *arena);
Settings node_settings_now(Node *node, Arena *arena);
/* For the whole cluster. A null entry resets a setting. */
bool node_update_settings(Node *node, const SettingLayers *update, Error *err);
void node_follow_settings(Node *node, const ClusterState *state);
/* At the start: transient settings end once every node has stopped. */
void node_forget_transient_settings(Node *node, const ClusterState *state);
