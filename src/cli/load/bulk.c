#include "cli/load/bulk.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "cli/api.h"
#include "json/writer.h"
#include <unistd.h>

enum { FIRST_PAUSE_MILLIS = 20, LONGEST_PAUSE_MILLIS = 2000 };
enum { STATUS_OK = 200, STATUS_TOO_LARGE = 413, STATUS_OVERLOADED = 429 };

void bulk_add(Bulk *bulk, const Record *record)
{
    BulkItem item = {record->file, record->line, bulk->body.len, .has_id = record->id.len > 0};
    JsonWriter out = {.buf = bulk->body};
    buf_append_str(&out.buf, record->is_of_stream ? STR("{\"create\":{") : STR("{\"index\":{"));
    if (item.has_id)
        json_put_string(&out, "_id", record->id);
    if (record->routing.len)
        json_put_string(&out, "routing", record->routing);
    if (record->has_version) {
        json_put_int(&out, "version", record->version);
        json_put_text(&out, "version_type", "external_gte");
    }
    if (str_find(record->json, '\n') != STR_NOT_FOUND)
        json_put_int(&out, "source_length", (int64_t)record->json.len);
    buf_append_str(&out.buf, STR("}}\n"));
    item.action_len = out.buf.len - item.start;
    buf_append_str(&out.buf, record->json);
    buf_append_char(&out.buf, '\n');
    item.len = out.buf.len - item.start;
    bulk->body = out.buf;
    vec_push(NULL, &bulk->items, item);
}

typedef struct Delivery {
    Bulk *bulk;
    HttpClient *client;
    const BulkTarget *target;
    Arena *arena; /* For one request. */
    BulkItem *pending;
    size_t pending_count;
    size_t request_count; /* The most items to send at once. */
    int64_t pause_millis, progress_nanos;
    Error overload; /* What the server last said with a 429. */
} Delivery;

static Str request_body(const Delivery *delivery, size_t count)
{
    const Buf *body = &delivery->bulk->body;
    if (count == delivery->bulk->items.len)
        return buf_str(body);
    size_t len = 0;
    for (size_t i = 0; i < count; i++)
        len += delivery->pending[i].len;
    char *text = arena_alloc_raw(delivery->arena, len), *at = text;
    for (size_t i = 0; i < count; i++)
        at = mempcpy(at, body->data + delivery->pending[i].start, delivery->pending[i].len);
    return (Str){text, len};
}

static void advance(Delivery *delivery, size_t count)
{
    if (count == 0)
        return;
    delivery->pending += count;
    delivery->pending_count -= count;
    delivery->request_count = MIN(2 * delivery->request_count, delivery->bulk->items.len);
    delivery->pause_millis = FIRST_PAUSE_MILLIS;
    delivery->progress_nanos = clock_nanos();
}

static bool back_off(Delivery *delivery, Error *err)
{
    int64_t waited = (clock_nanos() - delivery->progress_nanos) / NANOS_PER_MILLI;
    if (waited >= delivery->target->retry_millis)
        return error_set(err, ERR_REJECTED, "the server still refuses writes: %s",
                         delivery->overload.reason);
    usleep((useconds_t)delivery->pause_millis * 1000);
    delivery->pause_millis = MIN(2 * delivery->pause_millis, LONGEST_PAUSE_MILLIS);
    return true;
}

/* Moves the items to retry to the end of the `count` that were sent, and returns their number. One
 * that a later record of its id has replaced counts as loaded. */
static size_t keep_for_retry(Delivery *delivery, const int *statuses, size_t count)
{
    StrMap written = {0};
    size_t kept = 0, loaded = 0;
    for (size_t i = count; i-- > 0;) {
        BulkItem item = delivery->pending[i];
        Str action = {delivery->bulk->body.data + item.start, item.action_len};
        if (statuses[i] / 100 == 2) {
            loaded++;
            if (item.has_id)
                str_map_put(delivery->arena, &written, action, delivery);
        } else if (statuses[i] == STATUS_OVERLOADED && str_map_get(&written, action)) {
            loaded++;
        } else if (statuses[i] == STATUS_OVERLOADED) {
            delivery->pending[count - ++kept] = item;
        }
    }
    report_loaded(delivery->target->report, loaded);
    return kept;
}

