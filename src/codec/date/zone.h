/* Time zones, from the system's tzdata. They are cached for the life of the process. */
#pragma once
#include "base/error.h"

/* A NULL zone is UTC. */
typedef struct TimeZone TimeZone;

/* `Europe/Paris`, `+01:00`, `Z`, ... */
bool time_zone_find(Str name, const TimeZone **zone, Error *err);
/* Milliseconds east of UTC at that instant. */
int64_t time_zone_offset(const TimeZone *zone, int64_t utc_millis);
/* The earlier instant of a repeated local time. A skipped one moves on by the length of the gap. */
int64_t time_zone_to_utc(const TimeZone *zone, int64_t local_millis);
/* The first instant after `utc_millis` at which the offset changes, or INT64_MAX. */
int64_t time_zone_next_transition(const TimeZone *zone, int64_t utc_millis);
/* A name that time_zone_find takes. */
const char *time_zone_name(const TimeZone *zone);
/* Such as `CEST`. The name, for a zone with a fixed offset. */
const char *time_zone_abbreviation(const TimeZone *zone, int64_t utc_millis);

/* Reads `+HH`, `+HHmm` or `+HH:mm`, perhaps with seconds, at the start of `text`. Returns the bytes
 * read, or 0. */
size_t time_zone_read_offset(Str text, int32_t *millis);
