#include "node/transport/protocol.h"
#include "codec/transfer.h"
#include <glib.h>
#include <inttypes.h>

bool peer_check_read(const WireReader *in, Error *err)
{
    return (!in->failed && in->at == in->end) ||
           error_set(err, ERR_INTERNAL, "a message from another node is malformed");
}

void wire_put_error(Buf *out, const Error *err)
{
    transfer_error(&(Transfer){.out = out}, (Error *)err);
}

void wire_get_error(WireReader *in, Error *err)
{
    Transfer t = {.in = *in};
    *err = (Error){0};
    transfer_error(&t, err);
    *in = t.in;
    if (in->failed)
        peer_check_read(in, err);
}

bool peer_error_read(Str bytes, Error *err)
{
    WireReader in = wire_reader(bytes);
    wire_get_error(&in, err);
    return peer_check_read(&in, err) && err->kind != ERR_NONE;
}

void envelope_write(const Envelope *envelope, Buf *line)
{
    Buf bytes = {0};
    wire_put_varint(&bytes, PEER_WIRE_VERSION);
    wire_put_str(&bytes, envelope->cluster);
    wire_put_str(&bytes, envelope->sender);
    wire_put_str(&bytes, envelope->target);
    wire_put_str(&bytes, envelope->session);
    wire_put_str(&bytes, envelope->action);
    wire_put_signed(&bytes, envelope->revision);
    wire_put_varint(&bytes, envelope->from_remote);
    wire_put_varint(&bytes, envelope->may_compress);
    wire_put_varint(&bytes, envelope->need);
    wire_put_str(&bytes, envelope->caller);
    wire_put_varint(&bytes, envelope->caller_in_body);
    char *text = g_base64_encode((const guchar *)bytes.data, bytes.len);
    buf_append_str(line, STR(PEER_ENVELOPE_HEADER ": "));
    buf_append(line, text, strlen(text) + 1);
    g_free(text);
    buf_free(&bytes);
}

bool envelope_read(Str value, Arena *arena, Envelope *envelope, Error *err)
{
    guchar *bytes = arena_alloc_raw(arena, value.len + 3);
    gint state = 0;
    guint saved = 0;
    size_t len = value.len ? g_base64_decode_step(value.ptr, value.len, bytes, &state, &saved) : 0;
    WireReader in = wire_reader((Str){(const char *)bytes, len});
    uint64_t version = wire_get_varint(&in);
    if (!in.failed && version != PEER_WIRE_VERSION)
        return error_set(err, ERR_NODE_UNREACHABLE,
                         "the call is in wire version [%" PRIu64 "], and its target speaks [%d]",
                         version, PEER_WIRE_VERSION);
    envelope->cluster = wire_get_str(&in);
    envelope->sender = wire_get_str(&in);
    envelope->target = wire_get_str(&in);
    envelope->session = wire_get_str(&in);
    envelope->action = wire_get_str(&in);
    envelope->revision = wire_get_signed(&in);
    envelope->from_remote = wire_get_varint(&in);
    envelope->may_compress = wire_get_varint(&in);
    envelope->need = (Need)(wire_get_varint(&in) % NEED_COUNT);
    envelope->caller = wire_get_str(&in);
    envelope->caller_in_body = wire_get_varint(&in);
    return peer_check_read(&in, err) ||
           error_set(err, ERR_NODE_UNREACHABLE,
                     "the header [" PEER_ENVELOPE_HEADER "] is missing or malformed");
}

void frame_write(Buf *out, FrameKind kind, Str bytes)
{
    buf_append_char(out, (char)kind);
    wire_put_u64(out, bytes.len);
    buf_append_str(out, bytes);
}

bool frame_read(Str *input, Frame *frame)
{
    WireReader in = wire_reader(*input);
    uint64_t kind = wire_get_fixed(&in, 1);
    if (!in.failed && (kind < FRAME_MORE || kind > FRAME_ERROR))
        return false;
    Str bytes = wire_get_bytes(&in, wire_get_u64(&in));
    *frame = in.failed ? (Frame){FRAME_INCOMPLETE, STR_NONE} : (Frame){(FrameKind)kind, bytes};
    if (!in.failed)
        *input = (Str){(const char *)in.at, (size_t)(in.end - in.at)};
    return true;
}
