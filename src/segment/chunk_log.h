/* Bytes that only grow at the end. Unlike a Buf, a long log is never copied, and its memory comes
 * in pieces that the allocator can hand out again without new pages. Starts zeroed. */
#pragma once
#include "base/vec.h"

enum { CHUNK_LOG_BYTES = 256 * 1024 };

typedef struct ChunkLog {
    VEC(char *) chunks; /* All but the last are full. */
    size_t len, capacity;
    Budget *budget; /* If set before first use, the capacity is charged to it. */
} ChunkLog;

void chunk_log_append_slowly(ChunkLog *log, const void *data, size_t len);
void chunk_log_free(ChunkLog *log);

static inline char *chunk_log_at(const ChunkLog *log, size_t offset)
{
    return log->chunks.items[offset / CHUNK_LOG_BYTES] + offset % CHUNK_LOG_BYTES;
}

static inline void chunk_log_append(ChunkLog *log, const void *data, size_t len)
{
    if (UNLIKELY(log->capacity - log->len <= len)) {
        chunk_log_append_slowly(log, data, len);
        return;
    }
    memcpy(chunk_log_at(log, log->len), data, len);
    log->len += len;
}

/* The bytes from `offset`, which is below the length, to the end of their chunk. */
static inline Str chunk_log_stretch(const ChunkLog *log, size_t offset)
{
    return (Str){chunk_log_at(log, offset),
                 MIN(log->len - offset, CHUNK_LOG_BYTES - offset % CHUNK_LOG_BYTES)};
}
