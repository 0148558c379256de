/* Dates to and from text, and the enums of java.time. */
#include "script/library/time.h"
#include "script/run/text.h"
#include <ctype.h>
#include <stdlib.h>

/* A SCRIPT_FORMATTER's `detail`. With FORMAT_PATTERN its `constant` is the DateFormat. `len` says
 * that its `zone` was set. */
typedef enum FormatKind {
    FORMAT_PATTERN,
    FORMAT_LOCAL_DATE,
    FORMAT_LOCAL_DATE_TIME,
    FORMAT_OFFSET_DATE_TIME,
    FORMAT_ZONED_DATE_TIME,
    FORMAT_INSTANT,
} FormatKind;

/* The patterns that the run has compiled, since a script makes its formatter anew for each
 * document. */
typedef struct FormatMemo {
    struct FormatMemo *next;
    Str pattern;
    const DateFormat *format;
} FormatMemo;

static Str enum_name(ScriptValue value)
{
    static const char *const names[] = {UNIT_NAMES,  FIELD_NAMES,      WEEKDAY_NAMES,
                                        MONTH_NAMES, TEXT_STYLE_NAMES, "en"};
    Str rest = str_from(names[value.detail]), name = STR("");
    for (int64_t i = 0; i <= value.integer; i++)
        str_split_next(&rest, ',', &name);
    return name;
}

/* `group` digits at a time, as few as are needed. */
static void append_fraction(Buf *out, int64_t nanos, int group)
{
    int digits = 9, divisor = group == 1 ? 10 : 1000;
    if (nanos == 0)
        return;
    for (; nanos % divisor == 0; digits -= group)
        nanos /= divisor;
    buf_format(out, ".%0*lld", digits, (long long)nanos);
}

static Str zone_id(const ScriptRun *run, ScriptValue value)
{
    return value.zone ? str_from(time_zone_name(time_zone_of(run, value))) : STR("Z");
}

/* With `terse`, as toString does it: the seconds are left out if they are zero. */
static ScriptValue append_iso(ScriptRun *run, ScriptValue value, FormatKind kind, bool terse)
{
    Buf *out = &run->text;
    int64_t local = kind == FORMAT_INSTANT ? value.integer : time_local(run, value);
    int millis = (int)floor_remainder(local, MILLIS_PER_DAY);
    CivilDate date = calendar_date(floor_divide(local, MILLIS_PER_DAY));
    buf_format(out, "%s%04lld-%02d-%02d",
               date.year < 0      ? "-"
               : date.year > 9999 ? "+"
                                  : "",
               llabs(date.year), date.month, date.day);
    if (kind == FORMAT_LOCAL_DATE)
        return script_null();
    buf_format(out, "T%02d:%02d", millis / MILLIS_PER_HOUR, millis / MILLIS_PER_MINUTE % 60);
    if (!terse || millis % MILLIS_PER_MINUTE || value.len)
        buf_format(out, ":%02d", millis / MILLIS_PER_SECOND % 60);
    append_fraction(out, (int64_t)(millis % MILLIS_PER_SECOND) * NANOS_PER_MILLI + value.len,
                    terse || kind == FORMAT_INSTANT ? 3 : 1);
    if (kind == FORMAT_LOCAL_DATE_TIME)
        return script_null();
    ScriptValue offset = TRY(time_zone_of_offset(run, local - value.integer));
    buf_append_str(out, zone_id(run, offset));
    if (kind == FORMAT_ZONED_DATE_TIME && offset.zone != value.zone)
        buf_format(out, "[%.*s]", STR_ARG(zone_id(run, value)));
    return script_null();
}

static void append_duration(Buf *out, __int128 nanos)
{
    const char *sign = nanos < 0 ? "-" : "";
    nanos = nanos < 0 ? -nanos : nanos;
    long long seconds = (long long)(nanos / 1000000000), fraction = (long long)(nanos % 1000000000);
    buf_append_str(out, STR("PT"));
    if (seconds >= 3600)
        buf_format(out, "%s%lldH", sign, seconds / 3600);
    if (seconds / 60 % 60)
        buf_format(out, "%s%lldM", sign, seconds / 60 % 60);
    if (seconds % 60 || fraction || seconds == 0) {
        buf_format(out, "%s%lld", sign, seconds % 60);
        append_fraction(out, fraction, 1);
        buf_append_char(out, 'S');
    }
}

