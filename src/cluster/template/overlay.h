/* Lays one `mappings` object over another, as text. Only the result has to be a valid mapping. */
#pragma once
#include "json/json.h"

const Json *mappings_overlay(const Json *lower, const Json *upper, Arena *arena, Error *err);