static void reject(const Delivery *delivery, const BulkItem *item, Str reason)
{
    delivery->bulk->rejected++;
    report_rejected(delivery->target->report, item->file, item->line, reason);
}

static bool concerns_whole_index(const Json *error)
{
    const Json *type = json_get(error, "type");
    return type && (str_is(type->text, error_kind_type(ERR_INVALID_INDEX_NAME)) ||
                    str_is(type->text, error_kind_type(ERR_INDEX_NOT_FOUND)));
}

static bool read_items(Delivery *delivery, const Json *items, size_t count, Error *err)
{
    if (!items || items->len != count)
        return error_set(err, ERR_IO, "the server's reply does not account for every record");
    int *statuses = arena_array(delivery->arena, int, count);
    size_t at = 0;
    JSON_FOR_EACH(item, items) {
        const Json *result = item->len ? item + 1 : NULL, *status = json_get(result, "status");
        const BulkItem *sent = &delivery->pending[at];
        int code = statuses[at++] = status && status->type == JSON_INT ? (int)status->integer : 0;
        if (code / 100 == 2)
            continue;
        Str reason = reply_error_text(delivery->arena, json_get(result, "error"));
        if (concerns_whole_index(json_get(result, "error")))
            return error_set(err, ERR_IO, "%.*s", STR_ARG(reason));
        if (code == STATUS_OVERLOADED)
            error_set(&delivery->overload, ERR_REJECTED, "%.*s", STR_ARG(reason));
        else
            reject(delivery, sent, reason);
    }
    size_t kept = keep_for_retry(delivery, statuses, count);
    advance(delivery, count - kept);
    return kept == 0 || back_off(delivery, err);
}

/* The flag comes before the items, so a good reply needs no parsing. */
static bool has_no_errors(HttpReply reply)
{
    Str flag = STR("\"errors\":false");
    return reply.status == STATUS_OK &&
           memmem(reply.body.ptr, MIN(reply.body.len, 64), flag.ptr, flag.len);
}

static bool send_some(Delivery *delivery, Error *err)
{
    size_t count = MIN(delivery->request_count, delivery->pending_count);
    HttpCall call = {.method = "POST",
                     .target = delivery->target->path,
                     .content_type = "application/x-ndjson",
                     .body = request_body(delivery, count)};
    HttpReply reply;
    if (!http_client_call(delivery->client, &call, &reply, err))
        return false;
    if (has_no_errors(reply)) {
        report_loaded(delivery->target->report, count);
        advance(delivery, count);
        return true;
    }
    const Json *json = api_read_reply(delivery->arena, reply, err);
    if (json)
        return read_items(delivery, json_get(json, "items"), count, err);
    delivery->request_count = DIV_CEIL(count, 2);
    if (reply.status == STATUS_OVERLOADED) {
        delivery->overload = *err;
        return back_off(delivery, err);
    }
    if (reply.status == STATUS_TOO_LARGE && count == 1) {
        reject(delivery, delivery->pending, str_from(err->reason));
        advance(delivery, 1);
    }
    return reply.status == STATUS_TOO_LARGE;
}

bool bulk_deliver(Bulk *bulk, HttpClient *client, const BulkTarget *target, Error *err)
{
    Delivery delivery = {.bulk = bulk,
                         .client = client,
                         .target = target,
                         .arena = arena_create(NULL),
                         .pending = bulk->items.items,
                         .pending_count = bulk->items.len,
                         .request_count = bulk->items.len,
                         .pause_millis = FIRST_PAUSE_MILLIS,
                         .progress_nanos = clock_nanos()};
    bool ok = true;
    while (ok && delivery.pending_count) {
        ok = send_some(&delivery, err);
        arena_reset(delivery.arena);
    }
    arena_free(delivery.arena);
    bulk->body.len = bulk->items.len = 0;
    return ok;
}

void bulk_free(Bulk *bulk)
{
    buf_free(&bulk->body);
    free(bulk->items.items);
}
