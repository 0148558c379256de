/* Quartz cron expressions, in UTC:
 *
 *   second minute hour day-of-month month day-of-week [year]
 *
 * A field is a list of `*`, `A`, or `A-B`, each with an optional `/STEP`. A range may wrap around.
 * Months and weekdays may be named, and Sunday is 1. One of the two day fields is `?`. The other
 * may also be `L`, `L-N`, `LW` or `NW` (of the month), or `L`, `NL` or `N#K` (of the week). */
#pragma once
#include "base/error.h"

enum { CRON_FIRST_YEAR = 1970, CRON_LAST_YEAR = 2199 };

/* A bit for each value, from the field's lowest. */
typedef struct CronSet {
    uint64_t words[4];
} CronSet;

typedef struct Cron {
    CronSet seconds, minutes, hours, days, months, weekdays, years;
    enum {
        CRON_DAYS,
        CRON_FROM_MONTH_END, /* `day` days before the last. */
        CRON_NEAREST_WORKDAY,
        CRON_LAST_WORKDAY,
        CRON_WEEKDAYS,
        CRON_LAST_WEEKDAY,
        CRON_NTH_WEEKDAY,
    } day_rule;
    int day, nth;
} Cron;

bool cron_parse(Str text, Cron *cron, Error *err);
/* The first time after `millis`, or INT64_MAX if there is none. */
int64_t cron_next(const Cron *cron, int64_t millis);
