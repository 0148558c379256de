/* Applies `pretty` and `filter_path` to a response as it streams by, in chunks cut anywhere. */
#pragma once
#include "base/arena.h"
#include "base/buf.h"

typedef struct JsonReshaper JsonReshaper;

/* `filter_paths` may be empty. They take `*`, `**`, and a leading `-` to exclude. */
JsonReshaper *json_reshaper_create(Arena *arena, bool pretty, StrList filter_paths);
/* The chunks together are one valid JSON value. */
void json_reshaper_feed(JsonReshaper *shaper, Str chunk, Buf *out);
