#pragma once
#include "base/settings.h"

extern const Setting setting_log_format;

/* Before any thread starts. Returns whether the log is JSON. */
bool log_format_apply(const Settings *settings);
