/* Text to an instant: read the parts that are there, then fill in the rest. */
#include "base/vec.h"
#include "codec/date/pattern.h"
#include "codec/date/yearless.h"

enum { FRACTION_DIGITS = 9, NANOS_PER_SECOND = 1000000000 };

typedef struct Parts {
    Str text;
    size_t at;
    uint32_t present; /* A bit for each DatePart. */
    int32_t values[PART_COUNT];
    const TimeZone *zone;
} Parts;

static const int32_t powers_of_ten[] = {1,      10,      100,      1000,      10000,
                                        100000, 1000000, 10000000, 100000000, 1000000000};

static const struct {
    int32_t min, max;
} part_limits[PART_COUNT] = {
    [PART_ERA] = {0, 1},
    [PART_YEAR] = {INT32_MIN, INT32_MAX},
    [PART_YEAR_OF_ERA] = {1, INT32_MAX},
    [PART_QUARTER] = {1, 4},
    [PART_MONTH] = {1, 12},
    [PART_DAY] = {1, 31},
    [PART_DAY_OF_YEAR] = {1, 366},
    [PART_WEEK_YEAR] = {INT32_MIN, INT32_MAX},
    [PART_WEEK] = {1, 53},
    [PART_DAY_OF_WEEK] = {1, 7},
    [PART_WEEKDAY] = {1, 7},
    [PART_HALF_DAY] = {0, 1},
    [PART_HOUR] = {0, 23},
    [PART_HOUR_1_TO_24] = {1, 24},
    [PART_HOUR_0_TO_11] = {0, 11},
    [PART_HOUR_1_TO_12] = {1, 12},
    [PART_MINUTE] = {0, 59},
    [PART_SECOND] = {0, 59},
    [PART_NANO] = {0, NANOS_PER_SECOND - 1},
    [PART_OFFSET] = {INT32_MIN, INT32_MAX},
};

static inline bool has(const Parts *parts, DatePart part)
{
    return parts->present >> part & 1;
}

static inline int32_t part_or(const Parts *parts, DatePart part, int32_t fallback)
{
    return has(parts, part) ? parts->values[part] : fallback;
}

static inline bool set_part(Parts *parts, DatePart part, int32_t value)
{
    if (value < part_limits[part].min || value > part_limits[part].max ||
        part_or(parts, part, value) != value)
        return false;
    parts->values[part] = value;
    parts->present |= 1U << part;
    return true;
}

static inline bool at_end(const Parts *parts)
{
    return parts->at == parts->text.len;
}

static inline bool take(Parts *parts, char c)
{
    bool found = !at_end(parts) && parts->text.ptr[parts->at] == c;
    parts->at += found;
    return found;
}

static inline bool take_text(Parts *parts, const char *text)
{
    bool found = str_starts_with(str_skip(parts->text, parts->at), str_from(text));
    parts->at += found ? strlen(text) : 0;
    return found;
}

static inline bool is_digit_at(const Parts *parts, size_t at)
{
    return at < parts->text.len && (unsigned)(parts->text.ptr[at] - '0') < 10;
}

/* Reads at most `max` digits, up to 19, and returns how many. */
static inline unsigned take_digits(Parts *parts, unsigned max, uint64_t *value)
{
    unsigned count = 0;
    uint64_t sum = 0;
    for (; count < max && is_digit_at(parts, parts->at + count); count++)
        sum = sum * 10 + (uint64_t)(parts->text.ptr[parts->at + count] - '0');
    parts->at += count;
    *value = sum;
    return count;
}

static inline bool take_part(Parts *parts, DatePart part, unsigned min, unsigned max)
{
    uint64_t value;
    return take_digits(parts, max, &value) >= min && set_part(parts, part, (int32_t)value);
}

static inline bool take_fraction(Parts *parts, unsigned min, unsigned max)
{
    uint64_t value;
    unsigned count = take_digits(parts, max, &value);
    return count >= min &&
           set_part(parts, PART_NANO, (int32_t)value * powers_of_ten[FRACTION_DIGITS - count]);
}

/* Where four or more digits are asked for, a longer year needs its sign. */
static inline bool take_year(Parts *parts, DatePart part, unsigned min, unsigned max,
                             unsigned reserved)
{
    bool negative = take(parts, '-'), has_sign = negative || take(parts, '+');
    if (!has_sign && min >= 4)
        max = min;
    while (reserved && max > min && !is_digit_at(parts, parts->at + max + reserved - 1))
        max--;
    uint64_t value;
    return take_digits(parts, max, &value) >= min &&
           set_part(parts, part, negative ? -(int32_t)value : (int32_t)value);
}

