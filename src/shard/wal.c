#include "shard/wal.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "codec/wire.h"
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>

enum { WAL_MAGIC = 0x4c415754, WAL_FORMAT = 1, MARKS_OFFSET = 8, MARK_COUNT = 2 };

typedef struct Mark {
    uint64_t offset;
    uint64_t checksum;
} Mark;

typedef struct __attribute__((packed)) Frame {
    uint32_t size;
    uint64_t checksum;
} Frame;

_Static_assert(sizeof(Frame) == WAL_FRAME_BYTES, "as the header says");

struct Wal {
    File file;
    uint64_t generation;
    _Atomic uint32_t references;
    pthread_mutex_t lock;
    pthread_cond_t sync_ended;
    _Atomic uint64_t end;
    uint64_t synced;
    _Atomic uint64_t evicted;
    bool syncing;
    unsigned older_mark; /* Belongs to the thread that is syncing. */
    bool has_bad_mark;
    _Atomic bool broken;
    Error *cause;
};

static Mark mark_at(uint64_t offset, uint64_t generation)
{
    return (Mark){offset, hash_bytes(&offset, sizeof offset, generation)};
}

static Wal *wal_open(const char *path, uint64_t generation, FileMode mode, Error *err)
{
    Wal *wal = memory_new(Wal);
    if (!file_open(&wal->file, path, mode, err)) {
        free(wal);
        return NULL;
    }
    wal->generation = generation;
    wal->references = 1;
    wal->end = wal->synced = WAL_FIRST_OFFSET;
    pthread_mutex_init(&wal->lock, NULL);
    pthread_cond_init(&wal->sync_ended, NULL);
    return wal;
}

Wal *wal_create(const char *path, uint64_t generation, Error *err)
{
    Buf header = {0};
    wire_put_u32(&header, WAL_MAGIC);
    wire_put_u32(&header, WAL_FORMAT);
    Mark mark = mark_at(WAL_FIRST_OFFSET, generation);
    for (int i = 0; i < MARK_COUNT; i++)
        buf_append(&header, &mark, sizeof mark);
    bool ok = file_replace(path, buf_str(&header), err);
    buf_free(&header);
    return ok ? wal_open(path, generation, FILE_UPDATE, err) : NULL;
}

Wal *wal_open_finished(const char *path, uint64_t generation, Error *err)
{
    Wal *wal = wal_open(path, generation, FILE_UPDATE, err);
    if (wal && file_size(&wal->file, &wal->synced, err)) {
        wal->end = wal->synced = MAX(wal->synced, (uint64_t)WAL_FIRST_OFFSET);
        return wal;
    }
    wal_release(wal);
    return NULL;
}

Wal *wal_retain(Wal *wal)
{
    atomic_fetch_add(&wal->references, 1);
    return wal;
}

void wal_release(Wal *wal)
{
    if (!wal || atomic_fetch_sub(&wal->references, 1) != 1)
        return;
    file_close(&wal->file);
    pthread_mutex_destroy(&wal->lock);
    pthread_cond_destroy(&wal->sync_ended);
    free(wal->cause);
    free(wal);
}

uint64_t wal_generation(const Wal *wal)
{
    return wal->generation;
}

uint64_t wal_end(const Wal *wal)
{
    return wal->end;
}

bool wal_is_broken(const Wal *wal)
{
    return wal->broken;
}

static bool report_damage(const Wal *wal, uint64_t offset, Error *err)
{
    return error_set(err, ERR_CORRUPT, "the log [%s] is damaged at byte %" PRIu64, wal->file.path,
                     offset);
}

/* Sets `whole` if a sound record lies between `offset` and `end`. */
static bool read_record(const Wal *wal, uint64_t offset, uint64_t end, Buf *payload, bool *whole,
                        Error *err)
{
    Frame frame;
    *whole = false;
    if (end - offset < sizeof frame)
        return true;
    if (!file_read_at(&wal->file, offset, &frame, sizeof frame, err))
        return false;
    if (frame.size > end - offset - sizeof frame)
        return true;
    payload->len = 0;
    char *bytes = buf_reserve(payload, frame.size);
    if (!file_read_at(&wal->file, offset + sizeof frame, bytes, frame.size, err))
        return false;
    payload->len = frame.size;
    *whole = hash_bytes(bytes, frame.size, wal->generation) == frame.checksum;
    return true;
}

