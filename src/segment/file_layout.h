/* What the reader and the writer of segment/file.h's format share. */
#pragma once
#include "base/hash.h"
#include "segment/file.h"

enum { SEGMENT_MAGIC = 'T' | 'S' << 8 | 'E' << 16 | 'G' << 24, SEGMENT_VERSION = 1 };

typedef struct SegmentHeader {
    uint32_t magic;
    uint32_t version;
    uint64_t id;
} SegmentHeader;

typedef struct SegmentFooter {
    uint64_t directory_offset;
    uint64_t paged_size;
    uint64_t id;
    uint64_t checksum;
} SegmentFooter;

/* With the footer, these make up the read padding. */
enum { SEGMENT_ZEROS = SEGMENT_READ_PADDING - sizeof(SegmentFooter) };

static inline uint64_t segment_page_count(uint64_t paged_size)
{
    return DIV_CEIL(paged_size, SEGMENT_PAGE_SIZE);
}

/* Of the page that starts at `bytes`, with `available` bytes up to the end of the last page. */
static inline uint64_t segment_page_checksum(uint64_t id, uint64_t page, const void *bytes,
                                             uint64_t available)
{
    return hash_bytes(bytes, MIN(available, SEGMENT_PAGE_SIZE), id + page);
}

static inline uint64_t segment_footer_checksum(const SegmentFooter *footer)
{
    return hash_bytes(footer, offsetof(SegmentFooter, checksum), SEGMENT_MAGIC);
}
