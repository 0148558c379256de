/* An instant to text. */
#include "codec/date/pattern.h"
#include <stdlib.h>

typedef struct Moment {
    const TimeZone *zone;
    int64_t utc_millis, days;
    CivilDate date;
    int32_t offset, millis_of_day, nanos;
    WeekRule weeks;
} Moment;

static int64_t part_value(const Moment *moment, DatePart part)
{
    int hour = moment->millis_of_day / MILLIS_PER_HOUR;
    int64_t year = moment->date.year;
    switch (part) {
    case PART_ERA:
        return year > 0;
    case PART_YEAR:
        return year;
    case PART_YEAR_OF_ERA:
        return year > 0 ? year : 1 - year;
    case PART_QUARTER:
        return (moment->date.month + 2) / 3;
    case PART_MONTH:
        return moment->date.month;
    case PART_DAY:
        return moment->date.day;
    case PART_DAY_OF_YEAR:
        return moment->days - calendar_days((CivilDate){year, 1, 1}) + 1;
    case PART_WEEK_YEAR:
        return calendar_week_date(moment->days, moment->weeks).year;
    case PART_WEEK:
        return calendar_week_date(moment->days, moment->weeks).week;
    case PART_DAY_OF_WEEK:
        return calendar_week_date(moment->days, moment->weeks).day;
    case PART_WEEKDAY:
        return calendar_weekday(moment->days);
    case PART_HALF_DAY:
        return hour / 12;
    case PART_HOUR:
        return hour;
    case PART_HOUR_1_TO_24:
        return hour ? hour : 24;
    case PART_HOUR_0_TO_11:
        return hour % 12;
    case PART_HOUR_1_TO_12:
        return (hour + 11) % 12 + 1;
    case PART_MINUTE:
        return moment->millis_of_day / MILLIS_PER_MINUTE % 60;
    case PART_SECOND:
        return moment->millis_of_day / MILLIS_PER_SECOND % 60;
    case PART_NANO:
        return moment->millis_of_day % MILLIS_PER_SECOND * NANOS_PER_MILLI + moment->nanos;
    default:
        return moment->offset;
    }
}

static void print_digits(uint64_t value, unsigned width, Buf *out)
{
    unsigned count = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        count++;
    count = MAX(count, width);
    char *digits = buf_reserve(out, count);
    out->len += count;
    for (; count > 0; value /= 10)
        digits[--count] = (char)('0' + value % 10);
}

static void print_number(const DateStep *step, int64_t value, Buf *out)
{
    if (value < 0)
        buf_append_char(out, '-');
    else if (step->min_width == 4 && value > 9999 && date_part_is_year(step->part))
        buf_append_char(out, '+');
    print_digits((uint64_t)llabs(value), step->min_width, out);
}

/* The first `max` of `digits` digits, less the trailing zeros beyond `min`. */
static void print_fraction(uint64_t value, unsigned digits, unsigned min, unsigned max, Buf *out)
{
    for (; digits > max || (digits > min && value % 10 == 0); digits--)
        value /= 10;
    print_digits(value, digits, out);
}

static void print_offset(const DateStep *step, int32_t offset, Buf *out)
{
    if (offset == 0 && step->zero_offset) {
        buf_append_str(out, str_from(step->zero_offset));
        return;
    }
    buf_append_char(out, offset < 0 ? '-' : '+');
    unsigned rest = (unsigned)abs(offset), unit = MILLIS_PER_HOUR;
    for (unsigned pair = 0; pair < step->max_width && (rest || pair < step->min_width); pair++) {
        if (pair && step->colons)
            buf_append_char(out, ':');
        print_digits(rest / unit, 2, out);
        rest %= unit;
        unit /= 60;
    }
}

static void print_step(const DateStep *step, const Moment *moment, Buf *out)
{
    switch (step->kind) {
    case STEP_LITERAL:
        buf_append_char(out, step->literal);
        break;
    case STEP_NUMBER:
        print_number(step, part_value(moment, step->part), out);
        break;
    case STEP_SHORT_YEAR:
        print_digits((uint64_t)llabs(part_value(moment, step->part)) % 100, 2, out);
        break;
    case STEP_FRACTION:
        print_fraction((uint64_t)part_value(moment, PART_NANO), 9, step->min_width, step->max_width,
                       out);
        break;
    case STEP_NAME:
        buf_append_str(out, str_from(step->names[part_value(moment, step->part)]));
        break;
    case STEP_OFFSET:
    case STEP_ANY_ZONE:
        print_offset(step, moment->offset, out);
        break;
    case STEP_ZONE_ID:
        buf_append_str(out, str_from(time_zone_name(moment->zone)));
        break;
    case STEP_ZONE_ABBREVIATION:
        buf_append_str(out, str_from(time_zone_abbreviation(moment->zone, moment->utc_millis)));
        break;
    case STEP_OPTIONAL:
        break;
    }
}

static void print_epoch(Instant instant, bool in_seconds, Buf *out)
{
    unsigned unit = in_seconds ? NANOS_PER_MILLI * MILLIS_PER_SECOND : NANOS_PER_MILLI;
    __int128 nanos = instant_nanos(instant);
    if (nanos < 0) {
        buf_append_char(out, '-');
        nanos = -nanos;
    }
    print_digits((uint64_t)(nanos / unit), 1, out);
    if (nanos % unit) {
        buf_append_char(out, '.');
        print_fraction((uint64_t)(nanos % unit), in_seconds ? 9 : 6, 1, 9, out);
    }
}

void date_print(const DateFormat *format, const TimeZone *zone, Instant instant, Buf *out)
{
    const DateSyntax *syntax = &format->items[0];
    if (syntax->kind == SYNTAX_EPOCH_MILLIS || syntax->kind == SYNTAX_EPOCH_SECOND) {
        print_epoch(instant, syntax->kind == SYNTAX_EPOCH_SECOND, out);
        return;
    }
    int64_t offset = time_zone_offset(zone, instant.millis);
    int64_t time = floor_remainder(instant.millis, MILLIS_PER_DAY) + offset;
    int64_t days =
        floor_divide(instant.millis, MILLIS_PER_DAY) + floor_divide(time, MILLIS_PER_DAY);
    Moment moment = {.zone = zone,
                     .utc_millis = instant.millis,
                     .days = days,
                     .date = calendar_date(days),
                     .offset = (int32_t)offset,
                     .millis_of_day = (int32_t)floor_remainder(time, MILLIS_PER_DAY),
                     .nanos = instant.nanos,
                     .weeks = syntax->weeks};
    for (size_t i = 0; i < syntax->step_count; i++)
        print_step(&syntax->steps[i], &moment, out);
}
