/* `trawl dump`: one scroll, whose hits are printed as they arrive. */
#include "base/map.h"
#include "cli/api.h"
#include "cli/dump/page_reader.h"
#include "cli/progress.h"
#include "json/writer.h"
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define KEEP_ALIVE "10m"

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
    Buf scroll_id;
    JsonWriter request, lines;
    int64_t total; /* -1 until the first page says. */
    int64_t taken, written;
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

static bool on_head(void *context, const Json *head, Error *err)
{
    Dump *dump = context;
    const Json *id = json_get(head, "_scroll_id");
    const Json *total = json_get(json_get(json_get(head, "hits"), "total"), "value");
    const Json *failures = json_get(json_get(head, "_shards"), "failures");
    dump->scroll_id.len = 0;
    buf_append_str(&dump->scroll_id, id ? id->text : STR_NONE);
    if (failures && failures->len)
        return error_set(
            err, ERR_IO, "a shard failed: %s",
            api_error_text(dump->arguments->arena, json_get(failures + 1, "reason")).ptr);
    if (!total || total->type != JSON_INT)
        return error_set(err, ERR_IO, "the server's reply has no total");
    if (dump->total < 0)
        dump->total = total->integer;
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
    dump->written = dump->taken;
    progress_draw(&dump->progress, (uint64_t)dump->written,
                  (double)dump->written / (double)MAX(dump->total, 1));
    return true;
}

/* In JSON these can only be white space. */
static void blank_out(Buf *buf, size_t from, char line_break)
{
    char *end = buf->data + buf->len;
    for (char *at = buf->data + from; (at = memchr(at, line_break, (size_t)(end - at)));)
        *at = ' ';
}

static bool on_hit(void *context, const Json *hit, Error *err)
{
    Dump *dump = context;
    const Json *index = json_get(hit, "_index"), *id = json_get(hit, "_id");
    const Json *routing = json_get(hit, "_routing"), *source = json_get(hit, "_source");
    if (!index || !id)
        return error_set(err, ERR_IO, "the server sent a hit with no index or id");
    if (!source)
        return error_set(err, ERR_IO, "index [%.*s] does not keep [_source]", STR_ARG(index->text));
    JsonWriter *out = &dump->lines;
    size_t start = out->buf.len;
    out->needs_comma = false;
    json_begin_object(out);
    json_put_string(out, "_index", index->text);
    json_put_string(out, "_id", id->text);
    if (routing && !str_map_get(&dump->routed_by_field, index->text))
        json_put_string(out, "_routing", routing->text);
    json_key(out, "_source");
    json_raw(out, source->text);
    json_end_object(out);
    blank_out(&out->buf, start, '\n');
    blank_out(&out->buf, start, '\r');
    buf_append_char(&out->buf, '\n');
    dump->taken++;
    return out->buf.len < OUTPUT_BUFFER_BYTES || flush_lines(dump, err);
}

static bool on_data(void *reader, Str data, Error *err)
{
    return page_reader_feed(reader, data, err);
}

/* Its body is the object that is open in `dump->request`. */
static HttpCall finish_call(Dump *dump, const char *method, Str target)
{
    json_end_object(&dump->request);
    return (HttpCall){.method = method,
                      .target = target,
                      .content_type = "application/json",
                      .body = buf_str(&dump->request.buf)};
}

static HttpCall first_call(Dump *dump, int64_t page_size)
{
    const Arguments *arguments = dump->arguments;
    JsonWriter *out = &dump->request;
    json_begin_object(out);
    json_put_int(out, "size", page_size);
    json_put_text(out, "sort", "_doc");
    api_put_query(arguments, out);
    return finish_call(dump, "POST",
                       api_target(arguments->arena, arguments->operands.items[0],
                                  "_search?allow_partial_search_results=false&scroll=" KEEP_ALIVE));
}

static HttpCall scroll_call(Dump *dump, const char *method, Str target)
{
    json_rewind(&dump->request, (JsonMark){0});
    json_begin_object(&dump->request);
    json_put_string(&dump->request, "scroll_id", buf_str(&dump->scroll_id));
    return finish_call(dump, method, target);
}

static bool read_page(Dump *dump, HttpCall call, Error *err)
{
    Arena *arena = arena_create(NULL);
    PageReader *reader = page_reader_create((PageSink){on_head, on_hit, dump}, arena);
    call.receive = on_data;
    call.context = reader;
    int64_t before = dump->taken;
    HttpReply reply;
    bool ok = http_client_call(dump->client, &call, &reply, err) &&
              (reply.status / 100 == 2 || api_read_reply(arena, reply, err)) &&
              page_reader_finish(reader, err) &&
              (dump->taken > before || dump->taken == dump->total ||
               error_set(err, ERR_IO, "the server has no more documents to give"));
    arena_free(arena);
    return ok;
}

static bool read_pages(Dump *dump, int64_t page_size, Error *err)
{
    bool ok = read_page(dump, first_call(dump, page_size), err);
    while (ok && dump->taken < dump->total)
        ok = read_page(dump, scroll_call(dump, "POST", STR("/_search/scroll?scroll=" KEEP_ALIVE)),
                       err);
    return ok && flush_lines(dump, err);
}

/* A scroll that cannot be closed expires. */
static void close_scroll(Dump *dump)
{
    enum { PATIENCE_MILLIS = 5000 };
    if (dump->scroll_id.len == 0)
        return;
    HttpCall call = scroll_call(dump, "DELETE", STR("/_search/scroll"));
    call.timeout_millis = PATIENCE_MILLIS;
    HttpReply reply;
    Error ignored;
    http_client_call(dump->client, &call, &reply, &ignored);
}

static bool tell_outcome(Dump *dump, bool ok, Error *err)
{
    progress_erase(&dump->progress);
    if (ok && dump->progress.on_terminal)
        command_say("Dumped %" PRId64 " document%s in %.1f s.", dump->written,
                    dump->written == 1 ? "" : "s", progress_seconds(&dump->progress));
    if (ok || dump->total < 0)
        return ok;
    return error_set(err, ERR_IO,
                     "the dump is incomplete, with %" PRId64 " of %" PRId64 " documents: %s",
                     dump->written, dump->total, err->reason);
}

static bool run_dump(const Arguments *arguments, Error *err)
{
    Dump dump = {.arguments = arguments,
                 .to_terminal = isatty(STDOUT_FILENO),
                 .progress = progress_begin(),
                 .total = -1};
    int64_t page_size = DEFAULT_PAGE_SIZE;
    if (!*arguments->operands.items[0])
        return error_set(err, ERR_VALIDATION, "expected an index");
    if (!arguments_int(arguments, "page-size", 1, INT32_MAX, &page_size, err) ||
        !(dump.client = api_client_create(arguments, err)))
        return false;
    dump.progress.on_terminal &= !dump.to_terminal;
    signal(SIGPIPE, SIG_IGN); /* So that the scroll is closed when a pipe's reader leaves. */
    bool ok = find_routing_fields(&dump, err) && read_pages(&dump, page_size, err);
    close_scroll(&dump);
    http_client_free(dump.client);
    buf_free(&dump.scroll_id);
    buf_free(&dump.request.buf);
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
