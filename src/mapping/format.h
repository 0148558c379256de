/* How a field's keys and terms read and print in requests and replies: sort values, bucket keys,
 * bounds and `missing`. A ValueFormat is a plain value that refers to no segment.
 * That of a field lives as long as its mapping. */
#pragma once
#include "codec/date/format.h"
#include "json/writer.h"

typedef enum ValueKind {
    VALUE_LONG,
    VALUE_DOUBLE,
    VALUE_FLOAT,
    VALUE_BOOLEAN,
    VALUE_DATE,       /* Keys are milliseconds. */
    VALUE_DATE_NANOS, /* Keys are nanoseconds. */
    VALUE_UNSIGNED,   /* Keys are as key_from_unsigned gives them. */
    VALUE_GEO_POINT,  /* See mapping/geo/point.h. */
    VALUE_STRING,     /* This and the rest have terms, not keys. */
    VALUE_IP,
    VALUE_BINARY,
    VALUE_VERSION,
    VALUE_TSID,
} ValueKind;

typedef struct ValueFormat {
    ValueKind kind;
    const DateFormat *date;
    const TimeZone *zone;
    Str locale;  /* Of dates; empty for English. */
    Str decimal; /* A pattern such as `0.00`, or empty. */
} ValueFormat;

static inline bool value_kind_has_terms(ValueKind kind)
{
    return kind >= VALUE_STRING;
}

static inline bool value_kind_is_real(ValueKind kind)
{
    return kind == VALUE_DOUBLE || kind == VALUE_FLOAT;
}

static inline bool value_kind_is_date(ValueKind kind)
{
    return kind == VALUE_DATE || kind == VALUE_DATE_NANOS;
}

/* The kind's default format. */
ValueFormat value_format_of(ValueKind kind);
/* Applies a request's `format` and `time_zone`; either may be empty. */
bool value_format_customize(ValueFormat *format, Arena *arena, Str pattern, Str zone, Error *err);
/* Whether a number has a text form of its own, which replies give as `*_as_string`. */
bool value_format_has_text(const ValueFormat *format);

/* These append plain text. */
void value_format_key(const ValueFormat *format, int64_t key, Buf *out);
/* A computed value, such as an average. Of both date kinds, it is in milliseconds. */
void value_format_double(const ValueFormat *format, double value, Buf *out);
void value_format_term(const ValueFormat *format, Str term, Buf *out);

/* These write a JSON value: a number or a boolean, unless the format has a text form for it. */
void value_write_key(const ValueFormat *format, int64_t key, JsonWriter *out);
void value_write_term(const ValueFormat *format, Str term, JsonWriter *out);

/* Dates may use date math, from `now_millis`. */
bool value_parse_key(const ValueFormat *format, const Json *value, int64_t now_millis, int64_t *key,
                     Error *err);
/* In the units of value_format_double. */
bool value_parse_double(const ValueFormat *format, const Json *value, int64_t now_millis,
                        double *out, Error *err);
bool value_parse_term(const ValueFormat *format, const Json *value, Arena *arena, Str *term,
                      Error *err);
/* `true` or `false`, as such or in a string. */
bool value_parse_boolean(const Json *value, bool *out, Error *err);
/* Refuses null, an array and an object. */
bool value_check_scalar(const Json *value, Error *err);
