#include "segment/recheck.h"
#include "segment/file_layout.h"

static bool page_is_sound(const SegmentFile *file, uint64_t page)
{
    uint64_t start = page << SEGMENT_PAGE_SHIFT, stored;
    memcpy(&stored, file->data + file->paged_size + page * sizeof stored, sizeof stored);
    return stored ==
           segment_page_checksum(file->id, page, file->data + start, file->paged_size - start);
}

static bool footer_is_sound(const SegmentFile *file)
{
    SegmentFooter footer;
    memcpy(&footer, file->data + file->size - sizeof footer, sizeof footer);
    return footer.checksum == segment_footer_checksum(&footer);
}

bool segment_file_recheck(const SegmentFile *file, uint64_t offset, uint64_t len, Error *err)
{
    uint64_t end = segment_page_count(MIN(offset + len, file->paged_size));
    bool ok = offset + len < file->size || footer_is_sound(file);
    for (uint64_t page = offset >> SEGMENT_PAGE_SHIFT; ok && page < end; page++)
        ok = page_is_sound(file, page);
    if (!ok)
        segment_file_mark_damaged(file);
    return segment_file_check(file, err);
}
