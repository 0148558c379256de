#include "segment/inspect.h"
#include "segment/file_layout.h"
#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

enum { RUN_PAGES = 4096, RUN_BYTES = RUN_PAGES * SEGMENT_PAGE_SIZE };

/* Touching a page that the disk cannot read would end the process. This reports it. */
static bool load_run(const SegmentFile *file, uint64_t offset, Error *err)
{
    void *start = (void *)(file->data + offset);
    return madvise(start, MIN(file->size - offset, (uint64_t)RUN_BYTES), MADV_POPULATE_READ) == 0 ||
           (errno != EFAULT && errno != EHWPOISON) ||
           error_set(err, ERR_IO, "the disk cannot read it after byte %" PRIu64, offset);
}

bool segment_file_inspect(const SegmentFile *file, Error *err)
{
    uint64_t pages = segment_page_count(file->paged_size), damaged = 0, first = 0;
    for (uint64_t page = 0; page < pages; page++) {
        uint64_t offset = page << SEGMENT_PAGE_SHIFT;
        if (page % RUN_PAGES == 0 && !load_run(file, offset, err))
            return false;
        if (!segment_file_verify(file, offset, 1) && damaged++ == 0)
            first = offset;
    }
    if (damaged)
        return error_set(err, ERR_CORRUPT,
                         "checksums fail on %" PRIu64 " of its %" PRIu64
                         " pages, first at byte %" PRIu64,
                         damaged, pages, first);
    static const uint8_t zeros[SEGMENT_ZEROS];
    return memcmp(file->data + file->size - SEGMENT_READ_PADDING, zeros, sizeof zeros) == 0 ||
           error_set(err, ERR_CORRUPT, "the padding before its footer has changed");
}
