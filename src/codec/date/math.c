#include "codec/date/math.h"
#include "codec/date/calendar.h"

enum { MATH_MAX_BYTES = 1024 };

static bool unit_of(char letter, CalendarUnit *unit)
{
    static const char letters[] = "smhHdwMy";
    static const CalendarUnit units[] = {UNIT_SECOND, UNIT_MINUTE, UNIT_HOUR,  UNIT_HOUR,
                                         UNIT_DAY,    UNIT_WEEK,   UNIT_MONTH, UNIT_YEAR};
    const char *found = memchr(letters, letter, COUNT_OF(units));
    if (found)
        *unit = units[found - letters];
    return found;
}

/* A repeated local time keeps the offset that the calculation started from. */
static int64_t to_utc(const TimeZone *zone, int64_t local, int64_t preferred_offset)
{
    int64_t utc = saturate_int64((__int128)local - preferred_offset);
    return time_zone_offset(zone, utc) == preferred_offset ? utc : time_zone_to_utc(zone, local);
}

/* Days and longer units follow the wall clock; shorter ones are elapsed time. */
static int64_t add(const TimeZone *zone, int64_t utc, CalendarUnit unit, int64_t count)
{
    if (unit < UNIT_DAY)
        return calendar_add(utc, unit, count);
    int64_t offset = time_zone_offset(zone, utc);
    return to_utc(zone, calendar_add(saturate_int64((__int128)utc + offset), unit, count), offset);
}

static int64_t round_to(const DateReading *reading, int64_t utc, CalendarUnit unit)
{
    int64_t offset = time_zone_offset(reading->zone, utc);
    int64_t local = calendar_floor(saturate_int64((__int128)utc + offset), unit);
    int64_t start = to_utc(reading->zone, local, offset);
    return reading->round_up ? add(reading->zone, start, unit, 1) - 1 : start;
}

static bool apply_math(const DateReading *reading, Str math, Instant *instant, Error *err)
{
    if (math.len > MATH_MAX_BYTES)
        return error_set(err, ERR_PARSE, "date math may have at most [%d] bytes", MATH_MAX_BYTES);
    for (size_t at = 0; at < math.len;) {
        char sign = math.ptr[at++];
        if (sign != '+' && sign != '-' && sign != '/')
            return error_set(err, ERR_PARSE, "operator not supported for date math [%.*s]",
                             STR_ARG(math));
        size_t digits = at;
        while (at < math.len && math.ptr[at] >= '0' && math.ptr[at] <= '9')
            at++;
        if (at == math.len)
            return error_set(err, ERR_PARSE, "truncated date math [%.*s]", STR_ARG(math));
        int64_t count = 1;
        if (at > digits &&
            (!str_to_int64(str_slice(math, digits, at), &count) || count > INT32_MAX))
            return error_set(err, ERR_PARSE, "number out of range in date math [%.*s]",
                             STR_ARG(math));
        if (sign == '/' && count != 1)
            return error_set(err, ERR_PARSE,
                             "rounding `/` can only be used on single unit types [%.*s]",
                             STR_ARG(math));
        CalendarUnit unit;
        if (!unit_of(math.ptr[at++], &unit))
            return error_set(err, ERR_PARSE, "unit [%c] not supported for date math [%.*s]",
                             math.ptr[at - 1], STR_ARG(math));
        if (sign == '/')
            *instant = (Instant){round_to(reading, instant->millis, unit), 0};
        else
            instant->millis =
                add(reading->zone, instant->millis, unit, sign == '-' ? -count : count);
    }
    return true;
}

bool date_math_parse(const DateReading *reading, Str text, int64_t now_millis, Instant *instant,
                     Error *err)
{
    if (str_starts_with(text, STR("now"))) {
        *instant = (Instant){now_millis, 0};
        return apply_math(reading, str_skip(text, 3), instant, err);
    }
    const char *bars = text.len ? memmem(text.ptr, text.len, "||", 2) : NULL;
    Str date = bars ? str_slice(text, 0, (size_t)(bars - text.ptr)) : text;
    DateReading anchor = {reading->format, reading->zone, reading->round_up && !bars};
    if (!date_parse(&anchor, date, instant, err))
        return error_wrap(err, ERR_PARSE, "%s: [%s]", err->reason, err->reason);
    return !bars || apply_math(reading, str_skip(text, date.len + 2), instant, err);
}
