/* java.time. Every temporal value and duration is milliseconds and nanoseconds; the local kinds
 * count as if they were in UTC. */
#pragma once
#include "codec/date/calendar.h"
#include "codec/date/format.h"
#include "script/library/library.h"

/* An enum's `detail`. Its `integer` counts from 0. */
typedef enum EnumKind {
    ENUM_UNIT,
    ENUM_FIELD,
    ENUM_WEEKDAY,
    ENUM_MONTH,
    ENUM_TEXT_STYLE,
    ENUM_LOCALE
} EnumKind;

#define UNIT_NAMES                                                                         \
    "NANOS,MICROS,MILLIS,SECONDS,MINUTES,HOURS,HALF_DAYS,DAYS,WEEKS,MONTHS,YEARS,DECADES," \
    "CENTURIES"
#define FIELD_NAMES                                                                              \
    "YEAR,MONTH_OF_YEAR,DAY_OF_MONTH,DAY_OF_YEAR,HOUR_OF_DAY,MINUTE_OF_HOUR,SECOND_OF_MINUTE,"   \
    "NANO_OF_SECOND,MILLI_OF_SECOND,DAY_OF_WEEK,MINUTE_OF_DAY,SECOND_OF_DAY,MILLI_OF_DAY,EPOCH_" \
    "DAY"
#define WEEKDAY_NAMES "MONDAY,TUESDAY,WEDNESDAY,THURSDAY,FRIDAY,SATURDAY,SUNDAY"
#define MONTH_NAMES \
    "JANUARY,FEBRUARY,MARCH,APRIL,MAY,JUNE,JULY,AUGUST,SEPTEMBER,OCTOBER,NOVEMBER,DECEMBER"
#define TEXT_STYLE_NAMES "FULL,SHORT"

/* A zone, as a value of its own. */
ScriptValue time_zone_value(ScriptRun *run, const TimeZone *zone);
ScriptValue time_zone_of_offset(ScriptRun *run, int64_t millis);
/* Of a date or a zone. */
const TimeZone *time_zone_of(const ScriptRun *run, ScriptValue value);
/* The milliseconds that its calendar and clock show. */
int64_t time_local(const ScriptRun *run, ScriptValue value);
/* Throws if it is out of range. */
ScriptValue time_of_nanos(ScriptRun *run, ScriptType type, uint16_t zone, __int128 nanos);

static inline Instant time_instant(ScriptValue value)
{
    return (Instant){value.integer, (int32_t)value.len};
}
