#include "ingest/processors/parse/date_reader.h"
#include "base/vec.h"
#include "codec/date/calendar.h"
#include "codec/date/yearless.h"
#include "json/number.h"
#include <math.h>
#include <stdlib.h>

enum { FORMATS_MAX = 100 };

struct TimeFormat {
    bool (*read)(Str text, int64_t *millis); /* Or else: */
    const DateFormat *pattern;
};

/* A thread's formats for the locale that its last document named. */
typedef struct Localized {
    Arena *arena;
    Str locale;
    TimeFormat *formats;
} Localized;

static bool read_unix(Str text, int64_t *millis)
{
    double seconds;
    if (!number_parse_double(str_trim(text), &seconds) ||
        !(fabs(seconds) < (double)(INT64_MAX / 2 / MILLIS_PER_SECOND)))
        return false;
    *millis = (int64_t)(seconds * MILLIS_PER_SECOND);
    return true;
}

static bool read_hex(Str text, int64_t *value)
{
    char digits[16] = {0};
    memcpy(digits, text.ptr, text.len);
    *value = strtoll(digits, NULL, 16);
    return strspn(digits, "0123456789abcdefABCDEF") == text.len;
}

/* 2^62 plus the seconds, then the nanoseconds, in hex. That scale began 10 s ahead of UTC. */
static bool read_tai64n(Str text, int64_t *millis)
{
    enum { SECONDS_END = 16, END = 24, LEAD_SECONDS = 10 };
    int64_t seconds, nanos;
    text = str_skip(text, str_starts_with(text, STR("@")));
    return text.len == END && read_hex(str_slice(text, 1, SECONDS_END), &seconds) &&
           read_hex(str_skip(text, SECONDS_END), &nanos) &&
           !__builtin_mul_overflow(seconds - LEAD_SECONDS, MILLIS_PER_SECOND, millis) &&
           !__builtin_add_overflow(*millis, nanos / NANOS_PER_MILLI, millis);
}

static bool compile_format(TimeFormat *format, Str name, Arena *arena, Error *err)
{
    format->read = str_is(name, "UNIX")      ? read_unix
                   : str_is(name, "UNIX_MS") ? str_to_int64
                   : str_is(name, "TAI64N")  ? read_tai64n
                                             : NULL;
    return format->read || (format->pattern = date_format_compile(
                                arena, str_is(name, "ISO8601") ? STR("iso8601") : name, err));
}

static TimeFormat *localize(const DateReader *reader, Str locale, Arena *arena, Error *err)
{
    TimeFormat *formats = arena_copy(arena, reader->formats, reader->count * sizeof *formats);
    if (str_equals_ignoring_case(locale, STR("ENGLISH")))
        return formats;
    for (size_t i = 0; i < reader->count; i++)
        if (formats[i].pattern &&
            !(formats[i].pattern = date_format_localize(arena, formats[i].pattern, locale, err)))
            return NULL;
    return formats;
}

static bool find_zone(Str name, const TimeZone **zone, Error *err)
{
    *zone = NULL;
    return !name.ptr || time_zone_find(name, zone, err);
}

bool date_reader_compile(DateReader *reader, const Json *options, StrList formats, Arena *arena,
                         Error *err)
{
    if (!ingest_option_text(options, "field", &reader->field, err) ||
        (json_get(options, "timezone") &&
         !ingest_option_template(options, "timezone", &reader->zone_name, arena, err)) ||
        (json_get(options, "locale") &&
         !ingest_option_template(options, "locale", &reader->locale, arena, err)))
        return false;
    if (formats.len == 0 || formats.len > FORMATS_MAX)
        return error_set(err, ERR_PARSE, "there must be from 1 to [%d] date formats", FORMATS_MAX);
    reader->formats = arena_array(arena, TimeFormat, formats.len);
    VEC_FOR_EACH(name, &formats)
        if (!compile_format(&reader->formats[reader->count++], *name, arena, err))
            return false;
    return (reader->zone_name.mustache || find_zone(reader->zone_name.text, &reader->zone, err)) &&
           (reader->locale.mustache ||
            (reader->formats = localize(reader, reader->locale.text, arena, err)));
}

static const TimeFormat *formats_for_document(const DateReader *reader, IngestRun *run, Error *err)
{
    Str locale;
    if (!reader->locale.mustache)
        return reader->formats;
    if (!text_template_render(&reader->locale, run->doc, &locale, err))
        return NULL;
    Localized *last = arena_local(run->arena, reader, sizeof *last);
    if (!last->arena)
        last->arena = arena_create_child(run->arena);
    if (!last->formats || !str_equals(last->locale, locale)) {
        arena_reset(last->arena);
        last->locale = arena_copy_str(last->arena, locale);
        last->formats = localize(reader, locale, last->arena, err);
    }
    return last->formats;
}

bool date_reader_read(const DateReader *reader, IngestRun *run, ZonedTime *time, Error *err)
{
    IngestDoc *doc = run->doc;
    ScriptValue value;
    Str text, zone_name;
    *time = (ZonedTime){.zone = reader->zone};
    if (!ingest_read(doc, reader->field, false, &value, err) ||
        !script_text(doc->values, value, &text, err) ||
        (reader->zone_name.mustache &&
         !(text_template_render(&reader->zone_name, doc, &zone_name, err) &&
           time_zone_find(zone_name, &time->zone, err))))
        return false;
    const TimeFormat *formats = formats_for_document(reader, run, err);
    if (!formats)
        return false;
    for (size_t i = 0; i < reader->count; i++) {
        DateReading reading = {.format = formats[i].pattern, .zone = time->zone};
        time->instant.nanos = 0;
        if (formats[i].read ? formats[i].read(text, &time->instant.millis)
                            : date_try_parse_this_year(&reading, text, &time->instant))
            return true;
    }
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "unable to parse date [%.*s]", STR_ARG(text));
}
