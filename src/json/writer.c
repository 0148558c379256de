#include "json/writer.h"
#include "base/breaker.h"
#include "json/number.h"
#include <math.h>

typedef int8_t Bytes __attribute__((vector_size(16)));

/* Writes the comma if one is due, and returns where up to `len` bytes go. */
static inline char *begin(JsonWriter *out, size_t len)
{
    char *at = buf_reserve(&out->buf, len + 1);
    *at = ',';
    return at + out->needs_comma;
}

static inline void end(JsonWriter *out, const char *at, bool needs_comma)
{
    out->buf.len = (size_t)(at - out->buf.data);
    out->needs_comma = needs_comma;
}

static inline void open_with(JsonWriter *out, char bracket)
{
    char *at = begin(out, 1);
    *at = bracket;
    end(out, at + 1, false);
}

static inline void close_with(JsonWriter *out, char bracket)
{
    buf_append_char(&out->buf, bracket);
    out->needs_comma = true;
}

void json_begin_object(JsonWriter *out)
{
    open_with(out, '{');
}

void json_end_object(JsonWriter *out)
{
    close_with(out, '}');
}

void json_begin_array(JsonWriter *out)
{
    open_with(out, '[');
}

void json_end_array(JsonWriter *out)
{
    close_with(out, ']');
}

void json_key(JsonWriter *out, const char *key)
{
    size_t len = strlen(key);
    char *at = begin(out, len + 3);
    *at++ = '"';
    at = mempcpy(at, key, len);
    *at++ = '"';
    *at++ = ':';
    end(out, at, false);
}

void json_key_str(JsonWriter *out, Str key)
{
    json_string(out, key);
    buf_append_char(&out->buf, ':');
    out->needs_comma = false;
}

void json_raw(JsonWriter *out, Str json)
{
    char *at = begin(out, json.len);
    end(out, json.len ? mempcpy(at, json.ptr, json.len) : at, true);
}

void json_null(JsonWriter *out)
{
    json_raw(out, STR("null"));
}

void json_bool(JsonWriter *out, bool value)
{
    json_raw(out, value ? STR("true") : STR("false"));
}

void json_int(JsonWriter *out, int64_t value)
{
    char *at = begin(out, NUMBER_TEXT_MAX);
    end(out, at + number_format_int(value, at), true);
}

void json_double(JsonWriter *out, double value)
{
    char text[NUMBER_TEXT_MAX];
    (isfinite(value) ? json_raw : json_string)(out, (Str){text, number_format_double(value, text)});
}

void json_float(JsonWriter *out, float value)
{
    char text[NUMBER_TEXT_MAX];
    (isfinite(value) ? json_raw : json_string)(out, (Str){text, number_format_float(value, text)});
}

/* The index of the first byte that is not ASCII or needs an escape, or 16. */
static inline size_t first_special(Bytes bytes)
{
    Bytes special = (bytes < ' ') | (bytes == '"') | (bytes == '\\');
    uint64_t halves[2];
    memcpy(halves, &special, sizeof halves);
    return halves[0]   ? (size_t)__builtin_ctzll(halves[0]) / 8
           : halves[1] ? 8 + (size_t)__builtin_ctzll(halves[1]) / 8
                       : sizeof bytes;
}

/* The last 16 bytes of a text of at least 4. Of a shorter one, all its bytes, some of them twice.
 */
static inline Bytes last_bytes(Str text)
{
    typedef uint64_t Halves __attribute__((vector_size(16)));
    const char *end = text.ptr + text.len;
    uint64_t low, high;
    if (text.len >= sizeof low) {
        memcpy(&low, end - MIN(text.len, sizeof(Bytes)), sizeof low);
        memcpy(&high, end - sizeof high, sizeof high);
    } else {
        uint32_t first, last;
        memcpy(&first, text.ptr, sizeof first);
        memcpy(&last, end - sizeof last, sizeof last);
        low = high = (uint64_t)first << 32 | last;
    }
    return (Bytes)(Halves){low, high};
}

/* The length of the opening run of ASCII that needs no escape. */
static inline size_t plain_ascii_len(Str text)
{
    size_t at = 0;
    for (; at + sizeof(Bytes) <= text.len; at += sizeof(Bytes)) {
        Bytes bytes;
        memcpy(&bytes, text.ptr + at, sizeof bytes);
        size_t plain = first_special(bytes);
        if (plain < sizeof bytes)
            return at + plain;
    }
    if (text.len >= 4 && first_special(last_bytes(text)) == sizeof(Bytes))
        return text.len;
    while (at < text.len && (int8_t)text.ptr[at] >= ' ' && text.ptr[at] != '"' &&
           text.ptr[at] != '\\')
        at++;
    return at;
}

static size_t multibyte_len(Str text)
{
    size_t at = 0, len;
    while (at < text.len && (int8_t)text.ptr[at] < 0 &&
           (len = str_utf8_char_len(str_skip(text, at))))
        at += len;
    return at;
}

