/* Writes compact JSON, placing the commas itself. It keeps no stack, so its owner may drain
 * `buf` between any two calls. Starts zeroed; release with buf_free. */
#pragma once
#include "base/buf.h"
#include "json/json.h"

typedef struct JsonWriter {
    Buf buf;
    bool needs_comma;
} JsonWriter;

/* A place in the output to which its writer may go back, unless `buf` was drained meanwhile. */
typedef struct JsonMark {
    size_t len;
    bool needs_comma;
} JsonMark;

static inline JsonMark json_mark(const JsonWriter *out)
{
    return (JsonMark){out->buf.len, out->needs_comma};
}

static inline void json_rewind(JsonWriter *out, JsonMark mark)
{
    out->buf.len = mark.len;
    out->needs_comma = mark.needs_comma;
}

void json_begin_object(JsonWriter *out);
void json_end_object(JsonWriter *out);
void json_begin_array(JsonWriter *out);
void json_end_array(JsonWriter *out);
/* `key` is ours and needs no escaping. */
void json_key(JsonWriter *out, const char *key);
void json_key_str(JsonWriter *out, Str key);

void json_null(JsonWriter *out);
void json_bool(JsonWriter *out, bool value);
void json_int(JsonWriter *out, int64_t value);
/* NaN and the infinities are written as strings. */
void json_double(JsonWriter *out, double value);
void json_float(JsonWriter *out, float value);
/* Bytes that are not UTF-8 become U+FFFD. */
void json_string(JsonWriter *out, Str value);
/* A value that is already JSON. */
void json_raw(JsonWriter *out, Str json);
/* A parsed value, compactly and without its key. */
void json_value(JsonWriter *out, const Json *value);

/* A key and its value. */
void json_put_object(JsonWriter *out, const char *key);
void json_put_array(JsonWriter *out, const char *key);
void json_put_null(JsonWriter *out, const char *key);
void json_put_bool(JsonWriter *out, const char *key, bool value);
void json_put_int(JsonWriter *out, const char *key, int64_t value);
void json_put_double(JsonWriter *out, const char *key, double value);
void json_put_string(JsonWriter *out, const char *key, Str value);
void json_put_text(JsonWriter *out, const char *key, const char *value);

/* The members of an error (type, reason, index, shard, caused_by), inside an open object. */
void json_error_members(JsonWriter *out, const Error *err);
