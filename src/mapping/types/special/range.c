/* See mapping/interval.h. The hidden upper part has the type of the ends, and reads them. */
#include "mapping/interval.h"
#include "mapping/types/type.h"
#include "mapping/values/address.h"
#include <math.h>

static const Field *ends_of(const Field *field)
{
    return &field->parts[INTERVAL_UPPER_PART];
}

bool field_holds_intervals(const Field *field)
{
    return field->type->element;
}

static Interval interval_of_keys(const Field *field, KeyRange keys)
{
    KeyRange all = KEY_RANGE_ALL;
    if (field->type->element == &integer_field_type)
        all = (KeyRange){INT32_MIN, INT32_MAX};
    else if (value_kind_is_real(field->format.kind))
        all = (KeyRange){key_from_double(-INFINITY), key_from_double(INFINITY)};
    Interval interval = {.width = KEY_TERM_LEN};
    key_to_term(MAX(keys.min, all.min), interval.ends);
    key_to_term(MIN(keys.max, all.max), interval.ends + KEY_TERM_LEN);
    return interval;
}

/* The neighbouring value, above for a `step` of 1 and below for -1. */
static __int128 step_key(const Field *field, int64_t key, int step)
{
    if (field->format.kind != VALUE_FLOAT || step == 0)
        return (__int128)key + step;
    return key_from_double(nextafterf((float)key_to_double(key), (float)step * INFINITY));
}

static Interval interval_of_stepped_keys(const Field *field, const RangeSpec *spec, KeyRange keys)
{
    __int128 min = step_key(field, keys.min, spec->lower && !spec->include_lower);
    __int128 max = step_key(field, keys.max, -(spec->upper && !spec->include_upper));
    return interval_of_keys(field, key_range_clamped(min, max));
}

/* False when it goes past the first or last value. */
static bool step_end(char *end, size_t width, int step)
{
    for (size_t i = width; i-- > 0;) {
        end[i] = (char)((uint8_t)end[i] + step);
        if ((uint8_t)end[i] != (step > 0 ? 0 : 0xff))
            return true;
    }
    return false;
}

static Interval interval_of_addresses(TermRange range)
{
    Interval interval = {.width = ADDRESS_LEN};
    char *lower = interval.ends, *upper = lower + ADDRESS_LEN;
    memset(upper, 0xff, ADDRESS_LEN);
    if (range.lower.ptr)
        memcpy(lower, range.lower.ptr, ADDRESS_LEN);
    if (range.upper.ptr)
        memcpy(upper, range.upper.ptr, ADDRESS_LEN);
    if ((range.lower.ptr && !range.include_lower && !step_end(lower, ADDRESS_LEN, 1)) ||
        (range.upper.ptr && !range.include_upper && !step_end(upper, ADDRESS_LEN, -1)))
        return (Interval){ADDRESS_LEN, {1}};
    return interval;
}

bool field_interval(const Field *field, const RangeSpec *spec, Arena *arena, Interval *interval,
                    Error *err)
{
    if (field->format.kind == VALUE_IP) {
        TermRange addresses;
        if (!field_term_range(ends_of(field), spec, arena, &addresses, err))
            return false;
        *interval = interval_of_addresses(addresses);
        return true;
    }
    RangeSpec closed = *spec;
    closed.include_lower = closed.include_upper = true;
    bool real = value_kind_is_real(field->format.kind);
    KeyRange keys;
    if (!field_key_range(ends_of(field), real ? &closed : spec, arena, &keys, err))
        return false;
    *interval = real ? interval_of_stepped_keys(field, spec, keys) : interval_of_keys(field, keys);
    return true;
}

static bool read_bounds(const Json *object, RangeSpec *spec, Error *err)
{
    JSON_FOR_EACH(bound, object) {
        bool lower = json_key_is(bound, "gte") || json_key_is(bound, "gt");
        if (!lower && !json_key_is(bound, "lte") && !json_key_is(bound, "lt"))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "error parsing a range, with unknown parameter [%.*s]",
                             STR_ARG(bound->key));
        if (bound->type != JSON_NULL && !value_check_scalar(bound, err))
            return false;
        *(lower ? &spec->lower : &spec->upper) = bound->type == JSON_NULL ? NULL : bound;
        *(lower ? &spec->include_lower : &spec->include_upper) = bound->key.len == strlen("gte");
    }
    return true;
}

/* An end in a document is read as a value of its type, not as a bound of a query. */
static bool read_end(const Field *field, const Json *end, Arena *arena, int64_t *key, Error *err)
{
    if (!end)
        return true;
    ValueSink sink;
    value_sink_begin(&sink, arena, 1, 0);
    if (!field->type->element->index(ends_of(field), end, &sink, err))
        return false;
    if (sink.fields.len)
        *key = sink.fields.items[0].items[0].key;
    return true;
}

/* Dates round as in a query. A number is read by the field's format, as any date in a document is.
 */
static bool read_dates(const Field *field, RangeSpec spec, Arena *arena, Interval *interval,
                       Error *err)
{
    const Json **ends[] = {&spec.lower, &spec.upper};
    Json texts[COUNT_OF(ends)];
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (!*ends[i])
            continue;
        texts[i] = json_of_string(STR_NONE, (*ends[i])->text);
        *ends[i] = &texts[i];
        if (str_starts_with(texts[i].text, STR("now")))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "now is not used at indexing time");
    }
    return field_interval(field, &spec, arena, interval, err);
}

