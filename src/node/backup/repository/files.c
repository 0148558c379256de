#include "node/backup/repository/files.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "node/backup/repository/records.h"
#include "node/backup/state.h"
#include "segment/recheck.h"
#include <stdio.h>
#include <unistd.h>

enum { PACE_POLL_MICROS = 20000 };

typedef struct PieceName {
    char text[2 * UUID_LEN + 32];
} PieceName;

static Str name_piece(const StoredFile *stored, size_t piece, PieceName *name)
{
    snprintf(name->text, sizeof name->text, "%.*s.%zu" BLOB_SUFFIX, STR_ARG(stored->blob), piece);
    return str_from(name->text);
}

static Str name_mark(const StoredFile *stored, PieceName *name)
{
    snprintf(name->text, sizeof name->text, "%.*s.damaged" BLOB_SUFFIX, STR_ARG(stored->blob));
    return str_from(name->text);
}

static size_t piece_size(const StoredFile *stored, size_t piece)
{
    return MIN((size_t)stored->size - piece * PIECE_BYTES, (size_t)PIECE_BYTES);
}

/* It waits before the bytes move, so a cancelled copy leaves no debt for the next. */
static bool pace(_Atomic int64_t *last_nanos, int64_t rate, size_t bytes, Task *task, Error *err)
{
    if (rate <= 0)
        return task_check(task, err);
    int64_t start = clock_nanos(), cost = (int64_t)bytes * 1000 * NANOS_PER_MILLI / rate;
    while (task_check(task, err)) {
        int64_t last = *last_nanos, now = clock_nanos(), due = MAX(last, start) + cost;
        if (now < due)
            usleep((useconds_t)MIN((due - now) / 1000, (int64_t)PACE_POLL_MICROS));
        else if (atomic_compare_exchange_strong(last_nanos, &last, now))
            return true;
    }
    return false;
}

bool stored_file_write(const Repository *repository, Str run, Str content,
                       const SegmentFile *segment, Arena *arena, StoredFile *stored, Error *err)
{
    char own[UUID_LEN + 1];
    random_uuid(own);
    stored->blob = arena_format(arena, "%.*s.%s", STR_ARG(run), own);
    stored->size = (int64_t)content.len;
    for (size_t start = 0; start < content.len; start += PIECE_BYTES) {
        size_t piece = start / PIECE_BYTES, end = start + piece_size(stored, piece);
        uint64_t checksum = stored->id;
        for (size_t at = start; at < end; at += BLOCK_BYTES) {
            size_t len = MIN(end - at, (size_t)BLOCK_BYTES);
            if (!pace(&repository->node->backups->upload_nanos, repository->upload_rate, len,
                      repository->task, err) ||
                (segment && !segment_file_recheck(segment, at, len, err)))
                return false;
            checksum = hash_bytes(content.ptr + at, len, checksum);
        }
        vec_push(arena, &stored->checksums, checksum);
        if (!repository_put(repository, FOLDER_DATA, name_piece(stored, piece, &(PieceName){0}),
                            str_slice(content, start, end), err))
            return false;
    }
    return true;
}

typedef struct Download {
    const Repository *repository;
    BlockSink sink;
    void *context;
    Buf block;
    uint64_t offset, end; /* In the file: of the block, and of the piece. */
    uint64_t checksum;
    bool overflows;
} Download;

static bool take_block(Download *download, Str block, Error *err)
{
    const Repository *repository = download->repository;
    uint64_t offset = download->offset;
    download->checksum = hash_bytes(block.ptr, block.len, download->checksum);
    download->offset += block.len;
    download->block.len = 0;
    return pace(&repository->node->backups->download_nanos, repository->download_rate, block.len,
                repository->task, err) &&
           download->sink(download->context, offset, block, err);
}

static bool take_bytes(void *context, Str data, Error *err)
{
    Download *download = context;
    Buf *block = &download->block;
    if ((download->overflows = data.len > download->end - download->offset - block->len))
        return error_set(err, ERR_CORRUPT, "a blob is too long");
    while (data.len) {
        size_t whole = MIN(download->end - download->offset, (uint64_t)BLOCK_BYTES);
        Str part = str_slice(data, 0, MIN(data.len, whole - block->len));
        data = str_skip(data, part.len);
        if (part.len < whole) {
            buf_append_str(block, part);
            part = buf_str(block);
        }
        if (part.len == whole && !take_block(download, part, err))
            return false;
    }
    return true;
}

static void mark_damaged(const Repository *repository, const StoredFile *stored, Str piece)
{
    Error err;
    if (!repository->readonly &&
        !repository_put(repository, FOLDER_DATA, name_mark(stored, &(PieceName){0}), piece, &err))
        log_warn("[%.*s] later snapshots may share the damaged [%.*s]: %s",
                 STR_ARG(repository->name), STR_ARG(piece), err.reason);
}

static bool read_piece(Download *download, const StoredFile *stored, size_t piece, Error *err)
{
    PieceName text;
    Str name = name_piece(stored, piece, &text);
    download->end = download->offset + piece_size(stored, piece);
    download->checksum = stored->id;
    bool ok = repository_get(download->repository, FOLDER_DATA, name, take_bytes, download, err);
    if (!ok && !download->overflows && err->kind != ERR_NOT_FOUND)
        return false;
    const char *fault = download->overflows                ? "is longer than it should be"
                        : !ok                              ? "is missing"
                        : download->offset < download->end ? "is shorter than it should be"
                        : download->checksum != stored->checksums.items[piece] ? "is damaged"
                                                                               : NULL;
    /* A listing shows the other faults. */
    if (fault && ok && download->offset == download->end)
        mark_damaged(download->repository, stored, name);
    return !fault || error_blob_damaged(download->repository, FOLDER_DATA, name, fault, err);
}

bool stored_file_read(const Repository *repository, const StoredFile *stored, BlockSink sink,
                      void *context, Error *err)
{
    Download download = {repository, sink, context, .block.budget = &repository->task->budget};
    bool ok = true;
    for (size_t piece = 0; ok && piece < stored->checksums.len; piece++)
        ok = read_piece(&download, stored, piece, err);
    buf_free(&download.block);
    return ok;
}

static bool drop_block(void *context UNUSED, uint64_t offset UNUSED, Str block UNUSED,
                       Error *err UNUSED)
{
    return true;
}

bool stored_file_verify(const Repository *repository, const StoredFile *stored,
                        const Blobs *listing, Error *err)
{
    PieceName text;
    Str mark = name_mark(stored, &text);
    return stored_file_read(repository, stored, drop_block, NULL, err) &&
           (repository->readonly || !listing_find(listing, mark) ||
            repository_remove(repository, FOLDER_DATA, mark, err));
}

bool stored_file_seems_sound(const StoredFile *stored, const Blobs *listing)
{
    for (size_t piece = 0; piece < stored->checksums.len; piece++) {
        PieceName text;
        const Blob *blob = listing_find(listing, name_piece(stored, piece, &text));
        if (!blob || blob->size != (int64_t)piece_size(stored, piece))
            return false;
    }
    return !listing_find(listing, name_mark(stored, &(PieceName){0}));
}
