/* `trawl dump`: one scroll, whose hits are printed as they arrive. */
#include "base/map.h"
#include "cli/api.h"
#include "cli/progress.h"
#include "http/scroll/scroll.h"
#include "json/writer.h"
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { DEFAULT_PAGE_SIZE = 1000, OUTPUT_BUFFER_BYTES = 256 << 10 };

static const Option options[] = {
    API_OPTIONS,
    {"page-size", "N", "Documents in one request (default: 1000)"},
    {0},
};

typedef struct Dump {
    const Arguments *arguments;
    HttpClient *client;
    StrMap routed_by_field; /* Names of indices. */
    bool to_terminal;
    ProgressBar progress;
    Scroll scroll;
    JsonWriter lines;
    int64_t written;
} Dump;

/* Such routing is the index's own affair, and a copy is found by its id alone. */
static bool find_routing_fields(Dump *dump, Error *err)
{
    Arena *arena = dump->arguments->arena;
    HttpCall call = {.method = "GET",
                     .target = api_target(arena, dump->arguments->operands.items[0],
                                          "_settings?filter_path=*.settings.index.routing_field")};
    HttpReply reply;
    const Json *indices = http_client_call(dump->client, &call, &reply, err)
                              ? api_read_reply(arena, reply, err)
                              : NULL;
    if (!indices)
        return false;
    JSON_FOR_EACH(index, indices)
        str_map_put(arena, &dump->routed_by_field, arena_copy_str(arena, index->key), dump);
    return true;
}

static bool flush_lines(Dump *dump, Error *err)
{
    Buf *lines = &dump->lines.buf;
    Str rest = buf_str(lines);
    lines->len = 0;
    /* JSON escapes the ASCII control characters, but a terminal also obeys U+0080 to U+009F. */
    for (size_t at; dump->to_terminal && (at = str_find(rest, '\xC2')) != STR_NOT_FOUND;) {
        uint8_t code = (uint8_t)rest.ptr[at + 1];
        fwrite(rest.ptr, 1, code < 0xA0 ? at : at + 2, stdout);
        if (code < 0xA0)
            printf("\\u%04X", code);
        rest = str_skip(rest, at + 2);
    }
    if (rest.len)
        fwrite(rest.ptr, 1, rest.len, stdout);
    if (fflush(stdout) != 0 || ferror(stdout))
        return error_from_errno(err, "cannot write the output");
    dump->written = dump->scroll.taken;
    progress_draw(&dump->progress, (uint64_t)dump->written,
                  (double)dump->written / (double)MAX(dump->scroll.total, 1));
    return true;
}

/* In JSON these can only be white space. */
static void blank_out(Buf *buf, size_t from, char line_break)
{
    char *end = buf->data + buf->len;
    for (char *at = buf->data + from; (at = memchr(at, line_break, (size_t)(end - at)));)
        *at = ' ';
}

static bool print_hit(void *context, const ScrollHit *hit, Error *err)
{
    Dump *dump = context;
    JsonWriter *out = &dump->lines;
    size_t start = out->buf.len;
    out->needs_comma = false;
    json_begin_object(out);
    json_put_string(out, "_index", hit->index);
    json_put_string(out, "_id", hit->id);
    if (hit->routing.len && !str_map_get(&dump->routed_by_field, hit->index))
        json_put_string(out, "_routing", hit->routing);
    json_key(out, "_source");
    json_raw(out, hit->source);
    json_end_object(out);
    blank_out(&out->buf, start, '\n');
    blank_out(&out->buf, start, '\r');
    buf_append_char(&out->buf, '\n');
    return out->buf.len < OUTPUT_BUFFER_BYTES || flush_lines(dump, err);
}

static bool read_pages(Dump *dump, int64_t page_size, Error *err)
{
    const Arguments *arguments = dump->arguments;
    JsonWriter search = {0};
    json_begin_object(&search);
    json_put_int(&search, "size", page_size);
    json_put_text(&search, "sort", "_doc");
    api_put_query(arguments, &search);
    json_end_object(&search);
    dump->scroll = (Scroll){.client = dump->client, .take = print_hit, .context = dump};
    return scroll_read_all(&dump->scroll, str_from(arguments->operands.items[0]),
                           buf_move_to_arena(&search.buf, arguments->arena), err) &&
           flush_lines(dump, err);
}

static bool tell_outcome(Dump *dump, bool ok, Error *err)
{
    progress_erase(&dump->progress);
    if (ok && dump->progress.on_terminal)
        command_say("Dumped %" PRId64 " document%s in %.1f s.", dump->written,
                    dump->written == 1 ? "" : "s", progress_seconds(&dump->progress));
    if (ok || !dump->scroll.has_total)
        return ok;
    return error_set(err, ERR_IO,
                     "the dump is incomplete, with %" PRId64 " of %" PRId64 " documents: %s",
                     dump->written, dump->scroll.total, err->reason);
}

static bool run_dump(const Arguments *arguments, Error *err)
{
    Dump dump = {
        .arguments = arguments, .to_terminal = isatty(STDOUT_FILENO), .progress = progress_begin()};
    int64_t page_size = DEFAULT_PAGE_SIZE;
    if (!*arguments->operands.items[0])
        return error_set(err, ERR_VALIDATION, "expected an index");
    if (!arguments_int(arguments, "page-size", 1, INT32_MAX, &page_size, err) ||
        !(dump.client = api_client_create(arguments, err)))
        return false;
    dump.progress.on_terminal &= !dump.to_terminal;
    signal(SIGPIPE, SIG_IGN); /* So that the scroll is closed when a pipe's reader leaves. */
    bool ok = find_routing_fields(&dump, err) && read_pages(&dump, page_size, err);
    scroll_close(&dump.scroll);
    http_client_free(dump.client);
    buf_free(&dump.lines.buf);
    return tell_outcome(&dump, ok, err);
}

const Command dump_command = {
    .name = "dump",
    .operands = "INDEX [QUERY]",
    .min_operands = 1,
    .max_operands = 2,
    .summary = "Print documents as NDJSON, which `trawl load` restores with ids and routing",
    .options = options,
    .run = run_dump,
};
