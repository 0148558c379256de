/* The YAML configuration file. Its keys are setting names, nested, dotted or both. */
#pragma once
#include "base/settings.h"

/* Adds the file's settings. An error names the file and the line. */
bool config_read(const char *path, Arena *arena, Settings *settings, Error *err);
