/* The proleptic Gregorian calendar, on local milliseconds since 1970. */
#pragma once
#include "base/compiler.h"

typedef enum CalendarUnit {
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK, /* From Monday. */
    UNIT_MONTH,
    UNIT_QUARTER,
    UNIT_YEAR,
} CalendarUnit;

int64_t calendar_floor(int64_t local_millis, CalendarUnit unit);
/* A day past the end of the resulting month becomes its last day. Saturates. */
int64_t calendar_add(int64_t local_millis, CalendarUnit unit, int64_t count);
