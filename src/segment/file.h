/* The container of a segment: checksummed bytes, on disk or in memory, and a directory.
 *
 *   file   = header, data, directory, u64 XXH3 of each page, zeros, footer      (little-endian)
 *   header = magic "TSEG", u32 version, u64 id
 *   footer = u64 offset of the directory, u64 end of the directory, u64 id, u64 XXH3 of those
 *
 * Pages are the 4 KB pieces of all up to the directory's end. A page's hash is seeded with the id
 * plus its number, so a page from another place or file does not pass. Offsets count from the start
 * of the file. A writer serves one thread; an open file serves any. */
#pragma once
#include "base/buf.h"
#include "segment/paging.h"

typedef struct SegmentWriter SegmentWriter;

/* This many readable bytes follow any range, for vector loads. Their content means nothing. */
enum { SEGMENT_READ_PADDING = 128 };
enum { SEGMENT_PAGE_SHIFT = 12, SEGMENT_PAGE_SIZE = 1 << SEGMENT_PAGE_SHIFT };

/* The members are private, and stand here so that segment_file_bytes can be inlined. */
typedef struct SegmentFile {
    const uint8_t *data;
    uint64_t paged_size;
    _Atomic uint64_t *verified; /* A bit for each page. */
    uint64_t size;
    uint64_t id;
    uint64_t directory_offset;
    char *path; /* NULL in memory. */
    _Atomic bool damaged;
} SegmentFile;

/* A NULL `path` writes to memory. */
SegmentWriter *segment_writer_create(const char *path, Error *err);
uint64_t segment_writer_offset(const SegmentWriter *writer);
/* A failed write is remembered, and reported by check and finish. */
void segment_writer_append(SegmentWriter *writer, const void *data, size_t len);
void segment_writer_align(SegmentWriter *writer, size_t alignment);
bool segment_writer_check(const SegmentWriter *writer, Error *err);
/* Both free the writer. Finishing does not sync. A failure, like abandoning, removes the file. */
SegmentFile *segment_writer_finish(SegmentWriter *writer, Str directory, Error *err);
void segment_writer_abandon(SegmentWriter *writer);

/* Reads and verifies only the directory. No descriptor stays open. */
SegmentFile *segment_file_open(const char *path, Error *err);
/* The same of a file's content. Takes over `data`, which is from the heap, even on failure. */
SegmentFile *segment_file_from_memory(void *data, size_t size, Error *err);
void segment_file_close(SegmentFile *file);
Str segment_file_directory(const SegmentFile *file);
uint64_t segment_file_size(const SegmentFile *file);
/* Random, and the same in every copy. */
uint64_t segment_file_id(const SegmentFile *file);
bool segment_file_in_memory(const SegmentFile *file);
/* Writes a copy to `path`, without syncing. */
bool segment_file_save(const SegmentFile *file, const char *path, Error *err);

/* For a reader that finds nonsense behind a good checksum. */
void segment_file_mark_damaged(const SegmentFile *file);
bool segment_file_check(const SegmentFile *file, Error *err);
/* The general case of segment_file_bytes. */
const uint8_t *segment_file_verify(const SegmentFile *file, uint64_t offset, uint64_t len);

/* Verifies the range on first use. If it is damaged or out of bounds, marks the file and returns
 * NULL; the reader then acts as if there were no data, and segment_file_check fails the request. */
static inline const uint8_t *segment_file_bytes(const SegmentFile *file, uint64_t offset,
                                                uint64_t len)
{
    if (LIKELY(offset < file->paged_size && len - 1 < file->paged_size - offset)) {
        uint64_t first = offset >> SEGMENT_PAGE_SHIFT;
        uint64_t last = (offset + len - 1) >> SEGMENT_PAGE_SHIFT;
        uint64_t word = atomic_load_explicit(&file->verified[first / 64], memory_order_relaxed);
        uint64_t missing = ~(word >> (first % 64)) | 1ULL << 63;
        if (LIKELY(last - first < (uint64_t)__builtin_ctzll(missing)))
            return file->data + offset;
    }
    return segment_file_verify(file, offset, len);
}

/* Starts loading a range into the cache, without verifying it. */
static inline void segment_file_prefetch(const SegmentFile *file, uint64_t offset, uint64_t len)
{
    if (UNLIKELY(paging_asks_disk) && file->path && offset < file->paged_size)
        paging_request(file->data + offset, MIN(len, file->paged_size - offset));
    for (uint64_t at = offset & ~63ULL; at < MIN(offset + len, file->paged_size); at += 64)
        __builtin_prefetch(file->data + at);
}
