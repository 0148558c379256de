/* The node's settings as they stand now: those it started with, under the cluster's persistent
 * ones, under the transient ones. A setting that may change has SETTING_DYNAMIC in node/settings.c,
 * and is read here each time it is needed. Safe from any thread. */
#pragma once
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

/* A copy in `arena`. */
SettingLayers node_setting_layers(Node *node, Arena *arena);
/* A null entry resets a setting. Persistent ones are durable on return. */
bool node_update_settings(Node *node, const SettingLayers *update, Error *err);
/* At the start: reads the persistent ones. */
bool node_load_settings(Node *node, Error *err);
