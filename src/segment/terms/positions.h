/* The positions of one block of postings, as gaps: for each document its first position, then the
 * steps to the others.
 *
 *   positions = u8 width | POSITIONS_FLAGS, [varint least], lows, [highs]
 *   lows      = the low `width` bits of each (gap - least), packed
 *   highs     = for each gap, as many 0 bits as its other bits say, and a 1; low bits first
 *
 * With highs this is a Rice code, which suits prose, where a few gaps are far longer than the rest.
 * The two parts lie apart so that both decode with vectors. Without highs it is a plain frame,
 * which suits text of a fixed form.
 *
 * For example, the gaps 1, 2, 0, 1, 3, 1, 2, 17, 0, 1 take the width 1, the lows
 * 1 0 0 1 1 1 0 1 0 1, and the highs 1 01 1 1 01 1 01 000000001 1 1. */
#pragma once
#include "segment/terms/packing.h"

enum { POSITIONS_WIDTH_MASK = 63, POSITIONS_HAVE_LEAST = 64, POSITIONS_HAVE_HIGHS = 128 };

typedef struct Positions {
    uint32_t count, least;
    Packed lows;
    const LooseU64 *highs; /* NULL for none. */
    size_t high_words;
    /* Where positions_read last began: a word of the highs, and the 1 bits before it. */
    size_t word;
    uint64_t ones_before;
} Positions;

void positions_put(Buf *out, const uint32_t *gaps, size_t count);

/* `bytes` are from a segment file, and end where the positions do. This and the readers return
 * false on nonsense. */
bool positions_open(Positions *positions, Str bytes, uint32_t count);
/* Both may write UNPACK_SLACK values beyond the count. sums[i] adds up gaps 0 to i, and wraps. */
bool positions_unpack_gaps(const Positions *positions, uint32_t *gaps);
bool positions_unpack_sums(const Positions *positions, uint32_t *sums);
/* The running sums of the gaps in [from, to), which are the positions in one document. Fastest
 * when ranges ascend. */
bool positions_read(Positions *positions, uint32_t from, uint32_t to, uint32_t *out);
