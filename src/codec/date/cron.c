#include "codec/date/cron.h"
#include "codec/date/calendar.h"
#include <ctype.h>

enum { SUNDAY = 1, SATURDAY = 7, NAME_LEN = 3, FIELDS_MAX = 7, WEEKS_MAX = 5 };

typedef struct Field {
    const char *name;
    int low, high;
    const char *names; /* Of its values, end to end. */
} Field;

static const Field second_field = {"second", 0, 59, ""}, minute_field = {"minute", 0, 59, ""},
                   hour_field = {"hour", 0, 23, ""}, day_field = {"day of the month", 1, 31, ""},
                   month_field = {"month", 1, 12, "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"},
                   weekday_field = {"day of the week", 1, 7, "SUNMONTUEWEDTHUFRISAT"},
                   year_field = {"year", CRON_FIRST_YEAR, CRON_LAST_YEAR, ""};

static bool has(const CronSet *set, int64_t offset)
{
    return set->words[offset / 64] >> offset % 64 & 1;
}

static bool read_number(Str text, int low, int high, int *value)
{
    int64_t number;
    if (text.len == 0 || !isdigit((uint8_t)text.ptr[0]) || !str_to_int64(text, &number) ||
        number < low || number > high)
        return false;
    *value = (int)number;
    return true;
}

static bool read_value(const Field *field, Str text, int *value)
{
    *value = field->low;
    for (const char *name = field->names; *name; name += NAME_LEN, ++*value)
        if (str_equals_ignoring_case(text, (Str){name, NAME_LEN}))
            return true;
    return read_number(text, field->low, field->high, value);
}

/* Leaves in `text` what stands before `mark`. */
static bool cut(Str *text, char mark, Str *after)
{
    size_t at = str_find(*text, mark);
    if (at == STR_NOT_FOUND)
        return false;
    *after = str_skip(*text, at + 1);
    *text = str_slice(*text, 0, at);
    return true;
}

static bool read_range(const Field *field, Str text, CronSet *set)
{
    int size = field->high - field->low + 1, first = field->low, last = field->high, step = 1;
    Str after;
    bool has_step = cut(&text, '/', &after);
    if (has_step && !read_number(after, 1, field->high, &step))
        return false;
    if (cut(&text, '-', &after)) {
        if (!read_value(field, text, &first) || !read_value(field, after, &last) ||
            (field == &year_field && last < first))
            return false;
    } else if (!str_is(text, "*") && (text.len || !has_step)) {
        if (!read_value(field, text, &first))
            return false;
        last = has_step ? last : first;
    }
    for (int value = first; value <= (last < first ? last + size : last); value += step) {
        int offset = (value - field->low) % size;
        set->words[offset / 64] |= 1ULL << offset % 64;
    }
    return true;
}

static bool read_list(const Field *field, Str text, CronSet *set)
{
    for (Str rest; cut(&text, ',', &rest); text = rest)
        if (!read_range(field, text, set))
            return false;
    return read_range(field, text, set);
}

static bool strip_last(Str *text, char letter)
{
    bool found = text->len && toupper((uint8_t)text->ptr[text->len - 1]) == letter;
    text->len -= found;
    return found;
}

static bool read_days(Str text, Cron *cron)
{
    if (str_equals_ignoring_case(text, STR("LW"))) {
        cron->day_rule = CRON_LAST_WORKDAY;
        return true;
    }
    if (toupper((uint8_t)text.ptr[0]) == 'L') {
        cron->day_rule = CRON_FROM_MONTH_END;
        return text.len == 1 || (text.ptr[1] == '-' &&
                                 read_number(str_skip(text, 2), 0, day_field.high - 1, &cron->day));
    }
    if (strip_last(&text, 'W')) {
        cron->day_rule = CRON_NEAREST_WORKDAY;
        return read_value(&day_field, text, &cron->day);
    }
    return read_list(&day_field, text, &cron->days);
}

static bool read_weekdays(Str text, Cron *cron)
{
    Str nth;
    cron->day_rule = CRON_WEEKDAYS;
    if (cut(&text, '#', &nth)) {
        cron->day_rule = CRON_NTH_WEEKDAY;
        return read_value(&weekday_field, text, &cron->day) &&
               read_number(nth, 1, WEEKS_MAX, &cron->nth);
    }
    if (!strip_last(&text, 'L'))
        return read_list(&weekday_field, text, &cron->weekdays);
    if (text.len == 0)
        return read_list(&weekday_field, STR("SAT"), &cron->weekdays);
    cron->day_rule = CRON_LAST_WEEKDAY;
    return read_value(&weekday_field, text, &cron->day);
}

