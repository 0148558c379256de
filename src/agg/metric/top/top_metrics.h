#pragma once
#include "base/settings.h"

extern const Setting setting_top_metrics_max_size;
