#include "node/transport/protocol.h"
#include <glib.h>
#include <inttypes.h>

#define X(kind, type, status) kind##_PLACE,
enum { ERROR_KINDS(X) ERROR_KIND_COUNT };
#undef X

bool peer_check_read(const WireReader *in, Error *err)
{
    return (!in->failed && in->at == in->end) ||
           error_set(err, ERR_INTERNAL, "a message from another node is malformed");
}

void wire_put_error(Buf *out, const Error *err)
{
    wire_put_varint(out, err->kind);
    wire_put_str(out, str_from(err->reason));
    wire_put_varint(out, err->cause_kind);
    wire_put_str(out, str_from(err->cause_reason));
    wire_put_str(out, str_from(err->index));
    wire_put_signed(out, err->shard);
    const ErrorExcerpt *excerpt = &err->excerpt;
    wire_put_varint(out, excerpt->end);
    if (excerpt->end == 0)
        return;
    wire_put_varint(out, excerpt->start);
    wire_put_varint(out, excerpt->offset);
    wire_put_str(out, (Str){excerpt->text, excerpt->end - excerpt->start});
}

static uint32_t get_below(WireReader *in, uint64_t limit)
{
    uint64_t value = wire_get_varint(in);
    in->failed |= value >= limit;
    return in->failed ? 0 : (uint32_t)value;
}

/* Returns its length. */
static size_t get_text(WireReader *in, char *text, size_t longest)
{
    Str bytes = wire_get_bytes(in, get_below(in, longest + 1));
    if (bytes.len)
        memcpy(text, bytes.ptr, bytes.len);
    return bytes.len;
}

void wire_get_error(WireReader *in, Error *err)
{
    *err = (Error){.kind = (ErrorKind)get_below(in, ERROR_KIND_COUNT)};
    get_text(in, err->reason, sizeof err->reason - 1);
    err->cause_kind = (ErrorKind)get_below(in, ERROR_KIND_COUNT);
    get_text(in, err->cause_reason, sizeof err->cause_reason - 1);
    get_text(in, err->index, sizeof err->index - 1);
    int64_t shard = wire_get_signed(in);
    in->failed |= shard < -1 || shard > INT32_MAX;
    err->shard = (int)shard;
    ErrorExcerpt *excerpt = &err->excerpt;
    excerpt->end = get_below(in, UINT32_MAX);
    if (excerpt->end) {
        excerpt->start = get_below(in, excerpt->end + 1ULL);
        excerpt->offset = get_below(in, excerpt->end + 1ULL);
        size_t len = get_text(in, excerpt->text, sizeof excerpt->text);
        in->failed |= excerpt->offset < excerpt->start || len != excerpt->end - excerpt->start;
    }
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
