/* Compressed bodies: libdeflate for whole ones, zlib for streams. Each call takes a CPU slot. */
#pragma once
#include "base/buf.h"

typedef enum BodyEncoding { BODY_PLAIN, BODY_GZIP, BODY_DEFLATE } BodyEncoding;

/* Replaces `body` by what it inflates to. Refuses damaged or truncated input, and a result that is
 * longer than `limit` or that the body's budget has no room for. */
bool gzip_inflate(Buf *body, BodyEncoding encoding, size_t limit, Error *err);
/* Replaces `body` by its gzip. */
void gzip_deflate(Buf *body);

typedef struct GzipStream GzipStream;

GzipStream *gzip_stream_create(Budget *budget);
/* Takes the next chunk. The result, which may be empty, is valid until the next call. */
Str gzip_stream_feed(GzipStream *stream, Str chunk, bool last);
void gzip_stream_free(GzipStream *stream);
