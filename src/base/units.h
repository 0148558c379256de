/* Durations such as `30s` and sizes such as `1.5mb`. `name` is what an error calls the value. */
#pragma once
#include "base/arena.h"

/* `-1` gives -1. */
bool units_parse_millis(Str text, const char *name, int64_t *millis, Error *err);
bool units_parse_bytes(Str text, const char *name, int64_t *bytes, Error *err);

typedef struct UnitsText {
    char text[32];
} UnitsText;

UnitsText units_format_millis(int64_t millis);
UnitsText units_format_bytes(int64_t bytes);
