/* All the positions of a block of postings at once. Where many of a window's documents are wanted,
 * that is several times faster than postings_positions. A reader serves one thread. */
#pragma once
#include "codec/window.h"
#include "segment/terms/terms.h"

typedef struct BlockPositions {
    /* By offset in the window: the index of a document that has the term. */
    uint16_t indexes[WINDOW_DOCS];
    /* A document's positions are sums[i] - sums[from], for i above from = starts[index] and up to
     * starts[index + 1]. There is at least one. The subtraction may wrap. */
    const uint32_t *starts, *sums;
} BlockPositions;

typedef struct BlockPositionsReader BlockPositionsReader;

BlockPositionsReader *block_positions_create(Arena *arena, const Terms *terms,
                                             const TermInfo *info);
/* For a window that has the term. NULL if it does not pay for only `wanted` documents. The result
 * is valid until the next call, whose window is no earlier. */
const BlockPositions *block_positions_read(BlockPositionsReader *reader, uint32_t window,
                                           uint32_t wanted);
