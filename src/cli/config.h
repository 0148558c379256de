/* A node's settings, from a YAML file and from flags. The file's keys are setting names, nested,
 * dotted or both. */
#pragma once
#include "base/settings.h"
#include "cli/command.h"

/* Adds those of --config, and then of the other flags. An error in the file names its line. */
bool config_gather(const Arguments *arguments, Settings *settings, Error *err);
