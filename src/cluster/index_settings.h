/* The settings that an index may have. */
#pragma once
#include "base/settings.h"
#include "mapping/series.h"
#include "json/json.h"

extern const Setting setting_shard_count, setting_replica_count, setting_auto_expand_replicas,
    setting_hidden, setting_index_uuid, setting_creation_date, setting_provided_name,
    setting_version_created, setting_default_pipeline, setting_final_pipeline;

SettingTable index_setting_table(void);
/* Reads the settings of a request, in which the prefix `index.` is optional, and validates them. */
bool index_settings_parse(const Json *json, Arena *arena, Settings *settings, Error *err);
