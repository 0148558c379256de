/* Each reply to another cluster, and each frame of one, ends in a trailer:
 *
 *   packed = payload, u32 micros, u8 is_compressed
 *
 * A compressed payload is one zstd frame. `micros` is how long the call had been with its handler,
 * which lets the caller tell the link's delay from the work. */
#pragma once
#include "base/buf.h"

enum { PACKING_TRAILER_BYTES = 5 };

/* Compresses only if that saves enough. */
void reply_pack(Buf *frame, bool may_compress, int64_t handler_nanos);
/* The result lies in `packed` or else in `room`. */
bool reply_unpack(Str packed, Buf *room, Str *plain, int64_t *handler_nanos, Error *err);
