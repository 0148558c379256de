#include "segment/terms/filter.h"

SIMD_CLONES size_t filter_sift(const Terms *terms, const FilterKey *keys, size_t count,
                               uint32_t *passed)
{
    static const uint8_t unreadable[FILTER_BLOCK_SIZE];
    const SegmentFile *file = terms->file;
    uint64_t start = terms->filter_at;
    uint32_t blocks = terms->filter_blocks;
    for (size_t i = 0; blocks && i < count; i++)
        segment_file_prefetch(file, start + filter_offset(&keys[i], blocks), 1);
    size_t len = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *block =
            blocks ? segment_file_bytes(file, start + filter_offset(&keys[i], blocks),
                                        FILTER_BLOCK_SIZE)
                   : NULL;
        passed[len] = (uint32_t)i;
        len += filter_block_has(block ? block : unreadable, &keys[i]) | !blocks;
    }
    return len;
}
