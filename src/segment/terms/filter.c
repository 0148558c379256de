#include "segment/terms/filter.h"

/* For so many keys, verifying the whole filter at once is cheaper than a block for each. */
enum { MANY_KEYS = 16 };

static bool may_have(const Terms *terms, const FilterKey *key)
{
    if (terms->filter_blocks == 0)
        return true;
    const uint8_t *block =
        segment_file_bytes(terms->file, terms->filter_at + filter_offset(key, terms->filter_blocks),
                           FILTER_BLOCK_SIZE);
    return block && filter_block_has(block, key);
}

SIMD_CLONES size_t filter_sift(const Terms *terms, const FilterKey *keys, size_t count,
                               uint32_t *passed)
{
    uint32_t blocks = terms->filter_blocks;
    const uint8_t *filter = blocks && count >= MANY_KEYS
                                ? segment_file_bytes(terms->file, terms->filter_at,
                                                     (uint64_t)blocks * FILTER_BLOCK_SIZE)
                                : NULL;
    for (size_t i = 0; filter && i < count; i++)
        __builtin_prefetch(filter + filter_offset(&keys[i], blocks));
    size_t len = 0;
    for (size_t i = 0; i < count; i++)
        if (UNLIKELY(filter ? filter_block_has(filter + filter_offset(&keys[i], blocks), &keys[i])
                            : may_have(terms, &keys[i])))
            passed[len++] = (uint32_t)i;
    return len;
}
