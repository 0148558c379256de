#include "node/transport/packing.h"
#include "base/memory.h"
#include "base/pool.h"
#include "codec/wire.h"
#include <zstd.h>

enum {
    LEVEL = 1,
    LEAST_COMPRESSED_BYTES = 1024, /* Anything smaller is one packet either way. */
    LEAST_SAVING_PARTS = 8,
    RATIO_MAX = ZSTD_BLOCKSIZE_MAX / 4, /* No block of zstd's is shorter than four bytes. */
    NANOS_PER_MICRO = 1000,
};

static void *require(void *context)
{
    if (!context)
        memory_exhausted(0);
    return context;
}

static void *create_packer(void)
{
    return require(ZSTD_createCCtx());
}

static void *create_unpacker(void)
{
    return require(ZSTD_createDCtx());
}

static void free_packer(void *context)
{
    ZSTD_freeCCtx(context);
}

static void free_unpacker(void *context)
{
    ZSTD_freeDCtx(context);
}

static Pool packers = POOL_INIT(create_packer, free_packer);
static Pool unpackers = POOL_INIT(create_unpacker, free_unpacker);

static bool compress(Buf *frame)
{
    size_t room = frame->len - frame->len / LEAST_SAVING_PARTS;
    Buf smaller = {.budget = frame->budget};
    Error ignored;
    if (frame->len < LEAST_COMPRESSED_BYTES ||
        !buf_try_reserve(&smaller, room, "<transport_reply>", &ignored))
        return false;
    ZSTD_CCtx *context = pool_take(&packers);
    size_t len = ZSTD_compressCCtx(context, smaller.data, room, frame->data, frame->len, LEVEL);
    pool_give(&packers, context);
    if (!ZSTD_isError(len)) {
        memcpy(frame->data, smaller.data, len);
        frame->len = len;
    }
    buf_free(&smaller);
    return !ZSTD_isError(len);
}

void reply_pack(Buf *frame, bool may_compress, int64_t handler_nanos)
{
    bool compressed = may_compress && compress(frame);
    wire_put_u32(frame, (uint32_t)MIN(handler_nanos / NANOS_PER_MICRO, (int64_t)UINT32_MAX));
    buf_append_char(frame, (char)compressed);
}

static bool refuse(Error *err)
{
    return error_set(err, ERR_NODE_LOST, "a reply from another cluster is malformed");
}

static bool decompress(Str payload, Buf *room, Error *err)
{
    unsigned long long size = ZSTD_getFrameContentSize(payload.ptr, payload.len);
    if (size == 0 || size / RATIO_MAX > payload.len)
        return refuse(err);
    room->len = 0;
    if (size > room->capacity && !buf_try_reserve(room, size, "<transport_reply>", err))
        return false;
    ZSTD_DCtx *context = pool_take(&unpackers);
    size_t len = ZSTD_decompressDCtx(context, room->data, size, payload.ptr, payload.len);
    pool_give(&unpackers, context);
    if (len != size)
        return refuse(err);
    room->len = len;
    return true;
}

bool reply_unpack(Str packed, Buf *room, Str *plain, int64_t *handler_nanos, Error *err)
{
    if (packed.len < PACKING_TRAILER_BYTES)
        return refuse(err);
    *plain = str_slice(packed, 0, packed.len - PACKING_TRAILER_BYTES);
    WireReader trailer = wire_reader(str_skip(packed, plain->len));
    *handler_nanos = (int64_t)wire_get_u32(&trailer) * NANOS_PER_MICRO;
    uint64_t is_compressed = wire_get_fixed(&trailer, 1);
    if (is_compressed != 1)
        return is_compressed == 0 || refuse(err);
    if (!decompress(*plain, room, err))
        return false;
    *plain = buf_str(room);
    return true;
}
