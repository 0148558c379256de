/* reply = JSON, u32 status */
#include "node/async/access.h"
#include "codec/transfer.h"
#include "node/async/store.h"
#include "node/node.h"

#define MESSAGE "request for an asynchronous search"

static void transfer_access(Transfer *t, AsyncAccess *access)
{
    transfer_str(t, &access->id);
    transfer_up_to(t, &access->verb, ASYNC_DELETE);
    transfer_signed(t, &access->keep_alive_millis);
    transfer_signed(t, &access->wait_millis);
    transfer_bool(t, &access->names_key_style);
    transfer_bool(t, &access->typed_keys);
}

static bool on_access(PeerRequest *request, Error *err)
{
    Arena *arena = request->task->arena;
    AsyncAccess access = {0};
    Transfer in = transfer_begin_reading(&request->in, arena, err);
    transfer_access(&in, &access);
    if (!transfer_end(&in, MESSAGE) || !peer_check_read(&request->in, err))
        return false;
    AsyncSearch *search = async_search_find(request->node->async_searches, access.id, arena, err);
    if (!search)
        return false;
    if (access.verb == ASYNC_DELETE) {
        async_search_drop(search);
        return true;
    }
    if (!async_search_check_readable(search, arena, err))
        return false;
    if (access.keep_alive_millis > 0)
        async_search_keep(search, access.keep_alive_millis);
    if (!async_search_await(search, access.wait_millis, request->task, err))
        return false;
    if (async_search_is_dropped(search))
        return error_set(err, ERR_NOT_FOUND, "%.*s", STR_ARG(access.id));
    AsyncView view = async_search_view(search, arena);
    if (access.names_key_style && access.typed_keys != view.result.has_typed_keys)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[typed_keys] must be as it was when the search was submitted");
    JsonWriter out = {.buf = *request->out};
    int status = async_view_write(&view, access.verb == ASYNC_GET, &out);
    *request->out = out.buf;
    wire_put_u32(request->out, (uint32_t)status);
    return true;
}

const PeerAction async_access_action = {"search/async", on_access, 0};

bool async_search_access(Node *node, AsyncAccess access, Task *task, int *status, Str *reply,
                         Error *err)
{
    Arena *arena = task->arena;
    if (access.id.len != ASYNC_ID_LEN)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "invalid id: [%.*s]", STR_ARG(access.id));
    Str holder = str_slice(access.id, 0, UUID_LEN);
    if (!str_is(holder, node->id) &&
        !members_find(cluster_state(node->cluster, arena)->members, holder))
        return error_set(err, ERR_NOT_FOUND, "%.*s", STR_ARG(access.id));
    Buf body = {0};
    Transfer out = transfer_begin_writing(&body, arena, err);
    transfer_access(&out, &access);
    transfer_end(&out, MESSAGE);
    PeerCall call = {holder, &async_access_action, .body = buf_move_to_arena(&body, arena),
                     .task = task};
    *reply = STR_NONE;
    if (!peer_call(node, &call, arena, err))
        return false;
    if (access.verb == ASYNC_DELETE)
        return true;
    WireReader in = wire_reader(call.reply);
    *reply = wire_get_bytes(&in, call.reply.len - sizeof(uint32_t));
    *status = (int)wire_get_u32(&in);
    return peer_check_read(&in, err);
}
