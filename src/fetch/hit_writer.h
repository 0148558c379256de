/* Turns ranked hits into JSON, one at a time, so that no reply has to be held whole. */
#pragma once
#include "fetch/options.h"

/* Serves one thread, for any shards. */
typedef struct HitWriter HitWriter;

HitWriter *hit_writer_create(const FetchOptions *options, Arena *arena);
/* For `rest_total_hits_as_int`, which also holds for the lists within a hit. */
void hit_writer_set_total_as_int(HitWriter *writer, bool as_int);
bool hit_writer_total_as_int(const HitWriter *writer);
/* Starts loading what hit_write will read. */
void hit_prefetch(const HitWriter *writer, const FetchPlan *plan, const Hit *hit,
                  PrefetchStep step);
/* Writes the hit's members, inside an object that the caller opens and closes. After a failure,
 * `out` holds some of them. */
bool hit_write(HitWriter *writer, const FetchPlan *plan, const Hit *hit, JsonWriter *out,
               Error *err);
/* The whole object, for a hit within a list that is written in one go. */
bool hit_write_object(HitWriter *writer, const FetchPlan *plan, const Hit *hit, JsonWriter *out,
                      Error *err);
/* Straight after hit_write: opens the hit's `inner_hits`, which nested queries may have begun. */
void hit_open_inner_hits(const FetchPlan *plan, JsonWriter *out);

typedef struct HitsHead {
    int64_t total; /* -1 if it was not tracked. */
    bool is_lower_bound, total_as_int;
    float max_score; /* NaN for none. */
} HitsHead;

/* Adds the object `hits` to an open object, and leaves it and the array within it open. */
void hits_open(HitsHead head, JsonWriter *out);
