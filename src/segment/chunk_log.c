#include "segment/chunk_log.h"
#include "base/memory.h"

enum { FIRST_BYTES = 256 };

/* The first chunk doubles until it has the size of the others. */
static void grow(ChunkLog *log)
{
    size_t more = MIN(MAX(log->capacity, (size_t)FIRST_BYTES), (size_t)CHUNK_LOG_BYTES);
    if (log->capacity % CHUNK_LOG_BYTES == 0)
        vec_push(NULL, &log->chunks, memory_alloc(more));
    else
        log->chunks.items[0] = memory_resize(log->chunks.items[0], log->capacity + more);
    log->capacity += more;
    budget_charge(log->budget, more);
}

void chunk_log_append_slowly(ChunkLog *log, const void *data, size_t len)
{
    for (size_t done = 0, part; done < len; done += part, log->len += part) {
        if (log->len == log->capacity)
            grow(log);
        part = MIN(len - done, log->capacity - log->len);
        memcpy(chunk_log_at(log, log->len), (const char *)data + done, part);
    }
}

void chunk_log_free(ChunkLog *log)
{
    VEC_FOR_EACH(chunk, &log->chunks)
        free(*chunk);
    free(log->chunks.items);
    if (log->capacity)
        budget_release(log->budget, log->capacity);
    *log = (ChunkLog){.budget = log->budget};
}
