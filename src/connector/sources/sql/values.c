#include "connector/sources/sql/values.h"
#include "codec/base64.h"
#include "codec/date/format.h"
#include "connector/source.h"
#include <glib.h>

enum {
    DATE_LEN = 10,
    TIME_TEXT_MAX = 48,
    ARRAY_MAX_DEPTH = 8,
    /* A longer one is left out of a dynamically mapped keyword, as if there were none. */
    IDENTITY_INDEXED_MAX = 256,
};

/* Keeps every digit. A whole decimal gets a fraction, or a new field would be mapped as `long`. */
static bool write_number(JsonWriter *out, Str text, bool is_decimal)
{
    size_t start = text.len && text.ptr[0] == '-', whole_end = str_digits_end(text, start);
    size_t at = whole_end;
    if (whole_end == start)
        return false;
    if (at < text.len && text.ptr[at] == '.' &&
        (at = str_digits_end(text, at + 1)) == whole_end + 1)
        return false;
    if (at + 1 < text.len && (text.ptr[at] | 0x20) == 'e') {
        size_t digits = at + 1 + (text.ptr[at + 1] == '-' || text.ptr[at + 1] == '+');
        if ((at = str_digits_end(text, digits)) == digits)
            return false;
    }
    if (at < text.len)
        return false;
    json_raw(out, str_slice(text, 0, start));
    while (start + 1 < whole_end && text.ptr[start] == '0') /* MySQL's ZEROFILL. */
        start++;
    buf_append_str(&out->buf, str_skip(text, start));
    if (is_decimal && whole_end == text.len)
        buf_append_str(&out->buf, STR(".0"));
    return true;
}

/* Rewrites `text` in ISO 8601, with `Z` unless it is a bare date or has another offset. */
static bool read_time(Str text, char buffer[TIME_TEXT_MAX], Str *iso, Instant *instant)
{
    if (text.len < DATE_LEN || text.len >= TIME_TEXT_MAX || text.ptr[4] != '-' ||
        text.ptr[7] != '-')
        return false;
    size_t len = text.len;
    memcpy(buffer, text.ptr, len);
    if (len > DATE_LEN) {
        if (buffer[DATE_LEN] == ' ')
            buffer[DATE_LEN] = 'T';
        if (str_ends_with(text, STR("+00")))
            len -= 3;
        buffer[len] = '\0';
        if (len <= DATE_LEN || !strpbrk(buffer + DATE_LEN, "Z+-"))
            buffer[len++] = 'Z';
    }
    *iso = (Str){buffer, len};
    return date_try_parse(&(DateReading){.format = &date_format_default}, *iso, instant);
}

bool sql_time_millis(Str text, int64_t *millis)
{
    char buffer[TIME_TEXT_MAX];
    Str iso;
    Instant instant;
    if (!read_time(text, buffer, &iso, &instant))
        return false;
    *millis = instant.millis;
    return true;
}

static bool write_time(JsonWriter *out, Str text)
{
    char buffer[TIME_TEXT_MAX];
    Str iso;
    Instant instant;
    if (!read_time(text, buffer, &iso, &instant))
        return false;
    Buf utc = {0};
    if (iso.len > DATE_LEN && iso.ptr[iso.len - 1] != 'Z') {
        date_print(&date_format_default_nanos, NULL, instant, &utc);
        iso = buf_str(&utc);
    }
    json_string(out, iso);
    buf_free(&utc);
    return true;
}

static void write_base64(JsonWriter *out, Str bytes)
{
    json_raw(out, STR("\""));
    base64_print(bytes, &out->buf);
    buf_append_char(&out->buf, '"');
}

static bool write_hex_bytes(SqlValueWriter *writer, Str text)
{
    if (!str_starts_with(text, STR("\\x")) || text.len % 2)
        return false;
    size_t len = text.len / 2 - 1;
    char *bytes = arena_alloc_raw(writer->scratch, len + 1);
    for (size_t i = 0; i < len; i++) {
        int high = g_ascii_xdigit_value(text.ptr[2 * i + 2]);
        int low = g_ascii_xdigit_value(text.ptr[2 * i + 3]);
        if (high < 0 || low < 0)
            return false;
        bytes[i] = (char)(high << 4 | low);
    }
    write_base64(writer->out, (Str){bytes, len});
    return true;
}

static bool write_json(SqlValueWriter *writer, Str text)
{
    Error ignored;
    const Json *value = json_parse(writer->scratch, text, &ignored);
    if (value)
        json_value(writer->out, value);
    return value;
}

static void write_set(JsonWriter *out, Str text)
{
    json_begin_array(out);
    for (Str word; str_split_next(&text, ',', &word);)
        json_string(out, word);
    json_end_array(out);
}

/* Moves the element that opens `rest` into `element`, unescaping it into `room`. */
static bool take_element(Str *rest, char *room, SqlCell *element)
{
    size_t at = 0, len = 0;
    if (rest->ptr[0] != '"') {
        while (at < rest->len && rest->ptr[at] != ',' && rest->ptr[at] != '}')
            at++;
        element->text = str_slice(*rest, 0, at);
        if (str_is(element->text, "NULL"))
            element->kind = SQL_NULL;
        *rest = str_skip(*rest, at);
        return true;
    }
    for (at = 1; at < rest->len && rest->ptr[at] != '"'; at++) {
        at += rest->ptr[at] == '\\' && at + 1 < rest->len;
        room[len++] = rest->ptr[at];
    }
    if (at == rest->len)
        return false;
    element->text = (Str){room, len};
    *rest = str_skip(*rest, at + 1);
    return true;
}

