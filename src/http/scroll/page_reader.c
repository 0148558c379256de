/* Only finds where hits begin and end. The JSON parser does the rest. */
#include "http/scroll/page_reader.h"

enum { LIST_DEPTH = 3 }; /* Within {"hits":{"hits":[ */

typedef enum Stage { BEFORE_HITS, AMONG_HITS, AFTER_HITS } Stage;

struct PageReader {
    PageSink sink;
    Arena *scratch;
    Buf text;
    size_t start;   /* Of the head or the present hit. What lies before it is done with. */
    size_t scanned; /* Both are offsets in `text`. */
    size_t depth;
    bool in_string;
    Stage stage;
};

static void free_text(void *reader)
{
    buf_free(&((PageReader *)reader)->text);
}

PageReader *page_reader_create(PageSink sink, Arena *arena)
{
    PageReader *reader = arena_new(arena, PageReader);
    *reader = (PageReader){.sink = sink, .scratch = arena_create_child(arena)};
    reader->text.budget = arena_budget(arena);
    arena_defer(arena, free_text, reader);
    return reader;
}

static bool error_unexpected(Error *err)
{
    return error_set(err, ERR_IO, "the server's reply is not a whole page of hits");
}

static Str scanned_text(const PageReader *reader)
{
    return str_slice(buf_str(&reader->text), reader->start, reader->scanned);
}

static void scan_string(PageReader *reader)
{
    size_t quote = str_find(str_skip(buf_str(&reader->text), reader->scanned), '"');
    if (quote == STR_NOT_FOUND) {
        reader->scanned = reader->text.len;
        return;
    }
    quote += reader->scanned;
    size_t backslashes = 0; /* The opening quote ends this walk at the latest. */
    while (reader->text.data[quote - 1 - backslashes] == '\\')
        backslashes++;
    reader->in_string = backslashes % 2;
    reader->scanned = quote + 1;
}

static bool end_head(PageReader *reader, Error *err)
{
    Str closed = arena_format(reader->scratch, "%.*s]}}", STR_ARG(scanned_text(reader)));
    const Json *head = json_parse(reader->scratch, closed, err);
    reader->stage = AMONG_HITS;
    reader->start = reader->scanned;
    return head ? reader->sink.head(reader->sink.context, head, err) : error_unexpected(err);
}

static bool end_hit(PageReader *reader, Error *err)
{
    arena_reset(reader->scratch);
    const Json *hit = json_parse_padded(reader->scratch, scanned_text(reader), err);
    reader->start = reader->scanned;
    return hit && reader->sink.hit(reader->sink.context, hit, err);
}

static bool open_container(PageReader *reader, Error *err)
{
    reader->depth++;
    if (reader->stage == AMONG_HITS && reader->depth == LIST_DEPTH + 1)
        reader->start = reader->scanned - 1;
    return reader->stage != BEFORE_HITS || reader->depth != LIST_DEPTH ||
           !str_ends_with(scanned_text(reader), STR("\"hits\":[")) || end_head(reader, err);
}

static bool close_container(PageReader *reader, Error *err)
{
    if (reader->depth-- == 0)
        return error_unexpected(err);
    if (reader->stage == AMONG_HITS && reader->depth < LIST_DEPTH)
        reader->stage = AFTER_HITS;
    return reader->stage != AMONG_HITS || reader->depth != LIST_DEPTH || end_hit(reader, err);
}

bool page_reader_feed(PageReader *reader, Str piece, Error *err)
{
    Buf *text = &reader->text;
    if (reader->start) {
        text->len -= reader->start;
        memmove(text->data, text->data + reader->start, text->len);
        reader->scanned -= reader->start;
        reader->start = 0;
    }
    buf_append_str(text, piece);
    while (reader->scanned < text->len) {
        if (reader->in_string) {
            scan_string(reader);
            continue;
        }
        char c = text->data[reader->scanned++];
        reader->in_string = c == '"';
        if (((c == '{' || c == '[') && !open_container(reader, err)) ||
            ((c == '}' || c == ']') && !close_container(reader, err)))
            return false;
    }
    return true;
}

bool page_reader_finish(const PageReader *reader, Error *err)
{
    return (reader->stage == AFTER_HITS && reader->depth == 0) || error_unexpected(err);
}
