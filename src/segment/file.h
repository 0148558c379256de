/* The container of a segment: checksummed bytes, on disk or in memory, and a directory. */
#pragma once
#include "base/buf.h"

typedef struct SegmentFile SegmentFile;
typedef struct SegmentWriter SegmentWriter;

/* This many readable bytes follow any range, for vector loads. Their content means nothing. */
enum { SEGMENT_READ_PADDING = 128 };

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
void segment_file_close(SegmentFile *file);
Str segment_file_directory(const SegmentFile *file);
uint64_t segment_file_size(const SegmentFile *file);
/* Random, and the same in every copy. */
uint64_t segment_file_id(const SegmentFile *file);
bool segment_file_in_memory(const SegmentFile *file);
/* Writes a copy to `path`, without syncing. */
bool segment_file_save(const SegmentFile *file, const char *path, Error *err);

/* Verifies the range on first use. If it is damaged or out of bounds, marks the file and returns
 * NULL; the reader then acts as if there were no data, and segment_file_check fails the request. */
const uint8_t *segment_file_bytes(const SegmentFile *file, uint64_t offset, uint64_t len);
/* For a reader that finds nonsense behind a good checksum. */
void segment_file_mark_damaged(const SegmentFile *file);
bool segment_file_check(const SegmentFile *file, Error *err);
