/* Hits within JSON that is written whole, as `top_hits` are. Once that text is large, each further
 * hit is left as a gap, and is fetched only when the reader gets to it. */
#pragma once
#include "fetch/hit_writer.h"

typedef struct LateHits LateHits;

LateHits *late_hits_create(bool total_as_int, Arena *arena);
/* Whether a hit at the end of `text` is better left for later. */
bool late_hits_are_due(const JsonWriter *text);
/* Leaves an empty object in `text`, which must not be rewritten from then on. The hit is copied,
 * with `value_count` sort values; `options` and `plan` are not. */
void late_hits_add(LateHits *late, const FetchOptions *options, const FetchPlan *plan,
                   const Hit *hit, size_t value_count, JsonWriter *text);
/* Appends the finished `text` with its gaps filled. It pauses once `out` holds `limit` bytes, and
 * goes on at the next call. */
bool late_hits_write(LateHits *late, Str text, JsonWriter *out, size_t limit, bool *done,
                     Error *err);
