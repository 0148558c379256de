/* Index, create, update and delete: each is a bulk of one item. */
#include "node/write/update.h"
#include "rest/admission.h"
#include "rest/documents/handlers.h"
#include "rest/documents/write_options.h"
#include "rest/documents/write_reply.h"

static bool write_one(RestCall *call, WriteAction action, Error *err)
{
    WriteOptions options = {.item = {.action = action, .pipes_result = action == ACTION_UPDATE}};
    BulkItem *item = &options.item;
    Bulk bulk = {.items = item, .len = 1};
    if (action != ACTION_DELETE)
        item->body = str_trim(str_skip_bom(call->request->body));
    if (action == ACTION_UPDATE && item->body.len == 0)
        return error_invalid_request(err, "script or doc is missing");
    /* A bad update must not get as far as creating its index. */
    Update update;
    if (!admission_enter_write(call, err) || !bulk_read_params(&bulk, call, err) ||
        !write_options_from_params(&options, call, err) ||
        !write_options_finish(&options, call->arena, err) ||
        (action == ACTION_UPDATE &&
         !update_parse(item->body, options.has_seq_no, call->arena, &update, err)))
        return false;

    bulk_execute(call->node, &bulk, &call->task);
    if (item->error)
        return item_error_unpack(item->error, err);
    call->status = write_status(item);
    json_begin_object(&call->out);
    write_put_result(&call->out, item);
    json_end_object(&call->out);
    return true;
}

bool handle_index_document(RestCall *call, Error *err)
{
    return write_one(call, ACTION_INDEX, err);
}

bool handle_create_document(RestCall *call, Error *err)
{
    Str op_type = rest_param(call, "op_type");
    if (op_type.ptr && !str_equals_ignoring_case(op_type, STR("create")))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "opType must be 'create', found: [%.*s]",
                         STR_ARG(op_type));
    return write_one(call, ACTION_CREATE, err);
}

bool handle_update_document(RestCall *call, Error *err)
{
    return write_one(call, ACTION_UPDATE, err);
}

bool handle_delete_document(RestCall *call, Error *err)
{
    return write_one(call, ACTION_DELETE, err);
}
