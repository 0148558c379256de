/* Reading and rewriting definitions. What is absent, or of another type, counts as empty. */
#pragma once
#include "json/compose.h"

/* An object without members in place of NULL or a scalar, so that it can be walked. */
const Json *or_empty(const Json *value);
/* The member at a path of keys with slashes between them, or NULL. */
const Json *member_at(const Json *object, const char *path);
Str text_at(const Json *object, const char *path);
bool is_true_at(const Json *object, const char *path);

/* `patterns` are globs with spaces between them. */
bool matches_any(Str name, const char *patterns);
const Json *with_only(const Json *object, const char *patterns, Arena *arena);
const Json *without(const Json *object, const char *patterns, Arena *arena);
const Json *with_member(const Json *object, const char *key, const Json *value, Arena *arena);
/* Parses and frees what we wrote from parsed values. */
const Json *parse_written(JsonWriter *out, Arena *arena);
