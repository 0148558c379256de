/* New parsed values, made from others. */
#pragma once
#include "json/writer.h"

/* A copy that points only into `arena`. */
const Json *json_copy(Arena *arena, const Json *value);
/* Parses what was written, and frees the writer. */
const Json *json_from_writer(Arena *arena, JsonWriter *out, Error *err);
/* A key and a parsed value; nothing if `value` is NULL. */
void json_put_value(JsonWriter *out, const char *key, const Json *value);
/* A key and an array of strings. */
void json_put_strings(JsonWriter *out, const char *key, StrList values);
