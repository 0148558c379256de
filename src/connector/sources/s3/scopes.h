/* Which objects the `s3` source lists: its advanced rules, or else its buckets. */
#pragma once
#include "base/vec.h"
#include "json/json.h"

typedef struct Scope {
    Str bucket, prefix;
    StrList extensions; /* With their dots. None for any. */
} Scope;

typedef VEC(Scope) Scopes;

/* `rules` is an array of {bucket, prefix, extension}. */
bool scopes_read(const Json *rules, Arena *arena, Scopes *scopes, Error *err);
/* Whether the scope `at` is the first to hold this key of its bucket, so that none is listed twice.
 */
bool scopes_assign(const Scopes *scopes, size_t at, Str key);
