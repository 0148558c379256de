/* The shape for values that follow several trends in turn, as the series in a block do. Each piece
 * has a line of its own, and its values are packed as distances above it:
 *
 *   integer = start + step * (the line at its place in the piece + distance)
 *
 * Unlike deltas, any value is read without those before it, and all are read by one vector loop.
 * Arithmetic wraps around, so every line is exact. Each piece's distances begin on a byte. */
#pragma once
#include "codec/number/layout.h"
#include "codec/number/piece_line.h"

/* A piece pays only if it is this long on average. */
enum { PIECES_MAX = CHUNK_VALUES / 8 };

typedef struct PiecePlan {
    uint32_t count;
    uint64_t packed_size;
    Piece pieces[PIECES_MAX];
} PiecePlan;

/* Cuts at most CHUNK_VALUES codes where they jump, and further where that pays. False if it would
 * take too many pieces. The starts are codes until the pieces are written. */
bool pieces_plan(const uint64_t *codes, uint32_t count, PiecePlan *plan);
void pieces_write(const PiecePlan *plan, const uint64_t *codes, uint64_t base, uint64_t step,
                  Buf *out);

int64_t pieces_get(NumberBlock block, uint32_t position);
/* The integers at `positions`, or the first `count` if that is NULL. */
void pieces_read(NumberBlock block, const uint32_t *positions, uint32_t count, int64_t *out);