/* `"gt": null` leaves out the type's lowest value, and `"lt": null` its highest. */
static void exclude_null_ends(const Json *object, Interval *interval)
{
    JSON_FOR_EACH(bound, object) {
        bool lower = json_key_is(bound, "gt");
        if (bound->type == JSON_NULL && (lower || json_key_is(bound, "lt")))
            step_end(interval->ends + (lower ? 0 : interval->width), interval->width,
                     lower ? 1 : -1);
    }
}

static bool read_interval(const Field *field, const Json *value, Arena *arena, Interval *interval,
                          Error *err)
{
    bool addresses = field->format.kind == VALUE_IP;
    if (addresses && value->type == JSON_STRING) {
        TermRange block = {.include_lower = true, .include_upper = true};
        if (!address_parse_block(value->text, arena, &block.lower, &block.upper, err))
            return false;
        *interval = interval_of_addresses(block);
        return true;
    }
    if (value->type != JSON_OBJECT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "error parsing field [%.*s], expected an object but got [%.*s]",
                         STR_ARG(field->path), STR_ARG(value->text));
    RangeSpec spec = {0};
    if (!read_bounds(value, &spec, err))
        return false;
    if (addresses)
        return field_interval(field, &spec, arena, interval, err);
    if (field->format.kind == VALUE_DATE)
        return read_dates(field, spec, arena, interval, err);
    KeyRange keys = KEY_RANGE_ALL;
    if (!read_end(field, spec.lower, arena, &keys.min, err) ||
        !read_end(field, spec.upper, arena, &keys.max, err))
        return false;
    *interval = interval_of_stepped_keys(field, &spec, keys);
    return true;
}

static bool put_end(ValueSink *sink, const Field *column, Str end, Error *err)
{
    return end.len == KEY_TERM_LEN
               ? value_sink_put(sink, column, STR_NONE, key_of_term(end), err)
               : value_sink_put(sink, column, arena_copy_str(sink->arena, end), 0, err);
}

static bool range_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    Interval interval = {0};
    if (!read_interval(field, value, sink->arena, &interval, err))
        return false;
    if (!value_kind_is_real(field->format.kind))
        exclude_null_ends(value, &interval);
    if (interval_is_empty(&interval))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "min value is greater than max value");
    if ((*value_sink_position(sink, field))++ == 0)
        return put_end(sink, field, interval_lower(&interval), err) &&
               put_end(sink, ends_of(field), interval_upper(&interval), err);
    Str both = arena_copy_str(sink->arena, (Str){interval.ends, 2 * interval.width});
    return value_sink_put(sink, &field->parts[INTERVAL_FURTHER_PART], both, 0, err);
}

static size_t range_fetch(const FieldFetch *fetch, const Json *value, Arena *scratch,
                          JsonWriter *out)
{
    if (value->type != JSON_OBJECT) {
        json_string(out, value->text);
        return 1;
    }
    FieldFetch end = {.field = ends_of(fetch->field), .format = fetch->format};
    json_begin_object(out);
    JSON_FOR_EACH(bound, value) {
        json_key_str(out, bound->key);
        if (json_is_container(bound) || field_fetch_values(&end, bound, scratch, out) == 0)
            json_null(out);
    }
    json_end_object(out);
    return 1;
}

static bool is_object(const Json *container)
{
    return container->type == JSON_OBJECT;
}

static bool range_finish(Field *field, Error *err UNUSED)
{
    field->parts[INTERVAL_UPPER_PART].type = field->type->element;
    field->parts[INTERVAL_FURTHER_PART].schema.column = COLUMN_ORDINAL;
    return true;
}

static const Param *const params[] = {&param_index,  &param_doc_values, &param_store,
                                      &param_coerce, &param_meta,       NULL};
static const Param *const date_params[] = {
    &param_index,       &param_doc_values,  &param_store, &param_coerce,
    &param_date_format, &param_date_locale, &param_meta,  NULL};
static const char *const part_names[] = {"upper", "further", NULL};

#define RANGE_TYPE(end, column_kind, param_list, ...)      \
    const FieldType end##_range_field_type = {             \
        .name = #end "_range",                             \
        .element = &end##_field_type,                      \
        .prototype = {.schema = {.column = (column_kind)}, \
                      .format = {__VA_ARGS__},             \
                      .indexed = true,                     \
                      .doc_values = true},                 \
        .params = (param_list),                            \
        .part_names = part_names,                          \
        .counts_values = true,                             \
        .finish = range_finish,                            \
        .takes_whole = is_object,                          \
        .index = range_index,                              \
        .fetch = range_fetch,                              \
    }

RANGE_TYPE(integer, COLUMN_LONG, params, .kind = VALUE_LONG);
RANGE_TYPE(long, COLUMN_LONG, params, .kind = VALUE_LONG);
RANGE_TYPE(float, COLUMN_FLOAT, params, .kind = VALUE_FLOAT);
RANGE_TYPE(double, COLUMN_DOUBLE, params, .kind = VALUE_DOUBLE);
RANGE_TYPE(date, COLUMN_LONG, date_params, .kind = VALUE_DATE, .date = &date_format_default);
RANGE_TYPE(ip, COLUMN_ORDINAL, params, .kind = VALUE_IP);
