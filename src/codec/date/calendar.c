/* Inside this file a year runs from March, which puts the leap day last. */
#include "codec/date/calendar.h"

enum {
    DAYS_PER_400_YEARS = 146097,
    DAYS_PER_4_YEARS = 1461,
    DAYS_PER_5_MONTHS = 153,
    DAYS_TO_1970 = 719468, /* From 1 March of year 0. */
};

/* Further than any int64 of milliseconds reaches. */
static const int64_t MONTHS_MAX = 12 * 600000000LL;

static const struct {
    int64_t millis, months;
} unit_lengths[] = {
    [UNIT_SECOND] = {MILLIS_PER_SECOND, 0},
    [UNIT_MINUTE] = {MILLIS_PER_MINUTE, 0},
    [UNIT_HOUR] = {MILLIS_PER_HOUR, 0},
    [UNIT_DAY] = {MILLIS_PER_DAY, 0},
    [UNIT_WEEK] = {7LL * MILLIS_PER_DAY, 0},
    [UNIT_MONTH] = {0, 1},
    [UNIT_QUARTER] = {0, 3},
    [UNIT_YEAR] = {0, 12},
};

int64_t calendar_days(CivilDate date)
{
    int64_t year = date.year - (date.month <= 2);
    int month = date.month + (date.month <= 2 ? 9 : -3);
    int64_t centuries = floor_divide(year, 100);
    int64_t leap_days = (year >> 2) - centuries + (centuries >> 2);
    return year * 365 + leap_days + (DAYS_PER_5_MONTHS * month + 2) / 5 + date.day - 1 -
           DAYS_TO_1970;
}

CivilDate calendar_date(int64_t days)
{
    int64_t quarter_days = 4 * (days + DAYS_TO_1970) + 3;
    int64_t century = floor_divide(quarter_days, DAYS_PER_400_YEARS);
    int in_century = (int)(quarter_days - century * DAYS_PER_400_YEARS) | 3;
    int day_of_year = in_century % DAYS_PER_4_YEARS / 4;
    int month = (5 * day_of_year + 2) / DAYS_PER_5_MONTHS;
    return (CivilDate){century * 100 + in_century / DAYS_PER_4_YEARS + (month >= 10),
                       month + (month >= 10 ? -9 : 3),
                       day_of_year - (DAYS_PER_5_MONTHS * month + 2) / 5 + 1};
}

int calendar_month_length(int64_t year, int month)
{
    static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return lengths[month - 1] +
           (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

int calendar_weekday(int64_t days)
{
    return (int)floor_remainder(days + 3, 7) + 1;
}

static int64_t week_start(int64_t days, WeekRule rule)
{
    int weekday = calendar_weekday(days);
    return days - (rule == WEEKS_ISO ? weekday - 1 : weekday % 7);
}

static int64_t first_week_start(int64_t year, WeekRule rule)
{
    return week_start(calendar_days((CivilDate){year, 1, rule == WEEKS_ISO ? 4 : 1}), rule);
}

int64_t calendar_week_days(WeekDate date, WeekRule rule)
{
    return first_week_start(date.year, rule) + 7LL * (date.week - 1) + date.day - 1;
}

WeekDate calendar_week_date(int64_t days, WeekRule rule)
{
    /* A week belongs to the year of its Thursday, or of its Saturday. */
    int64_t year = calendar_date(week_start(days, rule) + (rule == WEEKS_ISO ? 3 : 6)).year;
    int since_first = (int)(days - first_week_start(year, rule));
    return (WeekDate){year, since_first / 7 + 1, since_first % 7 + 1};
}

int64_t calendar_floor(int64_t local_millis, CalendarUnit unit)
{
    if (unit <= UNIT_DAY)
        return saturate_int64((__int128)local_millis -
                              floor_remainder(local_millis, unit_lengths[unit].millis));
    int64_t days = floor_divide(local_millis, MILLIS_PER_DAY);
    if (unit == UNIT_WEEK) {
        days = week_start(days, WEEKS_ISO);
    } else {
        CivilDate date = calendar_date(days);
        int month = date.month - (date.month - 1) % (int)unit_lengths[unit].months;
        days = calendar_days((CivilDate){date.year, month, 1});
    }
    return saturate_int64((__int128)days * MILLIS_PER_DAY);
}

int64_t calendar_add(int64_t local_millis, CalendarUnit unit, int64_t count)
{
    if (unit <= UNIT_WEEK)
        return saturate_int64(local_millis + (__int128)count * unit_lengths[unit].millis);
    CivilDate date = calendar_date(floor_divide(local_millis, MILLIS_PER_DAY));
    count = MAX(-MONTHS_MAX, MIN(count, MONTHS_MAX));
    int64_t months = date.year * 12 + date.month - 1 + count * unit_lengths[unit].months;
    date.year = floor_divide(months, 12);
    date.month = (int)floor_remainder(months, 12) + 1;
    date.day = MIN(date.day, calendar_month_length(date.year, date.month));
    return saturate_int64((__int128)calendar_days(date) * MILLIS_PER_DAY +
                          floor_remainder(local_millis, MILLIS_PER_DAY));
}
