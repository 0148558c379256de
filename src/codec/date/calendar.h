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

enum {
    MILLIS_PER_SECOND = 1000,
    MILLIS_PER_MINUTE = 60 * MILLIS_PER_SECOND,
    MILLIS_PER_HOUR = 60 * MILLIS_PER_MINUTE,
    MILLIS_PER_DAY = 24 * MILLIS_PER_HOUR,
};

typedef struct CivilDate {
    int64_t year;
    int month, day; /* From 1. */
} CivilDate;

/* Days since 1970, and back. */
int64_t calendar_days(CivilDate date);
CivilDate calendar_date(int64_t days);
int calendar_month_length(int64_t year, int month);
/* 1 for Monday to 7 for Sunday. */
int calendar_weekday(int64_t days);

typedef enum WeekRule {
    WEEKS_ISO,     /* From Monday; week 1 holds 4 January. */
    WEEKS_ENGLISH, /* From Sunday; week 1 holds 1 January. */
} WeekRule;

typedef struct WeekDate {
    int64_t year;
    int week, day; /* From 1. */
} WeekDate;

int64_t calendar_week_days(WeekDate date, WeekRule rule);
WeekDate calendar_week_date(int64_t days, WeekRule rule);

/* These two round down, for a positive divisor. */
static inline int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline int64_t floor_remainder(int64_t value, int64_t divisor)
{
    return value % divisor + (value % divisor < 0 ? divisor : 0);
}

static inline int64_t saturate_int64(__int128 value)
{
    return value < INT64_MIN ? INT64_MIN : value > INT64_MAX ? INT64_MAX : (int64_t)value;
}