ScriptValue time_append(ScriptRun *run, ScriptValue value)
{
    enum { PRINT_STEPS = 30 };
    TRY(run_spend(run, PRINT_STEPS));
    switch (value.type) {
    case SCRIPT_ENUM:
        return text_append_str(run, enum_name(value));
    case SCRIPT_ZONE:
        return text_append_str(run, zone_id(run, value));
    case SCRIPT_DURATION:
        append_duration(&run->text, instant_nanos(time_instant(value)));
        return script_null();
    case SCRIPT_INSTANT:
        return append_iso(run, value, FORMAT_INSTANT, false);
    case SCRIPT_DATE:
        return append_iso(run, value, FORMAT_ZONED_DATE_TIME, true);
    default:
        return append_iso(
            run, value,
            value.type == SCRIPT_LOCAL_DATE ? FORMAT_LOCAL_DATE : FORMAT_LOCAL_DATE_TIME, true);
    }
}

ScriptValue time_to_timestamp(ScriptRun *run, ScriptValue value)
{
    size_t start = run->text.len;
    date_print(&date_format_default_nanos, time_zone_of(run, value), time_instant(value),
               &run->text);
    return text_take(run, start, script_null());
}

static ScriptValue named_formatter(const Call *call)
{
    return (ScriptValue){.type = SCRIPT_FORMATTER, .detail = call->variant};
}

static ScriptValue of_pattern(const Call *call)
{
    enum { PATTERNS_MAX = 256, PATTERN_MAX_BYTES = 256 };
    ScriptRun *run = call->run;
    Str pattern = script_str(call->args[0]);
    unsigned count = 0;
    for (const FormatMemo *memo = run->format; memo; memo = memo->next, count++, run->steps++)
        if (memo->format && str_equals(memo->pattern, pattern))
            return object_value(SCRIPT_FORMATTER, memo->format);
    if (count == PATTERNS_MAX || pattern.len > PATTERN_MAX_BYTES)
        return run_halt(run, "a script may use at most [%d] date patterns of [%d] bytes",
                        PATTERNS_MAX, PATTERN_MAX_BYTES);
    Error err;
    FormatMemo memo = {.next = run->format, .pattern = arena_copy_str(run->home, pattern)};
    memo.format = date_format_compile(run->home, memo.pattern, &err);
    run->format = arena_copy(run->home, &memo, sizeof memo);
    return memo.format ? object_value(SCRIPT_FORMATTER, memo.format)
                       : run_throw_error(run, "IllegalArgument", &err);
}

static ScriptValue with_zone(const Call *call)
{
    ScriptValue formatter = call->self;
    formatter.zone = call->args[0].zone;
    formatter.len = true;
    return formatter;
}

static ScriptValue itself(const Call *call)
{
    return call->self;
}

static ScriptValue format(const Call *call)
{
    enum { FORMAT_STEPS = 100 };
    ScriptRun *run = call->run;
    bool by_formatter = call->self.type == SCRIPT_FORMATTER;
    ScriptValue formatter = by_formatter ? call->self : call->args[0],
                value = by_formatter ? call->args[0] : call->self;
    if (formatter.len && (value.type == SCRIPT_DATE || value.type == SCRIPT_INSTANT))
        value.zone = formatter.zone;
    size_t start = run->text.len;
    run->steps += FORMAT_STEPS;
    if (formatter.detail != FORMAT_PATTERN)
        return text_take(run, start, append_iso(run, value, formatter.detail, false));
    date_print(formatter.constant, time_zone_of(run, value), time_instant(value), &run->text);
    return text_take(run, start, script_null());
}

static ScriptValue parse_with(ScriptRun *run, ScriptValue formatter, Str whole, ScriptType type)
{
    Str text = whole;
    const TimeZone *region = NULL;
    Error err;
    size_t bracket = formatter.detail != FORMAT_PATTERN && str_ends_with(text, STR("]"))
                         ? str_find(text, '[')
                         : STR_NOT_FOUND;
    if (bracket != STR_NOT_FOUND &&
        time_zone_find(str_slice(text, bracket + 1, text.len - 1), &region, &err))
        text.len = bracket;
    NamedZone named = {0};
    DateReading reading = {.format = formatter.detail == FORMAT_PATTERN
                                         ? formatter.constant
                                         : &date_format_default_nanos,
                           .zone = time_zone_of(run, formatter)};
    Instant instant;
    bool local = type == SCRIPT_LOCAL_DATE || type == SCRIPT_LOCAL_DATE_TIME;
    bool iso_shaped = formatter.detail == FORMAT_PATTERN ||
                      (text.len >= 10 && str_find(str_skip(text, 1), '-') != STR_NOT_FOUND);
    TRY(run_spend(run, whole.len));
    if (!iso_shaped || !date_try_parse_zoned(&reading, text, &instant, &named) ||
        !(local || named.present || formatter.len))
        return run_throw(run, "DateTimeParse", "Text '%.*s' could not be parsed as a [%s]",
                         STR_ARG(whole), type_name(type));
    region = region ? region : named.zone;
    ScriptValue zone = region          ? TRY(time_zone_value(run, region))
                       : named.present ? TRY(time_zone_of_offset(run, named.offset))
                                       : formatter;
    instant.millis += local ? time_zone_offset(time_zone_of(run, zone), instant.millis) : 0;
    return time_of_nanos(run, type, type == SCRIPT_DATE ? zone.zone : 0, instant_nanos(instant));
}

