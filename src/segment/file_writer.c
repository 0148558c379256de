/* Writes segment files, through a buffer or wholly in memory. */
#include "base/file.h"
#include "base/memory.h"
#include "base/random.h"
#include "codec/wire.h"
#include "segment/file_layout.h"

/* A multiple of the page size, so that a full buffer holds whole pages. */
enum { BUFFER_SIZE = 64 * SEGMENT_PAGE_SIZE };

struct SegmentWriter {
    char *path; /* NULL in memory, where `pending` holds everything. */
    File file;
    uint64_t id;
    uint64_t written;
    Buf pending;
    Buf checksums;
    bool failed;
    Error error;
};

SegmentWriter *segment_writer_create(const char *path, Error *err)
{
    SegmentWriter *writer = memory_new(SegmentWriter);
    if (path && !file_open(&writer->file, path, FILE_CREATE, err)) {
        free(writer);
        return NULL;
    }
    writer->path = path ? memory_copy_str(str_from(path)) : NULL;
    random_bytes(&writer->id, sizeof writer->id);
    SegmentHeader header = {SEGMENT_MAGIC, SEGMENT_VERSION, writer->id};
    segment_writer_append(writer, &header, sizeof header);
    return writer;
}

uint64_t segment_writer_offset(const SegmentWriter *writer)
{
    return writer->written + writer->pending.len;
}

static void hash_pending(SegmentWriter *writer)
{
    const Buf *pending = &writer->pending;
    for (size_t at = 0; at < pending->len; at += SEGMENT_PAGE_SIZE) {
        uint64_t page = (writer->written + at) >> SEGMENT_PAGE_SHIFT;
        wire_put_u64(&writer->checksums, segment_page_checksum(writer->id, page, pending->data + at,
                                                               pending->len - at));
    }
}

static void write_pending(SegmentWriter *writer)
{
    if (!writer->failed)
        writer->failed = !file_write_at(&writer->file, writer->written, writer->pending.data,
                                        writer->pending.len, &writer->error);
    writer->written += writer->pending.len;
    writer->pending.len = 0;
}

void segment_writer_append(SegmentWriter *writer, const void *data, size_t len)
{
    while (writer->path && writer->pending.len + len >= BUFFER_SIZE) {
        size_t part = BUFFER_SIZE - writer->pending.len;
        buf_append(&writer->pending, data, part);
        hash_pending(writer);
        write_pending(writer);
        data = (const char *)data + part;
        len -= part;
    }
    buf_append(&writer->pending, data, len);
}

void segment_writer_align(SegmentWriter *writer, size_t alignment)
{
    static const char zeros[64];
    size_t missing = (alignment - segment_writer_offset(writer) % alignment) % alignment;
    for (size_t part; (part = MIN(missing, sizeof zeros)) > 0; missing -= part)
        segment_writer_append(writer, zeros, part);
}

bool segment_writer_check(const SegmentWriter *writer, Error *err)
{
    if (writer->failed)
        *err = writer->error;
    return !writer->failed;
}

static void free_writer(SegmentWriter *writer, bool keep_file)
{
    if (writer->path) {
        file_close(&writer->file);
        if (!keep_file)
            file_remove(writer->path, &writer->error);
    }
    buf_free(&writer->pending);
    buf_free(&writer->checksums);
    free(writer->path);
    free(writer);
}

static void append_tail(SegmentWriter *writer, Str directory)
{
    static const char zeros[SEGMENT_ZEROS];
    SegmentFooter footer = {.directory_offset = segment_writer_offset(writer), .id = writer->id};
    segment_writer_append(writer, directory.ptr, directory.len);
    footer.paged_size = segment_writer_offset(writer);
    footer.checksum = segment_footer_checksum(&footer);
    hash_pending(writer);
    buf_append_str(&writer->pending, buf_str(&writer->checksums));
    buf_append(&writer->pending, zeros, sizeof zeros);
    buf_append(&writer->pending, &footer, sizeof footer);
}

SegmentFile *segment_writer_finish(SegmentWriter *writer, Str directory, Error *err)
{
    append_tail(writer, directory);
    SegmentFile *file = NULL;
    if (writer->path) {
        write_pending(writer);
        if (segment_writer_check(writer, err))
            file = segment_file_open(writer->path, err);
    } else {
        size_t size = writer->pending.len;
        file = segment_file_from_memory(memory_resize(writer->pending.data, size), size, err);
        writer->pending = (Buf){0};
    }
    free_writer(writer, file != NULL);
    return file;
}

void segment_writer_abandon(SegmentWriter *writer)
{
    if (writer)
        free_writer(writer, false);
}