static bool take_number(Parts *parts, const DateStep *step)
{
    unsigned max = step->max_digits;
    if (date_part_is_year(step->part))
        return take_year(parts, step->part, step->min_digits, max, step->following);
    while (max > step->min_digits && !is_digit_at(parts, parts->at + max + step->following - 1))
        max--;
    return take_part(parts, step->part, step->min_digits, max);
}

static bool take_name(Parts *parts, const DateStep *step)
{
    for (int32_t value = 0; step->names[value]; value++)
        if (step->names[value][0] && take_text(parts, step->names[value]))
            return set_part(parts, step->part, value);
    return false;
}

static bool take_offset(Parts *parts, const DateStep *step)
{
    if (step->zero_offset && take_text(parts, step->zero_offset))
        return set_part(parts, PART_OFFSET, 0);
    Str rest = str_skip(parts->text, parts->at);
    size_t pair = step->colons ? 3 : 2;
    int32_t offset = 0;
    rest.len = MIN(rest.len, 3 + (step->max_width - 1) * pair);
    if (rest.len > 3 && (rest.ptr[3] == ':') != step->colons)
        rest.len = 3;
    size_t len = time_zone_read_offset(rest, &offset);
    parts->at += len;
    return len >= 3 + (step->min_width - 1) * pair && set_part(parts, PART_OFFSET, offset);
}

/* Names that are no tzdata zone, or one with other rules than the name implies. */
static const struct {
    const char *name;
    int hours;
} abbreviations[] = {
    {"EST", -5}, {"EDT", -4}, {"CST", -6}, {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8},
    {"PDT", -7}, {"BST", 1},  {"CEST", 2}, {"EEST", 3}, {"WEST", 1}, {"JST", 9},
};

static bool take_zone_name(Parts *parts)
{
    size_t start = parts->at;
    for (; !at_end(parts); parts->at++) {
        char c = parts->text.ptr[parts->at];
        bool in_offset = c == ':' && is_digit_at(parts, parts->at + 1);
        if ((unsigned)((c | 0x20) - 'a') >= 26 && !is_digit_at(parts, parts->at) && !in_offset &&
            (!c || !strchr("/_+-", c)))
            break;
    }
    Str name = str_slice(parts->text, start, parts->at);
    for (size_t i = 0; i < COUNT_OF(abbreviations); i++)
        if (str_is(name, abbreviations[i].name))
            return set_part(parts, PART_OFFSET, abbreviations[i].hours * MILLIS_PER_HOUR);
    Error ignored;
    if (name.len == 0 || name.ptr[0] < 'A' || !time_zone_find(name, &parts->zone, &ignored))
        return false;
    return parts->zone || has(parts, PART_OFFSET) || set_part(parts, PART_OFFSET, 0);
}

static inline bool take_any_zone(Parts *parts)
{
    if (parts->at + 1 == parts->text.len && take(parts, 'Z'))
        return set_part(parts, PART_OFFSET, 0);
    int32_t offset;
    size_t len = time_zone_read_offset(str_skip(parts->text, parts->at), &offset);
    parts->at += len;
    return len ? set_part(parts, PART_OFFSET, offset) : take_zone_name(parts);
}

static bool take_steps(Parts *parts, const DateStep *steps, size_t count);

static bool take_step(Parts *parts, const DateStep *step)
{
    uint64_t value;
    switch (step->kind) {
    case STEP_LITERAL:
        return take(parts, step->literal);
    case STEP_NUMBER:
        return take_number(parts, step);
    case STEP_SHORT_YEAR:
        return take_digits(parts, 2, &value) == 2 &&
               set_part(parts, step->part, 2000 + (int32_t)value);
    case STEP_FRACTION:
        return take_fraction(parts, step->min_digits, step->max_digits);
    case STEP_NAME:
        return take_name(parts, step);
    case STEP_OFFSET:
        return take_offset(parts, step);
    case STEP_OPTIONAL: {
        Parts attempt = *parts;
        if (take_steps(&attempt, step + 1, step->following))
            *parts = attempt;
        return true;
    }
    default:
        return take_any_zone(parts);
    }
}