bool wal_read(const Wal *wal, uint64_t offset, Buf *payload, Error *err)
{
    bool whole;
    return read_record(wal, offset, wal->end, payload, &whole, err) &&
           (whole || report_damage(wal, offset, err));
}

/* Returns how much of `bytes`, which lay at `offset`, were whole records; SIZE_MAX on failure. */
static size_t visit_whole(const Wal *wal, uint64_t offset, Str bytes, WalVisitor visit,
                          void *context, Error *err)
{
    size_t at = 0;
    for (Frame frame; bytes.len - at >= sizeof frame; at += sizeof frame + frame.size) {
        memcpy(&frame, bytes.ptr + at, sizeof frame);
        if (frame.size > bytes.len - at - sizeof frame)
            break;
        Str payload = {bytes.ptr + at + sizeof frame, frame.size};
        if (hash_bytes(payload.ptr, payload.len, wal->generation) != frame.checksum
                ? !report_damage(wal, offset + at, err)
                : !visit(context, payload, err))
            return SIZE_MAX;
    }
    return at;
}

bool wal_read_run(const Wal *wal, uint64_t *offset, size_t bytes, WalVisitor visit, void *context,
                  Error *err)
{
    Buf chunk = {0};
    size_t len = MIN(bytes, wal_end(wal) - *offset);
    size_t used = file_read_at(&wal->file, *offset, buf_reserve(&chunk, len), len, err)
                      ? visit_whole(wal, *offset, (Str){chunk.data, len}, visit, context, err)
                      : SIZE_MAX;
    if (used == 0)
        used = wal_read(wal, *offset, &chunk, err) && visit(context, buf_str(&chunk), err)
                   ? sizeof(Frame) + chunk.len
                   : SIZE_MAX;
    buf_free(&chunk);
    *offset += used == SIZE_MAX ? 0 : used;
    return used != SIZE_MAX;
}

static bool read_header(Wal *wal, uint64_t size, Error *err)
{
    struct {
        uint32_t magic, format;
        Mark marks[MARK_COUNT];
    } header;
    _Static_assert(sizeof header == WAL_FIRST_OFFSET, "records follow the header");
    if (size < sizeof header)
        return report_damage(wal, size, err);
    if (!file_read_at(&wal->file, 0, &header, sizeof header, err))
        return false;
    if (header.magic == WAL_MAGIC && header.format > WAL_FORMAT)
        return error_newer_format(err, header.format, WAL_FORMAT, "the log [%s]", wal->file.path);
    wal->synced = 0;
    for (unsigned i = 0; i < MARK_COUNT; i++) {
        Mark mark = header.marks[i];
        bool is_sound = mark.checksum == mark_at(mark.offset, wal->generation).checksum;
        wal->has_bad_mark |= !is_sound;
        if (is_sound && mark.offset > wal->synced) {
            wal->synced = mark.offset;
            wal->older_mark = 1 - i;
        }
    }
    return (header.magic == WAL_MAGIC && header.format == WAL_FORMAT && wal->synced > 0) ||
           report_damage(wal, 0, err);
}

static bool visit_records(Wal *wal, uint64_t size, WalVisitor visit, void *context, Error *err)
{
    Buf payload = {0};
    bool ok, whole;
    while ((ok = read_record(wal, wal->end, size, &payload, &whole, err)) && whole &&
           (ok = visit(context, buf_str(&payload), err)))
        wal->end += sizeof(Frame) + payload.len;
    buf_free(&payload);
    return ok && (wal->end >= wal->synced || report_damage(wal, wal->end, err));
}

/* A mark that cannot be written leaves the other one, which is still true. */
static void write_mark(Wal *wal, uint64_t offset)
{
    Mark mark = mark_at(offset, wal->generation);
    Error ignored;
    if (file_write_at(&wal->file, MARKS_OFFSET + wal->older_mark * sizeof mark, &mark, sizeof mark,
                      &ignored))
        wal->older_mark = 1 - wal->older_mark;
}

/* What lies beyond the mark may be acknowledged or only cached, so it is kept and synced. */
static bool settle_tail(Wal *wal, uint64_t size, Error *err)
{
    if (size == wal->synced)
        return true;
    if ((size > wal->end && !file_truncate(&wal->file, wal->end, err)) ||
        !file_sync(&wal->file, err))
        return false;
    wal->synced = wal->end;
    write_mark(wal, wal->synced);
    return true;
}

