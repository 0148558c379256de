/* Dates, instants and durations: making them, reading their fields, and arithmetic. */
#include "script/library/time.h"
#include "script/run/arithmetic.h"

typedef enum TimeUnit {
    NANOS,
    MICROS,
    MILLIS,
    SECONDS,
    MINUTES,
    HOURS,
    HALF_DAYS,
    DAYS,
    WEEKS,
    MONTHS,
    YEARS,
    DECADES,
    CENTURIES
} TimeUnit;

typedef enum TimeField {
    FIELD_YEAR,
    FIELD_MONTH,
    FIELD_DAY,
    FIELD_DAY_OF_YEAR,
    FIELD_HOUR,
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_NANO,
    FIELD_MILLI,
    FIELD_WEEKDAY,
    FIELD_MINUTE_OF_DAY,
    FIELD_SECOND_OF_DAY,
    FIELD_MILLI_OF_DAY,
    FIELD_EPOCH_DAY,
} TimeField;

#define NANOS_PER_SECOND 1000000000LL
/* Some 30 million years, which keeps the calendar's arithmetic within 64 bits. */
#define MILLIS_MAX 1000000000000000000LL

/* In nanoseconds, and from MONTHS on in months. */
static const int64_t unit_sizes[] = {1,
                                     1000,
                                     NANOS_PER_MILLI,
                                     NANOS_PER_SECOND,
                                     60 * NANOS_PER_SECOND,
                                     3600 * NANOS_PER_SECOND,
                                     43200 * NANOS_PER_SECOND,
                                     86400 * NANOS_PER_SECOND,
                                     604800 * NANOS_PER_SECOND,
                                     1,
                                     12,
                                     120,
                                     1200};

int64_t time_local(const ScriptRun *run, ScriptValue value)
{
    return value.integer +
           (value.zone ? time_zone_offset(time_zone_of(run, value), value.integer) : 0);
}

static __int128 nanos_of(ScriptValue value)
{
    return instant_nanos(time_instant(value));
}

ScriptValue time_of_nanos(ScriptRun *run, ScriptType type, uint16_t zone, __int128 nanos)
{
    __int128 millis = nanos / NANOS_PER_MILLI - (nanos % NANOS_PER_MILLI < 0);
    if (millis > MILLIS_MAX || millis < -MILLIS_MAX)
        return run_throw(run, "DateTime", "the time is out of range");
    if (type == SCRIPT_LOCAL_DATE)
        return (ScriptValue){.type = type, .integer = calendar_floor((int64_t)millis, UNIT_DAY)};
    return (ScriptValue){.type = type,
                         .zone = zone,
                         .len = (uint32_t)(nanos - millis * NANOS_PER_MILLI),
                         .integer = (int64_t)millis};
}

/* `like` with another local time. It keeps its offset if the zone allows. */
static ScriptValue with_local(ScriptRun *run, ScriptValue like, __int128 local_nanos)
{
    ScriptValue value = TRY(time_of_nanos(run, like.type, like.zone, local_nanos));
    if (like.zone) {
        const TimeZone *zone = time_zone_of(run, like);
        int64_t offset = time_zone_offset(zone, like.integer), same = value.integer - offset;
        value.integer =
            time_zone_offset(zone, same) == offset ? same : time_zone_to_utc(zone, value.integer);
    }
    return value;
}

static __int128 local_nanos(const ScriptRun *run, ScriptValue value)
{
    return (__int128)time_local(run, value) * NANOS_PER_MILLI + value.len;
}

static ScriptType type_made_by(const Call *call)
{
    return __builtin_ctzll(call->owner->holds & ~ON(NULL));
}

/* The local time of `value` in `zone`. */
static ScriptValue place_in(ScriptRun *run, ScriptValue value, ScriptValue zone)
{
    value.integer = time_zone_to_utc(time_zone_of(run, zone), time_local(run, value));
    value.type = SCRIPT_DATE;
    value.zone = zone.zone;
    return value;
}

/* The instant of `value` in a zone, as a value of `type`. */
static ScriptValue view_in(ScriptRun *run, ScriptValue value, uint16_t zone, ScriptType type)
{
    value.zone = type == SCRIPT_INSTANT ? 0 : zone;
    if (type == SCRIPT_LOCAL_DATE || type == SCRIPT_LOCAL_DATE_TIME)
        return time_of_nanos(run, type, 0, local_nanos(run, value));
    value.type = type;
    return value;
}