static size_t split_fields(Str text, Str fields[FIELDS_MAX + 1])
{
    size_t count = 0;
    for (text = str_trim(text); text.len && count <= FIELDS_MAX; count++) {
        size_t len = 1;
        while (len < text.len && text.ptr[len] != ' ' && text.ptr[len] != '\t')
            len++;
        fields[count] = str_slice(text, 0, len);
        text = str_trim(str_skip(text, len));
    }
    return count;
}

static bool refuse(const Field *field, Str text, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "invalid cron expression: [%.*s] is no %s, which runs from %d to %d",
                     STR_ARG(text), field->name, field->low, field->high);
}

static bool read_field(const Field *field, Str text, CronSet *set, Error *err)
{
    return read_list(field, text, set) || refuse(field, text, err);
}

bool cron_parse(Str text, Cron *cron, Error *err)
{
    *cron = (Cron){0};
    Str parts[FIELDS_MAX + 1];
    size_t count = split_fields(text, parts);
    if (count != FIELDS_MAX && count != FIELDS_MAX - 1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "invalid cron expression [%.*s]: it needs a second, a minute, an hour, a "
                         "day of the month, a month, a day of the week and perhaps a year, as in "
                         "[0 30 2 * * ?]",
                         STR_ARG(text));
    Str days = parts[3], weekdays = parts[5];
    if (str_is(days, "?") == str_is(weekdays, "?"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "invalid cron expression [%.*s]: either the day of the month or the day "
                         "of the week must be [?]",
                         STR_ARG(text));
    return read_field(&second_field, parts[0], &cron->seconds, err) &&
           read_field(&minute_field, parts[1], &cron->minutes, err) &&
           read_field(&hour_field, parts[2], &cron->hours, err) &&
           (str_is(days, "?")
                ? read_weekdays(weekdays, cron) || refuse(&weekday_field, weekdays, err)
                : read_days(days, cron) || refuse(&day_field, days, err)) &&
           read_field(&month_field, parts[4], &cron->months, err) &&
           read_field(&year_field, count == FIELDS_MAX ? parts[6] : STR("*"), &cron->years, err);
}

static int weekday_of(CivilDate date, int day)
{
    date.day = day;
    return calendar_weekday(calendar_days(date)) % 7 + 1;
}

/* It never leaves the month. */
static int nearest_workday(CivilDate month, int day, int length)
{
    int weekday = weekday_of(month, day);
    if (weekday == SATURDAY)
        return day == 1 ? day + 2 : day - 1;
    if (weekday == SUNDAY)
        return day == length ? day - 2 : day + 1;
    return day;
}

static bool matches_day(const Cron *cron, CivilDate date)
{
    int length = calendar_month_length(date.year, date.month);
    int weekday = weekday_of(date, date.day);
    switch (cron->day_rule) {
    case CRON_DAYS:
        return has(&cron->days, date.day - 1);
    case CRON_FROM_MONTH_END:
        return date.day == length - cron->day;
    case CRON_NEAREST_WORKDAY:
        return cron->day <= length && date.day == nearest_workday(date, cron->day, length);
    case CRON_LAST_WORKDAY:
        return date.day == nearest_workday(date, length, length);
    case CRON_WEEKDAYS:
        return has(&cron->weekdays, weekday - 1);
    case CRON_LAST_WEEKDAY:
        return weekday == cron->day && date.day + 7 > length;
    case CRON_NTH_WEEKDAY:
        return weekday == cron->day && (date.day + 6) / 7 == cron->nth;
    }
    return false;
}

int64_t cron_next(const Cron *cron, int64_t millis)
{
    int64_t end = calendar_days((CivilDate){CRON_LAST_YEAR + 1, 1, 1}) * MILLIS_PER_DAY;
    int64_t at = millis < 0 ? 0 : calendar_floor(MIN(millis, end), UNIT_SECOND) + MILLIS_PER_SECOND;
    while (at < end) {
        CivilDate date = calendar_date(at / MILLIS_PER_DAY);
        CalendarUnit missed;
        if (!has(&cron->years, date.year - CRON_FIRST_YEAR))
            missed = UNIT_YEAR;
        else if (!has(&cron->months, date.month - 1))
            missed = UNIT_MONTH;
        else if (!matches_day(cron, date))
            missed = UNIT_DAY;
        else if (!has(&cron->hours, at / MILLIS_PER_HOUR % 24))
            missed = UNIT_HOUR;
        else if (!has(&cron->minutes, at / MILLIS_PER_MINUTE % 60))
            missed = UNIT_MINUTE;
        else if (!has(&cron->seconds, at / MILLIS_PER_SECOND % 60))
            missed = UNIT_SECOND;
        else
            return at;
        at = calendar_add(calendar_floor(at, missed), missed, 1);
    }
    return INT64_MAX;
}
