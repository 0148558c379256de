/* date and date_nanos. The key counts milliseconds, or nanoseconds, since 1970. */
#include "codec/date/math.h"
#include "mapping/types/type.h"

static __int128 key_of(const Field *field, Instant instant)
{
    return field->format.kind == VALUE_DATE ? instant.millis : instant_nanos(instant);
}

static bool date_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    Instant instant = {0};
    if (value->type == JSON_INT && date_format_reads_as_millis(field->format.date, value->integer))
        instant.millis = value->integer;
    else if (!date_parse(&(DateReading){.format = field->format.date}, value->text, &instant, err))
        return false;
    __int128 key = key_of(field, instant);
    if (field->format.kind == VALUE_DATE_NANOS && (key < 0 || key > INT64_MAX))
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "date[%.*s] is %s and cannot be stored in nanosecond resolution", STR_ARG(value->text),
            key < 0 ? "before the epoch in 1970" : "after 2262-04-11T23:47:16.854775807");
    return value_sink_put(sink, field, STR_NONE, (int64_t)key, err);
}

static bool read_bound(const Field *field, const RangeSpec *spec, const ValueFormat *format,
                       const Json *bound, bool round_up, __int128 *key, Error *err)
{
    DateReading reading = {format->date, format->zone, round_up};
    if ((bound->type == JSON_INT || bound->type == JSON_REAL) && spec->format.len == 0)
        reading.format = &date_format_epoch_millis;
    Instant instant;
    if (!date_math_parse(&reading, bound->text, spec->now_millis, &instant, err))
        return false;
    *key = key_of(field, instant);
    return true;
}

/* `gt` and `lte` round up, so a rounded bound takes in, or leaves out, the whole of its unit. */
static bool date_key_range(const Field *field, const RangeSpec *spec, Arena *arena, KeyRange *range,
                           Error *err)
{
    ValueFormat format = field->format;
    __int128 min = INT64_MIN, max = INT64_MAX;
    if (!value_format_customize(&format, arena, spec->format, spec->time_zone, err) ||
        (spec->lower &&
         !read_bound(field, spec, &format, spec->lower, !spec->include_lower, &min, err)) ||
        (spec->upper &&
         !read_bound(field, spec, &format, spec->upper, spec->include_upper, &max, err)))
        return false;
    *range = key_range_clamped(min + (spec->lower && !spec->include_lower),
                               max - (spec->upper && !spec->include_upper));
    return true;
}

static bool apply_format(Field *field, const Json *value, Arena *arena, Error *err)
{
    const DateFormat *format = date_format_compile(arena, value->text, err);
    field->format.date =
        format ? date_format_localize(arena, format, field->format.locale, err) : NULL;
    return field->format.date;
}

static bool apply_locale(Field *field, const Json *value, Arena *arena, Error *err)
{
    field->format.locale = arena_copy_str(arena, value->text);
    field->format.date = date_format_localize(arena, field->format.date, value->text, err);
    return field->format.date;
}

const Param param_date_locale = {"locale", PARAM_STRING, "\"en\"", .apply = apply_locale};
const Param param_date_format = {
    "format", PARAM_STRING, "\"strict_date_optional_time||epoch_millis\"", .apply = apply_format};
static const Param nanos_format = {"format", PARAM_STRING,
                                   "\"strict_date_optional_time_nanos||epoch_millis\"",
                                   .apply = apply_format};

#define DATE_TYPE(type_name, value_kind, date_format, format_param)                                \
    {                                                                                              \
        .name = (type_name),                                                                       \
        .prototype = {.schema = {.column = COLUMN_LONG, .postings = POSTINGS_DOCS},                \
                      .format = {.kind = (value_kind), .date = (date_format)},                     \
                      .indexed = true,                                                             \
                      .doc_values = true},                                                         \
        .params =                                                                                  \
            (const Param *const[]){&param_index,      &param_doc_values,  &param_store,            \
                                   format_param,      &param_date_locale, &param_ignore_malformed, \
                                   &param_null_value, &param_meta,        NULL},                   \
        .index = date_index, .key_range = date_key_range,                                          \
    }

const FieldType date_field_type =
    DATE_TYPE("date", VALUE_DATE, &date_format_default, &param_date_format);
const FieldType date_nanos_field_type =
    DATE_TYPE("date_nanos", VALUE_DATE_NANOS, &date_format_default_nanos, &nanos_format);
