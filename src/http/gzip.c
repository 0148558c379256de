#include "http/gzip.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "base/pool.h"
#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    LEVEL = 1,
    MAX_RATIO = 1032, /* Of the deflate format. */
    GZIP_WINDOW_BITS = 15 + 16,
    ZLIB_MEMORY_LEVEL = 8,
    ZLIB_STATE_BYTES = 270 << 10,
};

static void *checked(void *context)
{
    if (!context)
        memory_exhausted(ZLIB_STATE_BYTES);
    return context;
}

static void *create_inflater(void)
{
    return checked(libdeflate_alloc_decompressor());
}

static void destroy_inflater(void *inflater)
{
    libdeflate_free_decompressor(inflater);
}

static void *create_deflater(void)
{
    return checked(libdeflate_alloc_compressor(LEVEL));
}

static void destroy_deflater(void *deflater)
{
    libdeflate_free_compressor(deflater);
}

static Pool inflaters = POOL_INIT(create_inflater, destroy_inflater);
static Pool deflaters = POOL_INIT(create_deflater, destroy_deflater);

/* A gzip member ends with its inflated size, which is a guess until it has been checked. */
static size_t guess_size(Str packed, BodyEncoding encoding)
{
    uint32_t stated = 0;
    if (encoding == BODY_GZIP && packed.len >= sizeof stated)
        memcpy(&stated, packed.ptr + packed.len - sizeof stated, sizeof stated);
    return stated && stated / MAX_RATIO <= packed.len ? stated : 4 * packed.len;
}

static bool inflate_members(void *inflater, Str packed, BodyEncoding encoding, size_t limit,
                            Buf *out, Error *err)
{
    for (size_t room = guess_size(packed, encoding); packed.len;) {
        room = MIN(room, limit);
        if (!buf_try_reserve(out, room - out->len, "<http_request>", err))
            return false;
        size_t used, written;
        enum libdeflate_result result =
            (encoding == BODY_GZIP ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex)(
                inflater, packed.ptr, packed.len, out->data + out->len, room - out->len, &used,
                &written);
        if (result == LIBDEFLATE_SUCCESS) {
            out->len += written;
            packed = str_skip(packed, used);
        } else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
            return error_set(err, ERR_PARSE, "the request body is truncated or is not valid %s",
                             encoding == BODY_GZIP ? "gzip" : "deflate");
        } else if (room == limit) {
            return error_set(err, ERR_TOO_LARGE,
                             "the request body inflates to more than the [%zu] bytes that "
                             "[http.max_content_length] allows",
                             limit);
        } else {
            room *= 2;
        }
    }
    return true;
}

bool gzip_inflate(Buf *body, BodyEncoding encoding, size_t limit, Error *err)
{
    Buf out = {.budget = body->budget};
    cpu_acquire();
    void *inflater = pool_take(&inflaters);
    bool ok = inflate_members(inflater, buf_str(body), encoding, limit, &out, err);
    pool_give(&inflaters, inflater);
    cpu_release();
    buf_free(body);
    *body = out;
    return ok;
}

void gzip_deflate(Buf *body)
{
    Buf out = {.budget = body->budget};
    cpu_acquire();
    void *deflater = pool_take(&deflaters);
    size_t bound = libdeflate_gzip_compress_bound(deflater, body->len);
    char *at = buf_reserve(&out, bound);
    out.len = libdeflate_gzip_compress(deflater, body->data, body->len, at, bound);
    pool_give(&deflaters, deflater);
    cpu_release();
    buf_free(body);
    *body = out;
}

struct GzipStream {
    z_stream zlib;
    Buf out;
};

GzipStream *gzip_stream_create(Budget *budget)
{
    GzipStream *stream = memory_new(GzipStream);
    stream->out.budget = budget;
    budget_charge(budget, ZLIB_STATE_BYTES);
    if (deflateInit2(&stream->zlib, LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, ZLIB_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted(ZLIB_STATE_BYTES);
    return stream;
}

Str gzip_stream_feed(GzipStream *stream, Str chunk, bool last)
{
    enum { STEP = 32 << 10 };
    z_stream *zlib = &stream->zlib;
    zlib->next_in = (const Bytef *)chunk.ptr;
    zlib->avail_in = (uInt)chunk.len;
    stream->out.len = 0;
    cpu_acquire();
    do {
        zlib->next_out = (Bytef *)buf_reserve(&stream->out, STEP);
        zlib->avail_out = STEP;
        deflate(zlib, last ? Z_FINISH : Z_NO_FLUSH);
        stream->out.len += STEP - zlib->avail_out;
    } while (zlib->avail_out == 0);
    cpu_release();
    return buf_str(&stream->out);
}

void gzip_stream_free(GzipStream *stream)
{
    if (!stream)
        return;
    deflateEnd(&stream->zlib);
    budget_release(stream->out.budget, ZLIB_STATE_BYTES);
    buf_free(&stream->out);
    free(stream);
}