static ScriptValue parse(const Call *call)
{
    ScriptValue iso = {.type = SCRIPT_FORMATTER, .detail = FORMAT_ZONED_DATE_TIME};
    return parse_with(call->run, call->count > 1 ? call->args[1] : iso, script_str(call->args[0]),
                      __builtin_ctzll(call->owner->holds & ~ON(NULL)));
}

static ScriptValue parse_any(const Call *call)
{
    ScriptValue formatter = call->self;
    formatter.len = true;
    return parse_with(call->run, formatter, script_str(call->args[0]), SCRIPT_DATE);
}

static ScriptValue enum_constant(const Call *call)
{
    static const char *const owners[] = {"ChronoUnit", "ChronoField", "DayOfWeek",
                                         "Month",      "TextStyle",   "Locale"};
    uint8_t kind = 0;
    while (kind < ENUM_LOCALE && strcmp(call->owner->name, owners[kind]) != 0)
        kind++;
    return (ScriptValue){.type = SCRIPT_ENUM, .detail = kind, .integer = call->variant};
}

static ScriptValue enum_number(const Call *call)
{
    return script_int((int32_t)call->self.integer + call->variant);
}

static ScriptValue name(const Call *call)
{
    return value_to_string(call->run, call->self);
}

static ScriptValue display_name(const Call *call)
{
    Str text = enum_name(call->self);
    size_t start = call->run->text.len, len = call->args[0].integer ? MIN(text.len, 3) : text.len;
    for (size_t i = 0; i < len; i++)
        buf_append_char(&call->run->text, (char)(i ? tolower(text.ptr[i]) : text.ptr[i]));
    return text_take(call->run, start, script_null());
}

#define PARSED "ZonedDateTime OffsetDateTime Instant LocalDate LocalDateTime"

const Method time_text_methods[] = {
    STATIC("DateTimeFormatter",
           "ISO_LOCAL_DATE, ISO_LOCAL_DATE_TIME, ISO_OFFSET_DATE_TIME, ISO_ZONED_DATE_TIME "
           "ISO_DATE_TIME, ISO_INSTANT",
           NULL, named_formatter, FORMAT_LOCAL_DATE, PURE),
    STATIC("DateTimeFormatter", "ofPattern", "s", of_pattern, .result = PURE),
    STATIC("DateTimeFormatter", "ofPattern", "se", of_pattern, .result = PURE),
    METHOD("withZone", ON(FORMATTER), "z", with_zone, .result = PURE),
    METHOD("withLocale", ON(FORMATTER), "e", itself, .result = PURE),
    METHOD("format", ON(FORMATTER), "t", format),
    METHOD("format", ON_CALENDARS, "F", format),
    STATIC(PARSED, "parse", "s", parse, .result = PURE),
    STATIC(PARSED, "parse", "sF", parse, .result = PURE),
    METHOD("parse", ON(FORMATTER), "s", parse_any, .result = PURE),
    STATIC("ChronoUnit", UNIT_NAMES, NULL, enum_constant, .result = PURE),
    STATIC("ChronoField", FIELD_NAMES, NULL, enum_constant, .result = PURE),
    STATIC("DayOfWeek", WEEKDAY_NAMES, NULL, enum_constant, .result = PURE),
    STATIC("Month", MONTH_NAMES, NULL, enum_constant, .result = PURE),
    STATIC("TextStyle", TEXT_STYLE_NAMES, NULL, enum_constant, .result = PURE),
    STATIC("Locale", "ROOT ENGLISH US", NULL, enum_constant, .result = PURE),
    METHOD("ordinal, getValue", ON(ENUM), "", enum_number, .result = SCRIPT_INT),
    METHOD("name getId", ON(ENUM) | ON(ZONE), "", name),
    METHOD("getDisplayName", ON(ENUM), "ee", display_name),
    {0},
};