static void append_escape(Buf *buf, uint8_t byte)
{
    static const char letters[128] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                      ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    static const char hex[] = "0123456789ABCDEF";
    if (byte >= 0x80)
        buf_append_str(buf, STR("\xEF\xBF\xBD"));
    else if (letters[byte])
        buf_append(buf, (char[]){'\\', letters[byte]}, 2);
    else
        buf_append(buf, (char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 6);
}

static void append_escaped(Buf *buf, Str text)
{
    while (text.len) {
        size_t len = (int8_t)text.ptr[0] < 0 ? multibyte_len(text) : plain_ascii_len(text);
        if (len)
            buf_append(buf, text.ptr, len);
        else
            append_escape(buf, (uint8_t)text.ptr[0]);
        text = str_skip(text, MAX(len, 1));
    }
}

void json_string(JsonWriter *out, Str value)
{
    char *at = begin(out, value.len + 2);
    *at++ = '"';
    size_t plain = plain_ascii_len(value);
    end(out, plain ? mempcpy(at, value.ptr, plain) : at, true);
    if (plain < value.len)
        append_escaped(&out->buf, str_skip(value, plain));
    buf_append_char(&out->buf, '"');
}

void json_value(JsonWriter *out, const Json *value)
{
    if (!json_is_container(value)) {
        (value->type == JSON_STRING ? json_string : json_raw)(out, value->text);
        return;
    }
    bool is_object = value->type == JSON_OBJECT;
    open_with(out, is_object ? '{' : '[');
    JSON_FOR_EACH(child, value) {
        if (is_object)
            json_key_str(out, child->key);
        json_value(out, child);
    }
    close_with(out, is_object ? '}' : ']');
}

void json_put_object(JsonWriter *out, const char *key)
{
    json_key(out, key);
    json_begin_object(out);
}

void json_put_array(JsonWriter *out, const char *key)
{
    json_key(out, key);
    json_begin_array(out);
}

void json_put_null(JsonWriter *out, const char *key)
{
    json_key(out, key);
    json_null(out);
}

void json_put_bool(JsonWriter *out, const char *key, bool value)
{
    json_key(out, key);
    json_bool(out, value);
}

void json_put_int(JsonWriter *out, const char *key, int64_t value)
{
    json_key(out, key);
    json_int(out, value);
}

void json_put_double(JsonWriter *out, const char *key, double value)
{
    json_key(out, key);
    json_double(out, value);
}

void json_put_string(JsonWriter *out, const char *key, Str value)
{
    json_key(out, key);
    json_string(out, value);
}

void json_put_text(JsonWriter *out, const char *key, const char *value)
{
    json_put_string(out, key, str_from(value));
}

static void write_excerpt(JsonWriter *out, const ErrorExcerpt *excerpt)
{
    static const char pointer[] = "                         ^---- HERE";
    _Static_assert(sizeof pointer == ERROR_EXCERPT_REACH + sizeof "^---- HERE", "one space a byte");
    json_put_array(out, "script_stack");
    json_string(out, (Str){excerpt->text, excerpt->end - excerpt->start});
    json_string(out, str_from(pointer + ERROR_EXCERPT_REACH - (excerpt->offset - excerpt->start)));
    json_end_array(out);
    json_put_text(out, "lang", "painless");
    json_put_object(out, "position");
    json_put_int(out, "offset", excerpt->offset);
    json_put_int(out, "start", excerpt->start);
    json_put_int(out, "end", excerpt->end);
    json_end_object(out);
}

void json_error_members(JsonWriter *out, const Error *err)
{
    json_put_text(out, "type", error_kind_type(err->kind));
    json_put_text(out, "reason", err->reason);
    if (err->kind == ERR_SCRIPT && err->excerpt.end)
        write_excerpt(out, &err->excerpt);
    Refusal refusal;
    if (breaker_read_refusal(err, &refusal)) {
        json_put_int(out, "bytes_wanted", refusal.wanted);
        json_put_int(out, "bytes_limit", refusal.limit);
        json_put_text(out, "durability", refusal.is_permanent ? "PERMANENT" : "TRANSIENT");
    }
    if (err->kind == ERR_INDEX_NOT_FOUND && err->index[0]) {
        json_put_text(out, "resource.type", "index_or_alias");
        json_put_text(out, "resource.id", err->index);
    }
    if (err->shard >= 0) {
        char shard[NUMBER_TEXT_MAX];
        json_put_string(out, "shard", (Str){shard, number_format_int(err->shard, shard)});
    }
    if (err->index[0])
        json_put_text(out, "index", err->index);
    if (err->cause_kind != ERR_NONE) {
        json_put_object(out, "caused_by");
        json_put_text(out, "type", error_kind_type(err->cause_kind));
        json_put_text(out, "reason", err->cause_reason);
        json_end_object(out);
    }
}
