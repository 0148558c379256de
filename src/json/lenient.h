/* Parsing for text that a user asks to have read although it is not quite JSON. */
#pragma once
#include "json/json.h"

typedef enum JsonLeniency { JSON_DUPLICATE_KEYS = 1, JSON_TRAILING_CONTENT = 2 } JsonLeniency;

/* As json_parse, but for the JsonLeniency bits in `allowed`. */
const Json *json_parse_leniently(Arena *arena, Str text, unsigned allowed, Error *err);
