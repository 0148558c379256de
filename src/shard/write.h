/* Writing to a shard, a batch at a time. */
#pragma once
#include "base/task.h"
#include "shard/condition.h"
#include "shard/operation.h"
#include "shard/shard.h"

typedef struct Write {
    Operation operation; /* With its document parsed. The shard sets the stamp. */
    Condition condition;
    /* The outcome. */
    bool conflict;
    DocState previous;
} Write;

/* A batch is small enough to stay in the cache from parsing to buffering, and for a refresh to
 * wait for. */
enum { BATCH_WRITES_MAX = 256, BATCH_SOURCE_BYTES = 96 * 1024 };

/* Writes to distinct ids. Start with write_batch_clear. */
typedef struct WriteBatch {
    size_t len;
    size_t source_bytes;
    uint16_t id_slots[BATCH_WRITES_MAX * 4]; /* An index plus one. */
    Write items[BATCH_WRITES_MAX];
} WriteBatch;

void write_batch_clear(WriteBatch *batch);
bool write_batch_has(const WriteBatch *batch, Str id);
/* The batch must not be full, nor have the id. */
void write_batch_add(WriteBatch *batch, const Operation *operation, Condition condition);

static inline bool write_batch_is_full(const WriteBatch *batch)
{
    return batch->len == BATCH_WRITES_MAX || batch->source_bytes >= BATCH_SOURCE_BYTES;
}

/* Applies the writes whose conditions hold, or on failure none. Gets see them at once, but they
 * are durable only after shard_sync. */
bool shard_write(Shard *shard, WriteBatch *batch, Error *err);
/* Makes all writes so far durable. A conflict or a no-op may rest on another request's write, so
 * those too are reported only after this. Call it without a CPU slot. */
bool shard_sync(Shard *shard, Error *err);
/* Waits until searches see all writes up to `seq_no`. Sets `forced` if so many were waiting that it
 * refreshed the shard itself. */
bool shard_await_refresh(Shard *shard, int64_t seq_no, Task *task, bool *forced, Error *err);
/* For the statistics: writes that ended before they reached the shard. */
void shard_count_unwritten(Shard *shard, int64_t failed, int64_t noops);