static bool take_steps(Parts *parts, const DateStep *steps, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!take_step(parts, &steps[i]))
            return false;
        if (steps[i].kind == STEP_OPTIONAL)
            i += steps[i].following;
    }
    return true;
}

/* year[-MM[-dd]][T[HH[:mm[:ss[.fraction]]][zone]]] */
static inline bool take_iso(Parts *parts, bool lenient)
{
    unsigned min = lenient ? 1 : 2;
    bool long_year = lenient || str_starts_with(parts->text, STR("+"));
    if (!take_year(parts, PART_YEAR, lenient ? 1 : 4, long_year ? 9 : 4, 0))
        return false;
    if (take(parts, '-') && (!take_part(parts, PART_MONTH, min, 2) ||
                             (take(parts, '-') && !take_part(parts, PART_DAY, min, 2))))
        return false;
    if (!take(parts, 'T') || at_end(parts))
        return true;
    if (!take_part(parts, PART_HOUR, min, 2))
        return false;
    if (take(parts, ':')) {
        if (!take_part(parts, PART_MINUTE, min, 2) ||
            (take(parts, ':') && !take_part(parts, PART_SECOND, min, 2)))
            return false;
        if (has(parts, PART_SECOND) && (take(parts, '.') || take(parts, ',')) &&
            !take_fraction(parts, 1, FRACTION_DIGITS))
            return false;
    }
    return at_end(parts) || take_any_zone(parts);
}

static bool resolve_week(const Parts *parts, WeekRule rule, int64_t *days)
{
    int weekday = part_or(parts, PART_WEEKDAY, rule == WEEKS_ISO ? 1 : 7);
    WeekDate date = {
        parts->values[PART_WEEK_YEAR], part_or(parts, PART_WEEK, 1),
        part_or(parts, PART_DAY_OF_WEEK, rule == WEEKS_ISO ? weekday : weekday % 7 + 1)};
    *days = calendar_week_days(date, rule);
    return calendar_week_date(*days, rule).year == date.year;
}

static inline bool resolve_days(const Parts *parts, WeekRule rule, int64_t *days)
{
    bool has_year = has(parts, PART_YEAR) || has(parts, PART_YEAR_OF_ERA);
    if (has(parts, PART_WEEK_YEAR) && !has_year)
        return resolve_week(parts, rule, days);
    int32_t of_era = part_or(parts, PART_YEAR_OF_ERA, 1970);
    CivilDate date = {part_or(parts, PART_YEAR, part_or(parts, PART_ERA, 1) ? of_era : 1 - of_era),
                      part_or(parts, PART_MONTH, part_or(parts, PART_QUARTER, 1) * 3 - 2),
                      part_or(parts, PART_DAY, 1)};
    if (has(parts, PART_DAY_OF_YEAR)) {
        *days = calendar_days((CivilDate){date.year, 1, parts->values[PART_DAY_OF_YEAR]});
        return calendar_date(*days).year == date.year;
    }
    *days = calendar_days(date);
    if (has(parts, PART_WEEKDAY) && has_year && has(parts, PART_DAY) &&
        parts->values[PART_WEEKDAY] != calendar_weekday(*days))
        return false;
    return date.day <= 28 || date.day <= calendar_month_length(date.year, date.month);
}

static inline int32_t resolve_hour(const Parts *parts, int32_t fallback)
{
    if (has(parts, PART_HOUR))
        return parts->values[PART_HOUR];
    int32_t of_half = part_or(parts, PART_HOUR_0_TO_11, part_or(parts, PART_HOUR_1_TO_12, -1));
    if (of_half >= 0)
        return of_half % 12 + 12 * part_or(parts, PART_HALF_DAY, 0);
    return part_or(parts, PART_HOUR_1_TO_24, fallback) % 24;
}