static ScriptValue enum_value(ScriptRun *run, ScriptValue value, EnumKind kind)
{
    return value.type == SCRIPT_ENUM && value.detail == kind
               ? value
               : throw_cannot_cast(run, value, kind == ENUM_UNIT ? "ChronoUnit" : "ChronoField");
}

static int64_t field_of(const ScriptRun *run, ScriptValue value, TimeField field)
{
    int64_t local = time_local(run, value);
    int64_t days = floor_divide(local, MILLIS_PER_DAY),
            millis = floor_remainder(local, MILLIS_PER_DAY);
    CivilDate date = field <= FIELD_DAY_OF_YEAR ? calendar_date(days) : (CivilDate){0};
    switch (field) {
    case FIELD_YEAR:
        return date.year;
    case FIELD_MONTH:
        return date.month;
    case FIELD_DAY:
        return date.day;
    case FIELD_DAY_OF_YEAR:
        return days - calendar_days((CivilDate){date.year, 1, 1}) + 1;
    case FIELD_HOUR:
        return millis / MILLIS_PER_HOUR;
    case FIELD_MINUTE:
        return millis / MILLIS_PER_MINUTE % 60;
    case FIELD_SECOND:
        return millis / MILLIS_PER_SECOND % 60;
    case FIELD_NANO:
        return millis % MILLIS_PER_SECOND * NANOS_PER_MILLI + value.len;
    case FIELD_MILLI:
        return millis % MILLIS_PER_SECOND;
    case FIELD_WEEKDAY:
        return calendar_weekday(days);
    case FIELD_MINUTE_OF_DAY:
        return millis / MILLIS_PER_MINUTE;
    case FIELD_SECOND_OF_DAY:
        return millis / MILLIS_PER_SECOND;
    case FIELD_MILLI_OF_DAY:
        return millis;
    default:
        return days;
    }
}

static ScriptValue get_part(const Call *call)
{
    return script_int((int32_t)field_of(call->run, call->self, call->variant));
}

static ScriptValue get_field(const Call *call)
{
    int64_t value =
        field_of(call->run, call->self,
                 (TimeField)TRY(enum_value(call->run, call->args[0], ENUM_FIELD)).integer);
    return call->variant ? script_long(value) : script_int((int32_t)value);
}

static ScriptValue get_enum(const Call *call)
{
    TimeField field = call->variant == ENUM_WEEKDAY ? FIELD_WEEKDAY : FIELD_MONTH;
    return (ScriptValue){.type = SCRIPT_ENUM,
                         .detail = call->variant,
                         .integer = field_of(call->run, call->self, field) - 1};
}

static ScriptValue month_length(const Call *call)
{
    return script_int(calendar_month_length(field_of(call->run, call->self, FIELD_YEAR),
                                            (int)field_of(call->run, call->self, FIELD_MONTH)));
}

/* Since 1970, rounded down, in the variant's unit. */
static ScriptValue epoch_count(const Call *call)
{
    return script_long(
        floor_divide(call->self.integer, unit_sizes[call->variant] / NANOS_PER_MILLI));
}

static ScriptValue duration_in(const Call *call)
{
    return script_long(saturate_int64(nanos_of(call->self) / unit_sizes[call->variant]));
}

static ScriptValue convert(const Call *call)
{
    return view_in(call->run, call->self, call->count ? call->args[0].zone : call->self.zone,
                   call->variant);
}

static ScriptValue convert_argument(const Call *call)
{
    return view_in(call->run, call->args[0], call->args[call->count - 1].zone, type_made_by(call));
}

static ScriptValue now(const Call *call)
{
    call->run->has_varied = true;
    ScriptValue instant = {.type = SCRIPT_INSTANT, .integer = clock_epoch_millis()};
    return view_in(call->run, instant, call->count ? call->args[0].zone : 0, type_made_by(call));
}

static ScriptValue at_zone(const Call *call)
{
    return place_in(call->run, call->owner ? call->args[0] : call->self,
                    call->args[call->count - 1]);
}

static ScriptValue local_to_instant(const Call *call)
{
    return view_in(call->run, at_zone(call), 0, SCRIPT_INSTANT);
}

