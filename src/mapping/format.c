#include "mapping/format.h"
#include "codec/base64.h"
#include "codec/date/calendar.h"
#include "codec/date/math.h"
#include "codec/key.h"
#include "mapping/geo/point.h"
#include "mapping/values/address.h"
#include "mapping/values/decimal.h"
#include "mapping/values/numeral.h"
#include "mapping/values/version.h"
#include "segment/series_id.h"
#include "json/number.h"
#include <inttypes.h>
#include <math.h>

ValueFormat value_format_of(ValueKind kind)
{
    const DateFormat *date =
        kind == VALUE_DATE_NANOS ? &date_format_default_nanos : &date_format_default;
    return (ValueFormat){.kind = kind, .date = value_kind_is_date(kind) ? date : NULL};
}

bool value_format_customize(ValueFormat *format, Arena *arena, Str pattern, Str zone, Error *err)
{
    if (value_kind_is_date(format->kind)) {
        const DateFormat *date =
            pattern.len ? date_format_compile(arena, pattern, err) : format->date;
        if (date && pattern.len)
            date = date_format_localize(arena, date, format->locale, err);
        if (!date)
            return false;
        format->date = date;
        return zone.len == 0 || time_zone_find(zone, &format->zone, err);
    }
    if (zone.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a field that is not a date does not support custom time zones");
    if (pattern.len == 0)
        return true;
    if (format->kind != VALUE_LONG && format->kind != VALUE_UNSIGNED &&
        !value_kind_is_real(format->kind))
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "a field that is neither a number nor a date does not support custom formats");
    if (!decimal_check(pattern, err))
        return false;
    format->decimal = arena_copy_str(arena, pattern);
    return true;
}

bool value_format_has_text(const ValueFormat *format)
{
    return format->decimal.len || format->kind == VALUE_BOOLEAN ||
           format->kind == VALUE_GEO_POINT || value_kind_is_date(format->kind);
}

void value_format_key(const ValueFormat *format, int64_t key, Buf *out)
{
    if (value_kind_is_real(format->kind)) {
        value_format_double(format, key_to_double(key), out);
    } else if (value_kind_is_date(format->kind)) {
        int64_t per_milli = format->kind == VALUE_DATE_NANOS ? NANOS_PER_MILLI : 1;
        Instant instant = {floor_divide(key, per_milli), (int32_t)floor_remainder(key, per_milli)};
        date_print(format->date, format->zone, instant, out);
    } else if (format->kind == VALUE_GEO_POINT) {
        GeoPoint point = geo_decode(key);
        value_format_double(format, point.lat, out);
        buf_append_str(out, STR(", "));
        value_format_double(format, point.lon, out);
    } else if (format->kind == VALUE_BOOLEAN) {
        buf_append_str(out, key ? STR("true") : STR("false"));
    } else if (format->decimal.len) {
        decimal_print(format->decimal,
                      format->kind == VALUE_UNSIGNED ? (long double)key_to_unsigned(key) : key,
                      out);
    } else if (format->kind == VALUE_UNSIGNED) {
        buf_format(out, "%" PRIu64, key_to_unsigned(key));
    } else {
        char text[NUMBER_TEXT_MAX];
        buf_append(out, text, number_format_int(key, text));
    }
}

static int64_t truncate_real(double value)
{
    return isnan(value) ? 0 : saturate_int64((__int128)fmax(-0x1p64, fmin(value, 0x1p64)));
}

void value_format_double(const ValueFormat *format, double value, Buf *out)
{
    if (value_kind_is_date(format->kind)) {
        date_print(format->date, format->zone, (Instant){truncate_real(value), 0}, out);
    } else if (format->kind == VALUE_BOOLEAN) {
        value_format_key(format, value != 0, out);
    } else if (format->decimal.len) {
        decimal_print(format->decimal, value, out);
    } else {
        char text[NUMBER_TEXT_MAX];
        buf_append(out, text, number_format_double(value, text));
    }
}

/* A `_tsid` is as long as an id's bytes, and is spelled the same way. */
static void print_tsid(Str term, Buf *out)
{
    uint64_t tail;
    char text[SERIES_ID_LEN];
    memcpy(&tail, term.ptr + TSID_PREFIX_LEN, sizeof tail);
    buf_append_str(out, series_id_print(term.ptr, (int64_t)__builtin_bswap64(tail), text));
}

static bool parse_tsid(Str text, Arena *arena, Str *term, Error *err)
{
    SeriesId id;
    if (!series_id_parse(text, &id))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] is not a value of [_tsid]",
                         STR_ARG(text));
    uint64_t tail = __builtin_bswap64((uint64_t)id.time);
    char *bytes = memcpy(arena_alloc_raw(arena, TSID_LEN), id.tsid_prefix, TSID_PREFIX_LEN);
    memcpy(bytes + TSID_PREFIX_LEN, &tail, sizeof tail);
    *term = (Str){bytes, TSID_LEN};
    return true;
}

void value_format_term(const ValueFormat *format, Str term, Buf *out)
{
    if (format->kind == VALUE_IP)
        address_print(term, out);
    else if (format->kind == VALUE_BINARY)
        base64_print(term, out);
    else if (format->kind == VALUE_VERSION)
        version_print(term, out);
    else if (format->kind == VALUE_TSID && term.len == TSID_LEN)
        print_tsid(term, out);
    else
        buf_append_str(out, term);
}

