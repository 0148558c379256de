#include "agg/values/rounding.h"

enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR };
enum { TRANSITIONS_MAX = 200 };

Rounding rounding_of_unit(CalendarUnit unit)
{
    static const int64_t lengths[] = {
        [UNIT_SECOND] = SECOND,      [UNIT_MINUTE] = MINUTE,
        [UNIT_HOUR] = HOUR,          [UNIT_DAY] = DAY,
        [UNIT_WEEK] = 7LL * DAY,     [UNIT_MONTH] = 28LL * DAY,
        [UNIT_QUARTER] = 90LL * DAY, [UNIT_YEAR] = 365LL * DAY,
    };
    return (Rounding){.is_calendar = true, .unit = unit, .length = lengths[unit]};
}

Rounding rounding_of_interval(int64_t millis)
{
    return (Rounding){.length = millis};
}

/* Whether the zone keeps one offset, then `known_offset`, from `from` through `to`. */
static bool is_steady(Rounding *rounding, int64_t from, int64_t to)
{
    if (from < rounding->known_from || from >= rounding->known_until) {
        rounding->known_from = from;
        rounding->known_until = time_zone_next_transition(rounding->zone, from);
        rounding->known_offset = time_zone_offset(rounding->zone, from);
    }
    return to < rounding->known_until;
}

static int64_t floor_local(const Rounding *rounding, int64_t local)
{
    if (rounding->is_calendar)
        return calendar_floor(local, rounding->unit);
    int64_t excess = local % rounding->length;
    return local - (excess < 0 ? excess + rounding->length : excess);
}

/* The last change of offset after `from`, up to `to`; `from` if there is none. */
static int64_t last_transition(const TimeZone *zone, int64_t from, int64_t to)
{
    /* Zones that change at all do so yearly, so a long interval need not be walked whole. */
    const int64_t recent = to - 400LL * DAY;
    if (from < recent && time_zone_next_transition(zone, recent) <= to)
        from = recent;
    for (int64_t next; (next = time_zone_next_transition(zone, from)) <= to;)
        from = next;
    return from;
}

static int64_t floor_near_transition(const Rounding *rounding, int64_t millis)
{
    const TimeZone *zone = rounding->zone;
    for (;;) {
        int64_t offset = time_zone_offset(zone, millis);
        int64_t local = floor_local(rounding, millis + offset), start = local - offset;
        if (rounding->is_calendar && rounding->unit >= UNIT_DAY)
            return MIN(time_zone_to_utc(zone, local), millis);
        int64_t change = last_transition(zone, start, millis);
        if (change == start)
            return start;
        int64_t before = time_zone_offset(zone, change - 1);
        if (!rounding->is_calendar && local >= change + before)
            return change;
        /* Further from the change than any offset, the start lies where the clock showed it. */
        if (change - start > 2LL * DAY)
            millis = start + 2LL * DAY;
        else
            millis = change - 1;
    }
}

int64_t rounding_floor(Rounding *rounding, int64_t millis)
{
    millis -= rounding->shift;
    if (!rounding->zone)
        return floor_local(rounding, millis) + rounding->shift;
    if (!is_steady(rounding, millis - 2 * rounding->length, millis))
        return floor_near_transition(rounding, millis) + rounding->shift;
    int64_t offset = rounding->known_offset;
    return floor_local(rounding, millis + offset) - offset + rounding->shift;
}

bool rounding_is_regular(Rounding *rounding, KeyRange millis)
{
    if (rounding->is_calendar && rounding->unit > UNIT_WEEK)
        return false;
    int64_t length = rounding->length, to = millis.max - rounding->shift + 2 * length;
    if (!rounding->zone || is_steady(rounding, millis.min - rounding->shift - 2 * length, to))
        return true;
    /* A change by whole buckets, on an edge, moves no edge. */
    int64_t offset = rounding->known_offset, change = rounding->known_until;
    for (int tried = 0; length < DAY && tried < TRANSITIONS_MAX; tried++) {
        if ((change + offset) % length ||
            (time_zone_offset(rounding->zone, change) - offset) % length)
            return false;
        if ((change = time_zone_next_transition(rounding->zone, change)) > to)
            return true;
    }
    return false;
}

int64_t rounding_next(Rounding *rounding, int64_t start)
{
    if (rounding_is_regular(rounding, (KeyRange){start, start}))
        return start + rounding->length;
    int64_t next = start, stride = DIV_CEIL(rounding->length, 4);
    for (int64_t probe = start + rounding->length + stride; next <= start; probe += stride)
        next = rounding_floor(rounding, probe);
    for (int64_t earlier; (earlier = rounding_floor(rounding, next - 1)) > start;)
        next = earlier;
    return next;
}
