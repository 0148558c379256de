/* Opens segment files and verifies their pages. */
#include "base/file.h"
#include "base/memory.h"
#include "segment/file_layout.h"

enum { SMALLEST_FILE = sizeof(SegmentHeader) + sizeof(uint64_t) + SEGMENT_READ_PADDING };

static bool report_damage(const char *path, const char *what, Error *err)
{
    return error_set(err, ERR_CORRUPT, "segment [%s] %s", path ? path : "in memory", what);
}

static bool read_footer(SegmentFile *file, Error *err)
{
    SegmentFooter footer;
    memcpy(&footer, file->data + file->size - sizeof footer, sizeof footer);
    uint64_t paged = footer.paged_size;
    if (footer.checksum != segment_footer_checksum(&footer) || paged > file->size ||
        footer.directory_offset > paged ||
        paged + segment_page_count(paged) * sizeof(uint64_t) + SEGMENT_READ_PADDING != file->size)
        return report_damage(file->path, "is truncated or has a damaged footer", err);
    file->paged_size = paged;
    file->directory_offset = footer.directory_offset;
    file->id = footer.id;
    return true;
}

static bool read_frame(SegmentFile *file, Error *err)
{
    if (file->size < SMALLEST_FILE)
        return report_damage(file->path, "is truncated", err);
    SegmentHeader header;
    memcpy(&header, file->data, sizeof header);
    if (header.magic != SEGMENT_MAGIC)
        return report_damage(file->path, "is not a segment file", err);
    if (header.version > SEGMENT_VERSION)
        return error_newer_format(err, header.version, SEGMENT_VERSION, "segment [%s]",
                                  file->path ? file->path : "in memory");
    if (!read_footer(file, err))
        return false;
    if (header.version == 0 || header.id != file->id)
        return report_damage(file->path, "has a damaged header", err);

    size_t words = DIV_CEIL(segment_page_count(file->paged_size), 64);
    file->verified = memory_array(_Atomic uint64_t, words);
    /* Memory is spared the hashing: its bytes never met a disk. */
    if (!file->path)
        memset((void *)file->verified, 0xff, words * sizeof(uint64_t));
    segment_file_directory(file);
    return segment_file_check(file, err);
}

static SegmentFile *open_bytes(const void *data, uint64_t size, const char *path, Error *err)
{
    SegmentFile *file = memory_new(SegmentFile);
    file->data = data;
    file->size = size;
    file->path = path ? memory_copy_str(str_from(path)) : NULL;
    if (read_frame(file, err))
        return file;
    segment_file_close(file);
    return NULL;
}

SegmentFile *segment_file_from_memory(void *data, size_t size, Error *err)
{
    return open_bytes(data, size, NULL, err);
}

SegmentFile *segment_file_open(const char *path, Error *err)
{
    File source;
    if (!file_open(&source, path, FILE_READ, err))
        return NULL;
    uint64_t size = 0;
    const void *data = NULL;
    if (file_size(&source, &size, err) && (size || report_damage(path, "is empty", err)))
        data = file_map(&source, size, err);
    file_close(&source);
    return data ? open_bytes(data, size, path, err) : NULL;
}

void segment_file_close(SegmentFile *file)
{
    if (!file)
        return;
    if (file->path)
        file_unmap(file->data, file->size);
    else
        free((void *)file->data);
    free((void *)file->verified);
    free(file->path);
    free(file);
}

Str segment_file_directory(const SegmentFile *file)
{
    uint64_t len = file->paged_size - file->directory_offset;
    const uint8_t *bytes = segment_file_bytes(file, file->directory_offset, len);
    return bytes ? (Str){(const char *)bytes, len} : STR_NONE;
}

uint64_t segment_file_size(const SegmentFile *file)
{
    return file->size;
}

uint64_t segment_file_id(const SegmentFile *file)
{
    return file->id;
}

bool segment_file_in_memory(const SegmentFile *file)
{
    return !file->path;
}

bool segment_file_save(const SegmentFile *file, const char *path, Error *err)
{
    File copy;
    if (!file_open(&copy, path, FILE_CREATE, err))
        return false;
    bool ok = file_write_at(&copy, 0, file->data, file->size, err);
    file_close(&copy);
    if (!ok) {
        Error ignored;
        file_remove(path, &ignored);
    }
    return ok;
}

static bool verify_page(const SegmentFile *file, uint64_t page)
{
    _Atomic uint64_t *word = &file->verified[page / 64];
    uint64_t bit = 1ULL << (page % 64);
    if (atomic_load_explicit(word, memory_order_relaxed) & bit)
        return true;
    uint64_t start = page << SEGMENT_PAGE_SHIFT, stored;
    memcpy(&stored, file->data + file->paged_size + page * sizeof stored, sizeof stored);
    if (stored !=
        segment_page_checksum(file->id, page, file->data + start, file->paged_size - start))
        return false;
    atomic_fetch_or_explicit(word, bit, memory_order_relaxed);
    return true;
}

const uint8_t *segment_file_verify(const SegmentFile *file, uint64_t offset, uint64_t len)
{
    bool ok = offset <= file->paged_size && len <= file->paged_size - offset;
    uint64_t end = len ? segment_page_count(offset + len) : 0;
    for (uint64_t page = offset >> SEGMENT_PAGE_SHIFT; ok && page < end;) {
        uint64_t word = atomic_load_explicit(&file->verified[page / 64], memory_order_relaxed);
        if (word == UINT64_MAX)
            page = (page | 63) + 1;
        else
            ok = verify_page(file, page++);
    }
    if (ok)
        return file->data + offset;
    segment_file_mark_damaged(file);
    return NULL;
}

void segment_file_mark_damaged(const SegmentFile *file)
{
    atomic_store(&((SegmentFile *)file)->damaged, true);
}

bool segment_file_check(const SegmentFile *file, Error *err)
{
    return !atomic_load(&file->damaged) || report_damage(file->path, "is damaged", err);
}
