#include "http/scroll/scroll.h"
#include "base/wait.h"
#include "http/reply.h"
#include "http/scroll/page_reader.h"
#include "http/url.h"
#include "json/writer.h"
#include <inttypes.h>

enum { KEEP_ALIVE_MILLIS = 600000, CLOSING_MILLIS = 5000 };

typedef struct Page {
    Scroll *scroll;
    Arena *arena;
    PageReader *reader;
    int64_t heard_millis;
} Page;

static bool on_head(void *context, const Json *head, Error *err)
{
    const Page *page = context;
    Scroll *scroll = page->scroll;
    const Json *id = json_get(head, "_scroll_id");
    if (id) {
        scroll->id.len = 0;
        buf_append_str(&scroll->id, id->text);
    }
    int64_t total;
    if (!reply_read_total(page->arena, head, &total, err))
        return false;
    if (!scroll->has_total)
        scroll->total = total;
    scroll->has_total = true;
    return true;
}

static bool on_hit(void *context, const Json *json, Error *err)
{
    Scroll *scroll = ((const Page *)context)->scroll;
    const Json *source = json_get(json, "_source"), *version = json_get(json, "_version");
    ScrollHit hit = {.index = json_get_text(json, "_index"),
                     .id = json_get_text(json, "_id"),
                     .routing = json_get_text(json, "_routing"),
                     .version = version && version->type == JSON_INT ? version->integer : -1};
    if (!hit.index.len || !hit.id.len)
        return error_set(err, ERR_IO, "the server sent a hit with no index or id");
    if (!source || source->type != JSON_OBJECT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "index [%.*s] does not keep [_source]",
                         STR_ARG(hit.index));
    if (!scroll_has_more(scroll))
        return error_set(err, ERR_IO, "the server sent more hits than it had counted");
    hit.source = source->text;
    scroll->taken++;
    return scroll->take(scroll->context, &hit, err);
}

static bool caller_goes_on(const Scroll *scroll, Error *err)
{
    return !scroll->goes_on || scroll->goes_on(scroll->context, err);
}

static bool on_data(void *context, Str data, Error *err)
{
    Page *page = context;
    bool ok = page_reader_feed(page->reader, data, err) && caller_goes_on(page->scroll, err);
    page->heard_millis = clock_millis();
    return ok;
}

static bool on_wait(void *context, Error *err)
{
    const Page *page = context;
    int64_t limit = page->scroll->silence_millis;
    if (limit && clock_millis() - page->heard_millis > limit)
        return error_set(err, ERR_TIMEOUT, "the server sent nothing for %" PRId64 " ms", limit);
    return caller_goes_on(page->scroll, err);
}

static HttpCall json_call(const char *method, Str target, Str body)
{
    return (HttpCall){
        .method = method, .target = target, .content_type = "application/json", .body = body};
}

/* `path` ends where another parameter may follow. */
static bool read_page(Scroll *scroll, Str path, Str body, Error *err)
{
    Page page = {scroll, arena_create(scroll->budget), .heard_millis = clock_millis()};
    page.reader = page_reader_create((PageSink){on_head, on_hit, &page}, page.arena);
    int64_t keep_alive = scroll->keep_alive_millis ? scroll->keep_alive_millis : KEEP_ALIVE_MILLIS;
    HttpCall call = json_call(
        "POST", arena_format(page.arena, "%.*sscroll=%" PRId64 "ms", STR_ARG(path), keep_alive),
        body);
    call.receive = on_data;
    call.goes_on = on_wait;
    call.context = &page;
    int64_t before = scroll->taken;
    HttpReply reply = {0};
    bool ok = http_client_call(scroll->client, &call, &reply, err) &&
              (reply.status / 100 == 2 || reply_read(page.arena, reply, err)) &&
              page_reader_finish(page.reader, err) &&
              (scroll->taken > before || !scroll_has_more(scroll) ||
               error_set(err, ERR_IO, "the server has no more documents to give"));
    scroll->status = reply.status;
    arena_free(page.arena);
    return ok;
}

bool scroll_start(Scroll *scroll, Str indices, Str search, Error *err)
{
    /* A proxy would take these for steps in the path. */
    if (str_is(indices, ".") || str_is(indices, ".."))
        return error_set(err, ERR_INVALID_INDEX_NAME, "Invalid index name [%.*s]",
                         STR_ARG(indices));
    Buf path = {0};
    buf_append_char(&path, '/');
    url_append_escaped(&path, indices);
    buf_append_str(&path, STR("/_search?allow_partial_search_results=false&"));
    bool ok = read_page(scroll, buf_str(&path), search, err);
    buf_free(&path);
    return ok;
}

static Buf naming_body(const Scroll *scroll)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_string(&out, "scroll_id", buf_str(&scroll->id));
    json_end_object(&out);
    return out.buf;
}

bool scroll_next(Scroll *scroll, Error *err)
{
    Buf body = naming_body(scroll);
    bool ok = read_page(scroll, STR("/_search/scroll?"), buf_str(&body), err);
    buf_free(&body);
    return ok;
}

bool scroll_read_all(Scroll *scroll, Str indices, Str search, Error *err)
{
    bool ok = scroll_start(scroll, indices, search, err);
    while (ok && scroll_has_more(scroll))
        ok = scroll_next(scroll, err);
    return ok;
}

static bool discard(void *context UNUSED, Str data UNUSED, Error *err UNUSED)
{
    return true;
}

/* A scroll that cannot be closed expires. */
void scroll_close(Scroll *scroll)
{
    if (scroll->id.len) {
        Buf body = naming_body(scroll);
        HttpCall call = json_call("DELETE", STR("/_search/scroll"), buf_str(&body));
        call.timeout_millis = CLOSING_MILLIS;
        call.receive = discard;
        HttpReply reply;
        Error ignored;
        http_client_call(scroll->client, &call, &reply, &ignored);
        buf_free(&body);
    }
    buf_free(&scroll->id);
    scroll->id = (Buf){0};
}
