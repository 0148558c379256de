/* The line of one piece of a block (pieces.h), from which single values are read inline. */
#pragma once
#include "codec/number/block.h"

enum { SLOPE_FRACTION_BITS = 8 };

/* The bias keeps a falling line positive, so that the shift needs no sign. */
static inline uint64_t line_height(uint64_t slope, uint64_t place)
{
    return ((1ULL << 62) + slope * place) >> SLOPE_FRACTION_BITS;
}

/* One piece, for reading several of its integers one by one. */
typedef struct PieceLine {
    uint32_t first, count;
    uint64_t start, step, slope;
    Packed distances;
} PieceLine;

/* That of the piece which holds `position`. */
PieceLine pieces_line(NumberBlock block, uint32_t position);

static inline int64_t piece_line_get(const PieceLine *line, uint32_t position)
{
    uint32_t place = position - line->first;
    return (int64_t)(line->start + line->step * (line_height(line->slope, place) +
                                                 packed_get(line->distances, place)));
}