Wal *wal_recover(const char *path, uint64_t generation, WalVisitor visit, void *context, Error *err)
{
    Wal *wal = wal_open(path, generation, FILE_UPDATE, err);
    uint64_t size;
    if (wal && file_size(&wal->file, &size, err) && read_header(wal, size, err) &&
        visit_records(wal, size, visit, context, err) && settle_tail(wal, size, err))
        return wal;
    wal_release(wal);
    return NULL;
}

bool wal_inspect(const char *path, uint64_t generation, WalVisitor visit, void *context,
                 WalCondition *condition, Error *err)
{
    Wal *wal = wal_open(path, generation, FILE_READ, err);
    uint64_t size;
    bool ok = wal && file_size(&wal->file, &size, err) && read_header(wal, size, err) &&
              visit_records(wal, size, visit, context, err);
    if (ok)
        *condition = (WalCondition){wal->end, size - wal->end, wal->has_bad_mark};
    wal_release(wal);
    return ok;
}

/* The marks go first, as one beyond the end would read as damage. */
bool wal_cut(Wal *wal, uint64_t offset, Error *err)
{
    Mark marks[MARK_COUNT] = {mark_at(offset, wal->generation), mark_at(offset, wal->generation)};
    wal->end = wal->synced = offset;
    return file_write_at(&wal->file, MARKS_OFFSET, marks, sizeof marks, err) &&
           file_sync(&wal->file, err) && file_truncate(&wal->file, offset, err) &&
           file_sync(&wal->file, err);
}

size_t wal_record_begin(Buf *records)
{
    size_t start = records->len;
    buf_reserve(records, sizeof(Frame));
    records->len += sizeof(Frame);
    return start;
}

void wal_record_end(const Wal *wal, Buf *records, size_t start)
{
    size_t size = records->len - start - sizeof(Frame);
    Frame frame = {(uint32_t)size,
                   hash_bytes(records->data + start + sizeof(Frame), size, wal->generation)};
    memcpy(records->data + start, &frame, sizeof frame);
}

static void mark_broken(Wal *wal, const Error *cause)
{
    if (wal->broken)
        return;
    wal->cause = memory_new(Error);
    *wal->cause = *cause;
    wal->broken = true;
}

bool wal_append(Wal *wal, Str records, Error *err)
{
    pthread_mutex_lock(&wal->lock);
    bool ok = !wal->broken && file_write_at(&wal->file, wal->end, records.ptr, records.len, err);
    /* Some of the refused records may have been written whole, and must not be replayed. */
    Error cause;
    if (ok)
        wal->end += records.len;
    else if (!wal->broken && !file_truncate(&wal->file, wal->end, &cause))
        mark_broken(wal, &cause);
    if (wal->broken)
        *err = *wal->cause;
    pthread_mutex_unlock(&wal->lock);
    return ok;
}

/* Called with the lock held, and drops it meanwhile. */
static void lead_sync(Wal *wal)
{
    uint64_t end = wal->end;
    wal->syncing = true;
    pthread_mutex_unlock(&wal->lock);
    Error cause;
    bool ok = file_sync(&wal->file, &cause);
    if (ok)
        write_mark(wal, end);
    pthread_mutex_lock(&wal->lock);
    wal->syncing = false;
    if (ok) {
        wal->synced = end;
    } else {
        mark_broken(wal, &cause);
        /* The page cache may keep bytes that will never reach the disk. A restart that found them
         * would append behind a hole. */
        file_truncate(&wal->file, wal->synced, &cause);
    }
    pthread_cond_broadcast(&wal->sync_ended);
}

void wal_evict(Wal *wal, uint64_t end)
{
    /* The first page has the marks, and the last is appended to. */
    enum { KEPT_BYTES = 64 * 1024, LEAST_BYTES = 1 << 20 };
    if (end < wal->evicted + LEAST_BYTES)
        return;
    wal->evicted = end;
    posix_fadvise(wal->file.fd, KEPT_BYTES, (off_t)(end - 2 * KEPT_BYTES), POSIX_FADV_DONTNEED);
}

bool wal_sync(Wal *wal, Error *err)
{
    pthread_mutex_lock(&wal->lock);
    uint64_t end = wal->end;
    while (wal->synced < end && (wal->syncing || !wal->broken)) {
        if (wal->syncing)
            pthread_cond_wait(&wal->sync_ended, &wal->lock);
        else
            lead_sync(wal);
    }
    bool ok = wal->synced >= end;
    if (!ok)
        *err = *wal->cause;
    pthread_mutex_unlock(&wal->lock);
    return ok;
}
