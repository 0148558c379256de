/* Rounds instants down to the start of a calendar unit or a fixed interval, in a time zone.
 *
 * A day or longer starts at its first local midnight. A shorter unit or a fixed interval starts at
 * the latest instant at which the local clock showed a multiple of it, so a repeated hour is two
 * buckets. A fixed interval whose start the clock skipped starts at the change. */
#pragma once
#include "codec/date/calendar.h"
#include "codec/date/zone.h"
#include "codec/key.h"

/* Instants, intervals and offsets stay within this many milliseconds, some 18 million years. */
#define ROUNDING_MAX_MILLIS (INT64_C(1) << 59)

/* It remembers the zone's last offset, so each thread needs its own copy. */
typedef struct Rounding {
    bool is_calendar;
    CalendarUnit unit;
    int64_t length; /* Of a fixed interval, or the least that the unit usually has. */
    int64_t shift;  /* The request's `offset`. */
    const TimeZone *zone;

    int64_t known_from, known_until, known_offset;
} Rounding;

Rounding rounding_of_unit(CalendarUnit unit);
Rounding rounding_of_interval(int64_t millis);

int64_t rounding_floor(Rounding *rounding, int64_t millis);
/* The first start after `start`. */
int64_t rounding_next(Rounding *rounding, int64_t start);
/* Whether all buckets that meet `millis` last exactly `length`. */
bool rounding_is_regular(Rounding *rounding, KeyRange millis);
