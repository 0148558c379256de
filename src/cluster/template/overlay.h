/* Lays `mappings` objects over each other, as text. Only the result has to be a valid mapping. */
#pragma once
#include "base/vec.h"
#include "json/json.h"

/* The lowest first. */
typedef VEC(const Json *) MappingLayers;

const Json *mappings_overlay(MappingLayers layers, Arena *arena, Error *err);