static ScriptValue of_count(const Call *call)
{
    __int128 nanos = (__int128)call->args[0].integer * unit_sizes[call->variant];
    return time_of_nanos(call->run, type_made_by(call), 0,
                         nanos + (call->count > 1 ? call->args[1].integer : 0));
}

enum { CIVIL_PARTS = 7 };

/* `parts` are the year, month, day, hour, minute, second and nanosecond. */
static ScriptValue of_parts(ScriptRun *run, const int64_t *parts)
{
    static const int64_t highest[CIVIL_PARTS] = {9999999, 12, 31, 23, 59, 59, NANOS_PER_SECOND - 1};
    static const int64_t lowest[CIVIL_PARTS] = {-9999999, 1, 1};
    for (int i = 0; i < CIVIL_PARTS; i++)
        if (parts[i] < lowest[i] ||
            parts[i] > (i == 2 ? calendar_month_length(parts[0], (int)parts[1]) : highest[i]))
            return run_throw(run, "DateTime", "Invalid value for a part of a date: %lld",
                             (long long)parts[i]);
    int64_t days = calendar_days((CivilDate){parts[0], (int)parts[1], (int)parts[2]});
    __int128 seconds = ((days * 24 + parts[3]) * 60 + parts[4]) * 60 + parts[5];
    return time_of_nanos(run, SCRIPT_LOCAL_DATE_TIME, 0, seconds * NANOS_PER_SECOND + parts[6]);
}

static ScriptValue of_civil(const Call *call)
{
    int64_t parts[CIVIL_PARTS] = {0};
    for (uint32_t i = 0; i < MIN(call->count, (uint32_t)CIVIL_PARTS); i++)
        parts[i] = call->args[i].integer;
    ScriptValue local = TRY(of_parts(call->run, parts));
    return call->count > CIVIL_PARTS ? place_in(call->run, local, call->args[CIVIL_PARTS])
                                     : view_in(call->run, local, 0, type_made_by(call));
}

static ScriptValue with_part(const Call *call)
{
    static const TimeField fields[CIVIL_PARTS] = {FIELD_YEAR,   FIELD_MONTH,  FIELD_DAY, FIELD_HOUR,
                                                  FIELD_MINUTE, FIELD_SECOND, FIELD_NANO};
    int64_t parts[CIVIL_PARTS];
    for (int i = 0; i < CIVIL_PARTS; i++)
        parts[i] =
            i == call->variant ? call->args[0].integer : field_of(call->run, call->self, fields[i]);
    if (call->variant < 2 && parts[1] >= 1 && parts[1] <= 12)
        parts[2] = MIN(parts[2], calendar_month_length(parts[0], (int)parts[1]));
    return with_local(call->run, call->self, nanos_of(TRY(of_parts(call->run, parts))));
}

static ScriptValue check_unit(ScriptRun *run, ScriptValue value, TimeUnit unit)
{
    bool fits = value.type == SCRIPT_LOCAL_DATE
                    ? unit >= DAYS
                    : TYPE_BIT(value.type) & ON_CALENDARS || unit <= DAYS;
    return fits ? value
                : run_throw(run, "DateTime", "Unsupported unit for [%s]", type_name(value.type));
}

/* Days and longer units move along the local calendar, and shorter ones along the time line. */
static ScriptValue add(ScriptRun *run, ScriptValue value, __int128 count, TimeUnit unit)
{
    TRY(check_unit(run, value, unit));
    count *= unit_sizes[unit];
    if (unit < DAYS)
        return time_of_nanos(run, value.type, value.zone, nanos_of(value) + count);
    if (unit < MONTHS)
        return with_local(run, value, local_nanos(run, value) + count);
    __int128 millis = calendar_add(time_local(run, value), UNIT_MONTH, saturate_int64(count));
    return with_local(run, value, millis * NANOS_PER_MILLI + value.len);
}

static ScriptValue plus_units(const Call *call)
{
    return add(call->run, call->self, call->args[0].integer, call->variant);
}

static ScriptValue minus_units(const Call *call)
{
    return add(call->run, call->self, -(__int128)call->args[0].integer, call->variant);
}

/* The variant subtracts. */
static ScriptValue plus_amount(const Call *call)
{
    bool duration = call->count == 1;
    __int128 count = duration ? nanos_of(call->args[0]) : call->args[0].integer;
    TimeUnit unit =
        duration ? NANOS : (TimeUnit)TRY(enum_value(call->run, call->args[1], ENUM_UNIT)).integer;
    return add(call->run, call->self, call->variant ? -count : count, unit);
}

