/* Turns ranked hits into JSON, one at a time, so that no reply has to be held whole. */
#pragma once
#include "fetch/options.h"

/* Serves one thread, for any shards. */
typedef struct HitWriter HitWriter;

HitWriter *hit_writer_create(const FetchOptions *options, Arena *arena);
/* Writes the hit's members, inside an object that the caller opens and closes. After a failure,
 * `out` holds some of them. */
bool hit_write(HitWriter *writer, const FetchPlan *plan, const Hit *hit, JsonWriter *out,
               Error *err);
/* Straight after hit_write: opens the hit's `inner_hits`, which nested queries may have begun. */
void hit_open_inner_hits(const FetchPlan *plan, JsonWriter *out);