void value_write_key(const ValueFormat *format, int64_t key, JsonWriter *out)
{
    if (format->kind == VALUE_BOOLEAN) {
        json_bool(out, key != 0);
    } else if (value_format_has_text(format) || format->kind == VALUE_UNSIGNED) {
        Buf text = {0};
        value_format_key(format, key, &text);
        (value_format_has_text(format) ? json_string : json_raw)(out, buf_str(&text));
        buf_free(&text);
    } else if (format->kind == VALUE_FLOAT) {
        json_float(out, (float)key_to_double(key));
    } else if (format->kind == VALUE_DOUBLE) {
        json_double(out, key_to_double(key));
    } else {
        json_int(out, key);
    }
}

void value_write_term(const ValueFormat *format, Str term, JsonWriter *out)
{
    if (format->kind == VALUE_STRING) {
        json_string(out, term);
        return;
    }
    Buf text = {0};
    value_format_term(format, term, &text);
    json_string(out, buf_str(&text));
    buf_free(&text);
}

bool value_check_scalar(const Json *value, Error *err)
{
    return (value->type != JSON_NULL && !json_is_container(value)) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "expected a single value but found [%s]",
                     json_token_name(value));
}

bool value_parse_boolean(const Json *value, bool *out, Error *err)
{
    *out = value->type == JSON_BOOL ? value->boolean : str_is(value->text, "true");
    return *out || value->type == JSON_BOOL || str_is(value->text, "false") ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Can't parse boolean value [%.*s], expected [true] or [false]",
                     STR_ARG(value->text));
}

/* Whether a string stands for a value in the format's own notation, not for a plain number. */
static bool is_formatted(const ValueFormat *format, const Json *value)
{
    return value_format_has_text(format) &&
           (value->type == JSON_STRING || value->type == JSON_BOOL);
}

static bool parse_date_key(const ValueFormat *format, const Json *value, int64_t now_millis,
                           bool in_nanos, int64_t *key, Error *err)
{
    Instant instant = {0};
    bool ok = date_math_parse(&(DateReading){format->date, format->zone, false}, value->text,
                              now_millis, &instant, err);
    *key = in_nanos ? saturate_int64(instant_nanos(instant)) : instant.millis;
    return ok;
}

bool value_parse_double(const ValueFormat *format, const Json *value, int64_t now_millis,
                        double *out, Error *err)
{
    if (!value_check_scalar(value, err))
        return false;
    if (is_formatted(format, value) && value_kind_is_date(format->kind)) {
        int64_t millis;
        bool ok = parse_date_key(format, value, now_millis, false, &millis, err);
        *out = (double)millis;
        return ok;
    }
    if (is_formatted(format, value) && format->kind == VALUE_BOOLEAN) {
        bool truth;
        bool ok = value_parse_boolean(value, &truth, err);
        *out = truth;
        return ok;
    }
    return (is_formatted(format, value) && decimal_parse(format->decimal, value->text, out)) ||
           numeral_read_real(value, false, out, err);
}

static bool parse_unsigned_key(const Json *value, int64_t *key, Error *err)
{
    Numeral numeral;
    if (!numeral_read(value, &numeral, err))
        return false;
    *key = key_from_unsigned((uint64_t)numeral.whole);
    return (numeral.whole >= 0 && numeral.whole <= UINT64_MAX) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "Value [%.*s] is out of range for an unsigned long",
                     STR_ARG(value->text));
}

bool value_parse_key(const ValueFormat *format, const Json *value, int64_t now_millis, int64_t *key,
                     Error *err)
{
    if (!value_check_scalar(value, err))
        return false;
    if (is_formatted(format, value) && value_kind_is_date(format->kind))
        return parse_date_key(format, value, now_millis, format->kind == VALUE_DATE_NANOS, key,
                              err);
    if (format->kind == VALUE_UNSIGNED)
        return parse_unsigned_key(value, key, err);
    if (is_formatted(format, value) || value_kind_is_real(format->kind)) {
        double real;
        bool single = format->kind == VALUE_FLOAT;
        if (is_formatted(format, value) ? !value_parse_double(format, value, now_millis, &real, err)
                                        : !numeral_read_real(value, single, &real, err))
            return false;
        *key = value_kind_is_real(format->kind) ? key_from_double(single ? (float)real : real)
                                                : truncate_real(real);
        return true;
    }
    Numeral numeral;
    if (!numeral_read(value, &numeral, err))
        return false;
    *key = saturate_int64(numeral.whole);
    return true;
}

bool value_parse_term(const ValueFormat *format, const Json *value, Arena *arena, Str *term,
                      Error *err)
{
    if (!value_check_scalar(value, err))
        return false;
    if (format->kind == VALUE_IP)
        return address_parse(value->text, arena, term, err);
    if (format->kind == VALUE_BINARY)
        return base64_parse(value->text, arena, term, err);
    if (format->kind == VALUE_TSID)
        return parse_tsid(value->text, arena, term, err);
    *term = value->text.ptr ? value->text : STR("");
    if (format->kind == VALUE_VERSION)
        *term = version_to_term(*term, arena);
    return true;
}
