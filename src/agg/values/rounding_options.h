/* A rounding as a request gives it: an interval, an offset and a time zone. */
#pragma once
#include "agg/values/rounding.h"
#include "json/json.h"

/* Reads a name such as `week` or `1w`. */
bool rounding_find_unit(Str name, CalendarUnit *found);
bool rounding_takes_option(const Json *member);
bool rounding_parse(Rounding *rounding, Str *zone_name, const Json *body, Arena *arena, Error *err);
/* Refuses an instant or a length that is too large to round. */
bool rounding_check_millis(int64_t millis, Str what, Error *err);
