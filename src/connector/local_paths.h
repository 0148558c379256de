/* What sources may read of the node's own file system. */
#pragma once
#include "base/allowed_path.h"
#include "node/settings.h"

static inline const AllowedPaths *connector_allowed_paths(const Settings *node_settings,
                                                          Arena *arena)
{
    return allowed_paths_create(arena, setting_connector_paths.name,
                                setting_list(&setting_connector_paths, node_settings, arena),
                                setting_str(&setting_path_data, node_settings));
}
