/* One generation of a shard's write-ahead log. A write is acknowledged once it is synced here.
 *
 *   file   = magic "TWAL", u32 format, mark, mark, record*                (little-endian)
 *   mark   = u64 offset, u64 XXH3 of the offset seeded with the generation
 *   record = u32 size, u64 XXH3 of the payload seeded with the generation, payload[size]
 *
 * After each sync the older mark is set to the synced end. The next sync carries it to disk, so it
 * costs no sync of its own and never claims too much. A bad record before the higher mark is
 * damage; one beyond it is the torn tail of a crash, and is dropped.
 *
 * Shared by reference count. One thread appends at a time; any thread may read and sync. */
#pragma once
#include "base/buf.h"

typedef struct Wal Wal;

enum { WAL_FIRST_OFFSET = 40, WAL_FRAME_BYTES = 12 };

/* Durably makes an empty log at `path`. */
Wal *wal_create(const char *path, uint64_t generation, Error *err);

/* `payload` is valid during the call. */
typedef bool (*WalVisitor)(void *context, Str payload, Error *err);
/* Visits every record, cuts off a torn tail, and makes what is left durable. */
Wal *wal_recover(const char *path, uint64_t generation, WalVisitor visit, void *context,
                 Error *err);

typedef struct WalCondition {
    uint64_t bytes;      /* Up to the end of its last record. */
    uint64_t torn_bytes; /* After that. */
    bool has_bad_mark;
} WalCondition;

/* Visits and judges it as wal_recover would, but only reads. */
bool wal_inspect(const char *path, uint64_t generation, WalVisitor visit, void *context,
                 WalCondition *condition, Error *err);
/* For reading one that was synced to its end, and takes no more. */
Wal *wal_open_finished(const char *path, uint64_t generation, Error *err);
Wal *wal_retain(Wal *wal);
void wal_release(Wal *wal);

uint64_t wal_generation(const Wal *wal);
/* The offset of the next record. */
uint64_t wal_end(const Wal *wal);
/* After a failed sync nothing is known of the unsynced bytes, so the log refuses all writes. */
bool wal_is_broken(const Wal *wal);

/* Frames the payload that the caller appends to `records` between these two calls. */
size_t wal_record_begin(Buf *records);
void wal_record_end(const Wal *wal, Buf *records, size_t start);
/* Writes all of `records` or none. */
bool wal_append(Wal *wal, Str records, Error *err);
/* Returns once all that was appended is durable. Concurrent callers share one sync. */
bool wal_sync(Wal *wal, Error *err);
/* A hint that what lies before `end` will hardly be read, so the page cache has better uses. */
void wal_evict(Wal *wal, uint64_t end);
/* Replaces the content of `payload`. */
bool wal_read(const Wal *wal, uint64_t offset, Buf *payload, Error *err);
/* Visits the records within `bytes` of `offset`, or one that is longer, and moves `offset` on. */
bool wal_read_run(const Wal *wal, uint64_t *offset, size_t bytes, WalVisitor visit, void *context,
                  Error *err);
/* Durably drops the records from `offset` on. Nothing else may be using the log. */
bool wal_cut(Wal *wal, uint64_t offset, Error *err);