static inline bool resolve(const Parts *parts, WeekRule rule, const DateReading *reading,
                           Instant *instant, NamedZone *named)
{
    int64_t days;
    if (!at_end(parts) || !resolve_days(parts, rule, &days))
        return false;
    bool up = reading->round_up;
    int32_t nano = part_or(parts, PART_NANO, up ? NANOS_PER_SECOND - 1 : 0);
    int32_t time = resolve_hour(parts, up ? 23 : 0) * MILLIS_PER_HOUR +
                   part_or(parts, PART_MINUTE, up ? 59 : 0) * MILLIS_PER_MINUTE +
                   part_or(parts, PART_SECOND, up ? 59 : 0) * MILLIS_PER_SECOND +
                   nano / NANOS_PER_MILLI;
    __int128 millis = (__int128)days * MILLIS_PER_DAY + time - part_or(parts, PART_OFFSET, 0);
    if (millis != (int64_t)millis)
        return false;
    *instant = (Instant){(int64_t)millis, nano % NANOS_PER_MILLI};
    if (named)
        *named = (NamedZone){parts->zone || has(parts, PART_OFFSET), parts->zone,
                             part_or(parts, PART_OFFSET, 0)};
    const TimeZone *zone = parts->zone ? parts->zone : reading->zone;
    if (zone && !has(parts, PART_OFFSET))
        instant->millis = time_zone_to_utc(zone, instant->millis);
    return true;
}

/* A count of units of 10^`scale` nanoseconds, perhaps with a fraction. */
static bool parse_epoch(Parts *parts, unsigned scale, bool round_up, Instant *instant)
{
    bool negative = take(parts, '-');
    uint64_t whole, fraction = 0;
    if (take_digits(parts, 19, &whole) == 0)
        return false;
    unsigned decimals = take(parts, '.') ? take_digits(parts, scale, &fraction) : 0;
    if (!at_end(parts))
        return false;
    __int128 nanos = (__int128)whole * powers_of_ten[scale] +
                     (__int128)fraction * powers_of_ten[scale - decimals];
    nanos = (negative ? -nanos : nanos) + (round_up && !decimals ? powers_of_ten[scale] - 1 : 0);
    __int128 millis = (nanos - (nanos < 0 ? NANOS_PER_MILLI - 1 : 0)) / NANOS_PER_MILLI;
    *instant = (Instant){(int64_t)millis, (int32_t)(nanos - millis * NANOS_PER_MILLI)};
    return millis == instant->millis;
}

static bool assume_this_year(Parts *parts)
{
    if (has(parts, PART_YEAR) || has(parts, PART_YEAR_OF_ERA) || has(parts, PART_WEEK_YEAR))
        return true;
    parts->present &= ~(1U << PART_WEEKDAY); /* It cannot contradict a year that is a guess. */
    return set_part(parts, PART_YEAR,
                    (int32_t)calendar_date(clock_epoch_millis() / MILLIS_PER_DAY).year);
}

static bool parse_syntax(const DateSyntax *syntax, const DateReading *reading, Str text,
                         bool recent, Instant *instant, NamedZone *named)
{
    Parts parts;
    parts.text = text;
    parts.at = 0;
    parts.present = 0;
    parts.zone = NULL;
    memset(parts.values, 0, sizeof parts.values);
    switch (syntax->kind) {
    case SYNTAX_EPOCH_MILLIS:
        return parse_epoch(&parts, 6, reading->round_up, instant);
    case SYNTAX_EPOCH_SECOND:
        return parse_epoch(&parts, 9, reading->round_up, instant);
    case SYNTAX_STEPS:
        return take_steps(&parts, syntax->steps, syntax->step_count) &&
               (!recent || assume_this_year(&parts)) &&
               resolve(&parts, syntax->weeks, reading, instant, named);
    default:
        return take_iso(&parts, syntax->kind == SYNTAX_ISO_LENIENT) &&
               resolve(&parts, WEEKS_ISO, reading, instant, named);
    }
}

static inline bool parse_any(const DateReading *reading, Str text, bool recent, Instant *instant,
                             NamedZone *named)
{
    VEC_FOR_EACH(syntax, reading->format) {
        if (text.len && parse_syntax(syntax, reading, text, recent, instant, named))
            return true;
    }
    return false;
}

bool date_try_parse_zoned(const DateReading *reading, Str text, Instant *instant, NamedZone *named)
{
    return parse_any(reading, text, false, instant, named);
}

bool date_try_parse_this_year(const DateReading *reading, Str text, Instant *instant)
{
    return parse_any(reading, text, true, instant, NULL);
}

bool date_try_parse(const DateReading *reading, Str text, Instant *instant)
{
    return date_try_parse_zoned(reading, text, instant, NULL);
}

bool date_parse(const DateReading *reading, Str text, Instant *instant, Error *err)
{
    if (LIKELY(date_try_parse(reading, text, instant)))
        return true;
    if (text.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "cannot parse empty datetime");
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "failed to parse date field [%.*s] with format [%.*s]", STR_ARG(text),
                     STR_ARG(reading->format->pattern));
}
