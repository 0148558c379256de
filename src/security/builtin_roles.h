/* The roles that every cluster has, and that cannot be changed. */
#pragma once
#include "json/json.h"

/* An object of descriptors by name, which lasts as long as the process. */
const Json *builtin_roles(void);
