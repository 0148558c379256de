/* The node's settings for snapshots. */
#pragma once
#include "base/settings.h"

extern const Setting setting_path_repo, setting_slm_interval;