static ScriptValue truncated(const Call *call)
{
    TimeUnit unit = (TimeUnit)TRY(enum_value(call->run, call->args[0], ENUM_UNIT)).integer;
    if (unit > DAYS)
        return run_throw(call->run, "DateTime", "Unit is too large to be used for truncation");
    __int128 local = local_nanos(call->run, call->self), rest = local % unit_sizes[unit];
    return with_local(call->run, call->self, local - rest - (rest < 0 ? unit_sizes[unit] : 0));
}

static int64_t months_between(__int128 from, __int128 to)
{
    int64_t months[2];
    __int128 rest[2], ends[2] = {from, to};
    for (int i = 0; i < 2; i++) {
        CivilDate date =
            calendar_date((int64_t)(ends[i] / unit_sizes[DAYS] - (ends[i] % unit_sizes[DAYS] < 0)));
        months[i] = date.year * 12 + date.month;
        rest[i] = ends[i] -
                  (__int128)calendar_days((CivilDate){date.year, date.month, 1}) * unit_sizes[DAYS];
    }
    int64_t count = months[1] - months[0];
    return count - (count > 0 && rest[1] < rest[0]) + (count < 0 && rest[1] > rest[0]);
}

static ScriptValue count_between(ScriptRun *run, ScriptValue unit_value, ScriptValue from,
                                 ScriptValue to)
{
    TimeUnit unit = (TimeUnit)TRY(enum_value(run, unit_value, ENUM_UNIT)).integer;
    TRY(check_unit(run, from, unit));
    to = TRY(view_in(run, to, from.type == SCRIPT_DATE ? from.zone : to.zone, from.type));
    if (unit < DAYS)
        return script_long(saturate_int64((nanos_of(to) - nanos_of(from)) / unit_sizes[unit]));
    __int128 start = local_nanos(run, from), end = local_nanos(run, to);
    return script_long(
        (int64_t)((unit < MONTHS ? end - start : months_between(start, end)) / unit_sizes[unit]));
}

static ScriptValue between(const Call *call)
{
    return count_between(call->run, call->self, call->args[0], call->args[1]);
}

static ScriptValue until(const Call *call)
{
    return count_between(call->run, call->args[1], call->self, call->args[0]);
}

static ScriptValue duration_between(const Call *call)
{
    return time_of_nanos(call->run, SCRIPT_DURATION, 0,
                         nanos_of(call->args[1]) - nanos_of(call->args[0]));
}

static ScriptValue is_ordered(const Call *call)
{
    return script_boolean(COMPARE(nanos_of(call->self), nanos_of(call->args[0])) ==
                          call->variant - 1);
}

static ScriptValue has_sign(const Call *call)
{
    return script_boolean(COMPARE(nanos_of(call->self), 0) == call->variant - 1);
}

/* The variant negates whatever the sign. */
static ScriptValue absolute(const Call *call)
{
    __int128 nanos = nanos_of(call->self);
    return time_of_nanos(call->run, SCRIPT_DURATION, 0,
                         call->variant || nanos < 0 ? -nanos : nanos);
}

#define ON_SPANS (ON_TEMPORALS | ON(DURATION))
#define TEMPORALS "ZonedDateTime OffsetDateTime Instant LocalDate LocalDateTime"

