/* Only finds where records end. The server parses them, so a bad one fails alone. */
#include "base/buf.h"
#include "cli/load/reader.h"

typedef struct JsonReader {
    Reader base;
    RecordSink sink;
    Buf record; /* What has been read of it. */
    size_t line, record_line;
    size_t depth;
    bool in_array, in_string, escaped;
} JsonReader;

static bool emit(JsonReader *reader, Str record, Error *err)
{
    reader->record.len = 0;
    record = str_trim(str_skip_bom(record)); /* Joined files have a mark each. */
    return record.len == 0 ||
           reader->sink.record(reader->sink.context, reader->record_line, record, err);
}

static bool feed_lines(Reader *base, Str chunk, Error *err)
{
    JsonReader *reader = (JsonReader *)base;
    if (chunk.len == 0)
        return emit(reader, buf_str(&reader->record), err);
    for (size_t end; (end = str_find(chunk, '\n')) != STR_NOT_FOUND; reader->record_line++) {
        Str line = str_slice(chunk, 0, end);
        if (reader->record.len) {
            buf_append_str(&reader->record, line);
            line = buf_str(&reader->record);
        }
        if (!emit(reader, line, err))
            return false;
        chunk = str_skip(chunk, end + 1);
    }
    buf_append_str(&reader->record, chunk);
    return reader_check_size(reader->record.len, reader->record_line, err);
}

static void keep(JsonReader *reader, char c)
{
    if (reader->record.len == 0)
        reader->record_line = reader->line;
    buf_append_char(&reader->record, c);
}

static bool take_in_string(JsonReader *reader, char c, Error *err)
{
    if (c == '\n')
        return error_set(err, ERR_PARSE, "line %zu: a string is not closed", reader->line);
    reader->in_string = c != '"' || reader->escaped;
    reader->escaped = c == '\\' && !reader->escaped;
    buf_append_char(&reader->record, c);
    return true;
}

static bool take_between_records(JsonReader *reader, char c, Error *err)
{
    if (c == '}' || (c == ']' && !reader->in_array))
        return error_set(err, ERR_PARSE, "line %zu: unexpected '%c'", reader->line, c);
    if (c != ',')
        reader->in_array = c == '[';
    return emit(reader, buf_str(&reader->record), err);
}

static bool take(JsonReader *reader, char c, Error *err)
{
    Buf *record = &reader->record;
    if (c == ' ' || c == '\n' || c == '\r' || c == '\t') {
        reader->line += c == '\n';
        if (record->len && record->data[record->len - 1] != ' ')
            buf_append_char(record, ' ');
        return true;
    }
    bool opens = c == '{' || c == '[', closes = c == '}' || c == ']';
    if (reader->depth == 0 && (closes || c == ',' || (c == '[' && !reader->in_array)))
        return take_between_records(reader, c, err);
    if (reader->depth == 0 && opens && !emit(reader, buf_str(record), err))
        return false;
    keep(reader, c);
    reader->in_string = c == '"';
    reader->depth += opens;
    return !closes || --reader->depth > 0 || emit(reader, buf_str(record), err);
}

static bool feed_values(Reader *base, Str chunk, Error *err)
{
    JsonReader *reader = (JsonReader *)base;
    for (size_t at = 0; at < chunk.len; at++)
        if (reader->in_string ? !take_in_string(reader, chunk.ptr[at], err)
                              : !take(reader, chunk.ptr[at], err))
            return false;
    if (chunk.len)
        return reader_check_size(reader->record.len, reader->record_line, err);
    if (reader->depth || reader->in_string)
        return error_set(err, ERR_PARSE, "line %zu: the file ends inside this record",
                         reader->record_line);
    if (reader->in_array)
        return error_set(err, ERR_PARSE, "line %zu: the file ends before the array's closing ']'",
                         reader->line);
    return emit(reader, buf_str(&reader->record), err);
}

bool json_reader_recognizes(Str head)
{
    head = str_trim(head);
    if (!str_starts_with(head, STR("[")))
        return head.len == 0 || head.ptr[0] == '{';
    Str inside = str_trim(str_skip(head, 1)); /* A CSV header may be like [name],[age]. */
    return inside.len == 0 || strchr("{[]\"", inside.ptr[0]);
}

/* A broken first line is followed by a record, where an indented record goes on with a member. */
static bool spans_lines(Str head)
{
    Str rest = str_trim(head), first = STR_NONE;
    while (str_split_next(&rest, '\n', &first) && !str_starts_with(first, STR("{")) &&
           !str_starts_with(first, STR("[")))
        continue; /* A comment or a title, which will be rejected alone. */
    rest = str_trim(rest);
    if (!str_starts_with(first, STR("{")))
        return str_starts_with(first, STR("["));
    return str_starts_with(rest, STR("\"")) || str_starts_with(rest, STR("}")) ||
           str_ends_with(str_trim(first), STR("["));
}

Reader *json_reader_create(Arena *arena, Str head, RecordSink sink)
{
    JsonReader *reader = arena_new(arena, JsonReader);
    *reader = (JsonReader){.base.feed = spans_lines(head) ? feed_values : feed_lines,
                           .sink = sink,
                           .line = 1,
                           .record_line = 1};
    arena_defer(arena, reader_release_buf, &reader->record);
    return &reader->base;
}
