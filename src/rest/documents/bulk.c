#include "base/clock.h"
#include "base/vec.h"
#include "rest/admission.h"
#include "rest/documents/bulk_body.h"
#include "rest/documents/handlers.h"
#include "rest/documents/write_reply.h"
#include "rest/tasks/common.h"
#include "json/compose.h"

typedef struct BulkReply {
    Bulk bulk;
    size_t next;
} BulkReply;

static void put_failure(JsonWriter *out, const BulkItem *item)
{
    json_put_string(out, "_index", item->index);
    if (item->id.ptr)
        json_put_string(out, "_id", item->id);
    else
        json_put_null(out, "_id");
    json_put_int(out, "status", write_status(item));
    Error err;
    item_error_unpack(item->error, &err);
    json_put_object(out, "error");
    json_error_members(out, &err);
    json_end_object(out);
}

static void write_item(JsonWriter *out, const BulkItem *item)
{
    json_begin_object(out);
    json_put_object(out, write_action_names[item->action]);
    if (item->error) {
        put_failure(out, item);
    } else {
        write_put_result(out, item);
        if (item->lists_pipelines && item->action != ACTION_DELETE)
            json_put_strings(out, "executed_pipelines", item->executed);
        json_put_int(out, "status", write_status(item));
    }
    json_end_object(out);
    json_end_object(out);
}

static bool produce_items(RestCall *call, void *state, bool *done, Error *err UNUSED)
{
    BulkReply *reply = state;
    JsonWriter *out = &call->out;
    size_t full = out->buf.len + REST_CHUNK_BYTES;
    while (reply->next < reply->bulk.len && out->buf.len < full)
        write_item(out, &reply->bulk.items[reply->next++]);
    *done = reply->next == reply->bulk.len;
    if (*done) {
        json_end_array(out);
        json_end_object(out);
    }
    return true;
}

bool handle_bulk(RestCall *call, Error *err)
{
    rest_list_call(call, CALL_BULK);
    BulkReply *reply = arena_new(call->arena, BulkReply);
    WriteOptions defaults = {0};
    if (!admission_enter_write(call, err) || !bulk_read_params(&reply->bulk, call, err) ||
        !write_options_from_params(&defaults, call, err) ||
        !bulk_body_parse(str_skip_bom(call->request->body), &defaults, &call->task, &reply->bulk,
                         err))
        return false;
    bulk_execute(call->node, &reply->bulk, &call->task);

    bool errors = false;
    VEC_FOR_EACH(item, &reply->bulk)
        errors |= item->error != NULL;
    /* Some shippers search the reply for these members as text, in this order. */
    json_begin_object(&call->out);
    json_put_int(&call->out, "took", (clock_nanos() - call->task.start_nanos) / NANOS_PER_MILLI);
    if (reply->bulk.piped)
        json_put_int(&call->out, "ingest_took", reply->bulk.ingest_millis);
    json_put_bool(&call->out, "errors", errors);
    json_put_array(&call->out, "items");
    call->produce = produce_items;
    call->produce_state = reply;
    return true;
}
