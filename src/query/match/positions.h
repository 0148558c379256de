/* How often a phrase stands in one document, from its terms' positions. */
#pragma once
#include "query/match/work_meter.h"
#include "segment/terms/block_positions.h"

/* One word of the phrase. A word that the phrase repeats has a list each time. */
typedef struct PositionList {
    const uint32_t *at, *end; /* Not empty. Used up by the functions below. */
    uint32_t base;            /* To be subtracted from each, with wrapping. */
    uint32_t offset;          /* The word's position in the phrase. */
    uint32_t repeat;          /* How many times it stood in the phrase before. */
    bool repeats_later;       /* The next list is the same word's. */
    bool may_collide;         /* Another word may stand on the same token. */
} PositionList;

static inline void positions_point_at(PositionList *list, const BlockPositions *block,
                                      uint32_t offset)
{
    const uint32_t *starts = block->starts + block->indexes[offset];
    list->base = block->sums[starts[0]];
    list->at = block->sums + starts[0] + 1;
    list->end = block->sums + starts[1] + 1;
}

/* A quick test that most documents without the phrase fail. Each document's mask has a bit for the
 * places, modulo 64, where the phrase may start. This clears those that are further than `slop`
 * from what one word allows, and keeps the documents with a bit left. Returns their number. */
uint32_t positions_narrow_starts(const BlockPositions *block, uint32_t word_offset, uint32_t slop,
                                 uint16_t *offsets, uint64_t *masks, uint32_t count);

/* With `first_only`, both stop at the first occurrence. */
float positions_exact_freq(PositionList *lists, size_t count, bool first_only, WorkMeter *meter);
/* An occurrence that needs d moves counts 1 / (1 + d). They are found greedily, as in Lucene. */
float positions_sloppy_freq(PositionList *lists, size_t count, uint32_t slop, bool first_only,
                            WorkMeter *meter);