const Method time_methods[] = {
    METHOD("getYear, getMonthValue getMonthOfYear, getDayOfMonth, getDayOfYear, getHour "
           "getHourOfDay, getMinute getMinuteOfHour, getSecond getSecondOfMinute",
           ON_CALENDARS, "", get_part, .result = SCRIPT_INT),
    METHOD("getNano", ON_SPANS, "", get_part, FIELD_NANO, SCRIPT_INT),
    METHOD("get, getLong", ON_TEMPORALS, "e", get_field, .result = PURE),
    METHOD("getDayOfWeek getDayOfWeekEnum, getMonth", ON_CALENDARS, "", get_enum, ENUM_WEEKDAY,
           SCRIPT_ENUM),
    METHOD("lengthOfMonth", ON(LOCAL_DATE), "", month_length, .result = SCRIPT_INT),
    METHOD("toEpochMilli getMillis, toEpochSecond getEpochSecond", ON(DATE) | ON(INSTANT), "",
           epoch_count, MILLIS, SCRIPT_LONG),
    METHOD("toEpochDay", ON(LOCAL_DATE), "", epoch_count, DAYS, SCRIPT_LONG),
    METHOD("getSeconds toSeconds", ON(DURATION), "", epoch_count, SECONDS, SCRIPT_LONG),
    METHOD("toNanos,, toMillis,, toMinutes, toHours,, toDays", ON(DURATION), "", duration_in,
           .result = SCRIPT_LONG),
    METHOD("toInstant", ON(DATE), "", convert, SCRIPT_INSTANT, SCRIPT_INSTANT),
    METHOD("toLocalDate", ON_CALENDARS, "", convert, SCRIPT_LOCAL_DATE, PURE),
    METHOD("toLocalDateTime atStartOfDay", ON_CALENDARS, "", convert, SCRIPT_LOCAL_DATE_TIME, PURE),
    METHOD("toZonedDateTime toOffsetDateTime", ON(DATE), "", convert, SCRIPT_DATE, SCRIPT_DATE),
    METHOD("withZoneSameInstant atZone atOffset", ON(DATE) | ON(INSTANT), "z", convert, SCRIPT_DATE,
           SCRIPT_DATE),
    METHOD("withZoneSameLocal atZone atOffset atStartOfDay", ON_CALENDARS, "z", at_zone,
           .result = SCRIPT_DATE),
    METHOD("toInstant", ON(LOCAL_DATE_TIME), "z", local_to_instant, .result = SCRIPT_INSTANT),
    STATIC(TEMPORALS, "ofInstant", "tz", convert_argument, .result = PURE),
    STATIC(TEMPORALS, "from", "t", convert_argument, .result = PURE),
    STATIC(TEMPORALS, "now", "", now),
    STATIC(TEMPORALS, "now", "z", now),
    STATIC("ZonedDateTime", "of", "tz", at_zone, .result = SCRIPT_DATE),
    STATIC("ZonedDateTime", "of", "iiiiiiiz", of_civil, .result = SCRIPT_DATE),
    STATIC("LocalDate", "of", "iii", of_civil, .result = PURE),
    STATIC("LocalDateTime", "of", "iiiii", of_civil, .result = PURE),
    STATIC("LocalDateTime", "of", "iiiiii", of_civil, .result = PURE),
    STATIC("LocalDate", "ofEpochDay", "l", of_count, DAYS, PURE),
    STATIC("Instant", "ofEpochMilli, ofEpochSecond", "l", of_count, MILLIS, SCRIPT_INSTANT),
    STATIC("Instant", "ofEpochSecond", "ll", of_count, SECONDS, PURE),
    STATIC("Duration", "ofNanos,, ofMillis, ofSeconds, ofMinutes, ofHours,, ofDays", "l", of_count,
           .result = PURE),
    STATIC("Duration", "between", "tt", duration_between, .result = SCRIPT_DURATION),
    METHOD("withYear, withMonth, withDayOfMonth, withHour, withMinute, withSecond, withNano",
           ON_CALENDARS, "i", with_part, .result = PURE),
    METHOD("plusNanos,, plusMillis, plusSeconds, plusMinutes, plusHours,, plusDays, plusWeeks, "
           "plusMonths, plusYears",
           ON_SPANS, "l", plus_units, .result = PURE),
    METHOD("minusNanos,, minusMillis, minusSeconds, minusMinutes, minusHours,, minusDays, "
           "minusWeeks, minusMonths, minusYears",
           ON_SPANS, "l", minus_units, .result = PURE),
    METHOD("plus, minus", ON_SPANS, "le", plus_amount, .result = PURE),
    METHOD("plus, minus", ON_SPANS, "D", plus_amount, .result = PURE),
    METHOD("truncatedTo", ON_TEMPORALS, "e", truncated, .result = PURE),
    METHOD("between", ON(ENUM), "tt", between, .result = SCRIPT_LONG),
    METHOD("until", ON_TEMPORALS, "te", until, .result = SCRIPT_LONG),
    METHOD("isBefore, isEqual, isAfter", ON_TEMPORALS, "t", is_ordered, .result = SCRIPT_BOOLEAN),
    METHOD("isNegative, isZero", ON(DURATION), "", has_sign, .result = SCRIPT_BOOLEAN),
    METHOD("abs, negated", ON(DURATION), "", absolute, .result = SCRIPT_DURATION),
    {0},
};