static void write_scalar(SqlValueWriter *writer, SqlCell cell);

static bool write_array(SqlValueWriter *writer, SqlCell cell)
{
    Str rest = cell.text;
    if (str_starts_with(rest, STR("["))) /* Bounds, as in `[0:1]={a,b}`. */
        rest = str_skip(rest, MIN(str_find(rest, '{'), rest.len));
    if (!str_starts_with(rest, STR("{")))
        return false;
    char *room = arena_alloc_raw(writer->scratch, rest.len);
    int depth = 0;
    do {
        char first = rest.ptr[0];
        if (first == '{') {
            depth++;
            json_begin_array(writer->out);
        } else if (first == '}') {
            depth--;
            json_end_array(writer->out);
        } else if (first != ',') {
            SqlCell element = {.kind = (uint8_t)(cell.kind & ~SQL_ARRAY)};
            if (!take_element(&rest, room, &element))
                return false;
            write_scalar(writer, element);
            continue;
        }
        rest = str_skip(rest, 1);
    } while (rest.len && depth > 0 && depth <= ARRAY_MAX_DEPTH);
    return depth == 0 && rest.len == 0;
}

static void note_unconverted(SqlValueWriter *writer, Str text)
{
    Buf note = {0};
    buf_format(&note, "%.*s=", STR_ARG(writer->field));
    if (str_is_utf8(text)) {
        buf_append_str(&note, text);
    } else {
        buf_append_str(&note, STR("base64:"));
        base64_print(text, &note);
    }
    vec_push(writer->scratch, &writer->unconverted, buf_move_to_arena(&note, writer->scratch));
}

static void write_text(SqlValueWriter *writer, Str text)
{
    size_t before = writer->out->buf.len + writer->out->needs_comma;
    json_string(writer->out, text);
    /* A replaced byte makes it longer, so most text needs no second look. */
    if (writer->out->buf.len - before != text.len + 2 && !str_is_utf8(text))
        note_unconverted(writer, text);
}

static void write_scalar(SqlValueWriter *writer, SqlCell cell)
{
    JsonWriter *out = writer->out;
    bool converted = true;
    switch (cell.kind) {
    case SQL_NULL:
        json_null(out);
        break;
    case SQL_INTEGER:
    case SQL_DECIMAL:
        converted = write_number(out, cell.text, cell.kind == SQL_DECIMAL);
        break;
    case SQL_BOOL:
        json_bool(out, str_is(cell.text, "t"));
        break;
    case SQL_TIME:
        converted = write_time(out, cell.text);
        break;
    case SQL_JSON:
        converted = write_json(writer, cell.text);
        break;
    case SQL_BYTES:
        write_base64(out, cell.text);
        break;
    case SQL_HEX_BYTES:
        converted = write_hex_bytes(writer, cell.text);
        break;
    case SQL_SET:
        write_set(out, cell.text);
        break;
    default:
        write_text(writer, cell.text);
    }
    if (!converted) {
        json_null(out);
        note_unconverted(writer, cell.text);
    }
}

void sql_value_write(SqlValueWriter *writer, SqlCell cell)
{
    JsonMark before = json_mark(writer->out);
    if (!(cell.kind & SQL_ARRAY)) {
        write_scalar(writer, cell);
    } else if (!write_array(writer, cell)) {
        json_rewind(writer->out, before);
        json_null(writer->out);
        note_unconverted(writer, cell.text);
    }
}

/* Returns whether a search can find it. */
static bool write_identity(JsonWriter *out, Str identity)
{
    if (str_trim(identity).len == 0)
        return false;
    json_string(out, identity);
    return identity.len <= IDENTITY_INDEXED_MAX;
}

static bool write_identities_of(JsonWriter *out, const Json *value)
{
    if (value->type == JSON_STRING || value->type == JSON_INT)
        return write_identity(out, value->text);
    bool any = false;
    if (value->type == JSON_ARRAY)
        JSON_FOR_EACH(element, value)
            any |= write_identities_of(out, element);
    return any;
}

static bool write_identities(SqlCell cell, Arena *scratch, JsonWriter *out)
{
    if (!str_is_utf8(cell.text)) /* Repairing it could give someone else's name. */
        return false;
    if (cell.kind == SQL_TEXT || cell.kind == SQL_BYTES || cell.kind == SQL_INTEGER) {
        if (!str_starts_with(str_trim(cell.text), STR("[")))
            return write_identity(out, cell.text);
        cell.kind = SQL_JSON;
    }
    JsonWriter written = {0};
    sql_value_write(&(SqlValueWriter){.out = &written, .scratch = scratch}, cell);
    Error ignored;
    const Json *value = json_parse_padded(scratch, buf_str(&written.buf), &ignored);
    bool any = value && write_identities_of(out, value);
    buf_free(&written.buf);
    return any;
}

void sql_identities_write(SqlCell cell, Arena *scratch, JsonWriter *out)
{
    json_begin_array(out);
    if (!write_identities(cell, scratch, out))
        json_string(out, STR(ACCESS_NOBODY));
    json_end_array(out);
}
