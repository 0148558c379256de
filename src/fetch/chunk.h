/* Hits leave a node in chunks that are closed by size. */
#pragma once
#include "base/buf.h"

typedef struct FetchWindow {
    size_t chunk_bytes;
    size_t bytes; /* Of all the chunks that a stream may have made ahead of its reader. */
} FetchWindow;

/* Before a hit of about `bytes` is added. One that dwarfs the chunk must fit the budget before it
 * is copied, and gets just the room that it needs. */
static inline bool chunk_make_room(Buf *chunk, size_t bytes, Error *err)
{
    enum { LARGE_HIT_BYTES = 64 << 10, OTHER_MEMBERS_BYTES = 4 << 10 };
    return bytes < LARGE_HIT_BYTES || bytes < chunk->len ||
           buf_try_reserve(chunk, bytes + OTHER_MEMBERS_BYTES, "<fetch_chunk>", err);
}

/* What may wait in a socket, beside the chunk that is being handed to it. */
static inline size_t fetch_window_backlog(FetchWindow window)
{
    return MAX(window.bytes - window.chunk_bytes, (size_t)1);
}
