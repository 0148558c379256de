#include "codec/number/pieces.h"
#include "codec/bitpack.h"
#include <math.h>

enum { SLOPE_SHIFT_MAX = 20 };
/* A jump bends the values this many times more than their neighbours are bent. */
enum { JUMP_FACTOR = 8, JUMP_REACH = 4 };
enum { HALVED_FROM = 48 };

static inline uint64_t slope_of(const Piece *piece)
{
    return (uint64_t)(int64_t)piece->slope << (piece->slope_shift & 63);
}

SIMD_CLONES static KeyRange measure_distances(const uint64_t *codes, size_t count, uint64_t slope)
{
    int64_t min = 0, max = 0;
    uint64_t origin = codes[0] - line_height(slope, 0);
    for (size_t i = 0; i < count; i++) {
        int64_t distance = (int64_t)(codes[i] - origin - line_height(slope, i));
        min = MIN(min, distance);
        max = MAX(max, distance);
    }
    return (KeyRange){min, max};
}

/* The line through the first and last code, lowered until none is below it. */
static Piece fit(const uint64_t *codes, uint32_t count)
{
    double rise = (double)(int64_t)(codes[count - 1] - codes[0]);
    double slope = count > 1 ? rise * (1 << SLOPE_FRACTION_BITS) / (count - 1) : 0;
    Piece piece = {.count = (uint16_t)count};
    for (; fabs(slope) >= INT32_MAX && piece.slope_shift < SLOPE_SHIFT_MAX; piece.slope_shift++)
        slope /= 2;
    piece.slope = fabs(slope) < INT32_MAX ? (int32_t)lrint(slope) : 0;
    KeyRange distances = measure_distances(codes, count, slope_of(&piece));
    piece.start = codes[0] - line_height(0, 0) + (uint64_t)distances.min;
    piece.bits = (uint8_t)bitpack_width((uint64_t)distances.max - (uint64_t)distances.min);
    return piece;
}

static uint64_t size_of(const Piece *piece)
{
    return sizeof *piece + packed_size(piece->count, piece->bits);
}

/* Halves the piece for as long as that makes it smaller, or its distances are too wide to pack. */
static bool add_piece(PiecePlan *plan, const uint64_t *codes, Piece piece)
{
    if (piece.bits > 32 || (piece.count >= HALVED_FROM && piece.bits > 0)) {
        uint32_t half = piece.count / 2;
        Piece first = fit(codes, half), second = fit(codes + half, piece.count - half);
        if (piece.bits > 32 || size_of(&first) + size_of(&second) < size_of(&piece))
            return add_piece(plan, codes, first) && add_piece(plan, codes + half, second);
    }
    if (plan->count == PIECES_MAX)
        return false;
    plan->pieces[plan->count++] = piece;
    plan->packed_size += packed_size(piece.count, piece.bits);
    return true;
}

/* A jump to position i shows in the second differences that end at i and after it. */
SIMD_CLONES static void find_jumps(const uint64_t *codes, size_t count, uint8_t *restrict jumps)
{
    uint64_t padded[CHUNK_VALUES + 2 * JUMP_REACH], *bends = padded + JUMP_REACH;
    memset(padded, 0, (JUMP_REACH + 2) * sizeof *padded);
    for (size_t i = 2; i < count; i++) {
        uint64_t bend = codes[i] - 2 * codes[i - 1] + codes[i - 2];
        bends[i] = (int64_t)bend < 0 ? -bend : bend;
    }
    memset(bends + count, 0, JUMP_REACH * sizeof *padded);
    /* Next to an end of the block only one of the two exists. */
    bends[1] = bends[2];
    bends[count] = bends[count - 1];
    for (ptrdiff_t i = 1; i < (ptrdiff_t)count; i++) {
        uint64_t around = bends[i - 3] | bends[i - 2] | bends[i - 1] | bends[i + 2] | bends[i + 3];
        if (i == 1 || i + 1 == (ptrdiff_t)count)
            around = i == 1 ? bends[3] | bends[4] : bends[i - 2] | bends[i - 1];
        jumps[i] = MIN(bends[i], bends[i + 1]) / JUMP_FACTOR > around;
    }
}

bool pieces_plan(const uint64_t *codes, uint32_t count, PiecePlan *plan)
{
    uint8_t jumps[CHUNK_VALUES + 1];
    find_jumps(codes, count, jumps);
    jumps[count] = true;
    plan->count = 0;
    plan->packed_size = 0;
    for (uint32_t start = 0, end; start < count; start = end) {
        end = (uint32_t)((uint8_t *)memchr(jumps + start + 1, true, count - start) - jumps);
        if (!add_piece(plan, codes + start, fit(codes + start, end - start)))
            return false;
    }
    return true;
}

SIMD_CLONES static void subtract_line(Piece piece, const uint64_t *codes, uint32_t *restrict out)
{
    uint64_t slope = slope_of(&piece);
    for (size_t i = 0; i < piece.count; i++)
        out[i] = (uint32_t)(codes[i] - piece.start - line_height(slope, i));
}

void pieces_write(const PiecePlan *plan, const uint64_t *codes, uint64_t base, uint64_t step,
                  Buf *out)
{
    for (uint32_t i = 0; i < plan->count; i++) {
        Piece stored = plan->pieces[i];
        stored.start = base + step * stored.start;
        buf_append(out, &stored, sizeof stored);
    }
    for (uint32_t i = 0; i < plan->count; codes += plan->pieces[i++].count) {
        CodeChunk distances;
        subtract_line(plan->pieces[i], codes, distances.codes);
        packed_append(out, distances.codes, plan->pieces[i].count, plan->pieces[i].bits);
    }
}

/* One piece, with nothing left in it that could lead outside the block. */
typedef struct PieceCursor {
    const Piece *piece;
    uint32_t first, end;
    Packed distances;
} PieceCursor;

static inline PieceCursor piece_holding(NumberBlock block, PieceCursor from, uint32_t position)
{
    const Piece *all = (const Piece *)block.payload, *after = all + block.head->run_count;
    const uint8_t *packed = (const uint8_t *)after;
    bool onward = from.piece && position >= from.first;
    const Piece *piece = onward ? from.piece : all;
    uint32_t first = onward ? from.first : 0;
    uint64_t offset = onward ? (uint64_t)(from.distances.bytes - packed) : 0;
    for (; piece + 1 < after && first + piece->count <= position; piece++) {
        first += piece->count;
        offset += packed_size(piece->count, piece->bits);
    }
    uint32_t end = piece + 1 < after ? first + piece->count : block.head->count;
    bool fits = piece->bits <= 32 &&
                offset + packed_size(end - first, piece->bits) <= block.head->packed_size;
    return (PieceCursor){piece, first, end,
                         fits ? (Packed){packed + offset, piece->bits} : (Packed){packed, 0}};
}

static inline PieceLine line_of(PieceCursor at, uint64_t step)
{
    return (PieceLine){at.first, at.end - at.first,  at.piece->start,
                       step,     slope_of(at.piece), at.distances};
}

PieceLine pieces_line(NumberBlock block, uint32_t position)
{
    return line_of(piece_holding(block, (PieceCursor){0}, position), block.head->step);
}

int64_t pieces_get(NumberBlock block, uint32_t position)
{
    PieceLine line = pieces_line(block, position);
    return piece_line_get(&line, position);
}

SIMD_CLONES static void read_in_order(NumberBlock block, uint32_t count, int64_t *restrict out)
{
    CodeChunk distances;
    uint64_t step = block.head->step;
    for (PieceCursor at = {0}; at.end < count;) {
        at = piece_holding(block, at, at.end);
        size_t len = MIN(at.end, count) - at.first;
        uint64_t start = at.piece->start, slope = slope_of(at.piece);
        int64_t *integers = out + at.first;
        packed_unpack(at.distances, (uint32_t)len, distances.codes);
        if (step == 1)
            for (size_t i = 0; i < len; i++)
                integers[i] = (int64_t)(start + line_height(slope, i) + distances.codes[i]);
        else
            for (size_t i = 0; i < len; i++)
                integers[i] =
                    (int64_t)(start + step * (line_height(slope, i) + distances.codes[i]));
    }
}

void pieces_read(NumberBlock block, const uint32_t *positions, uint32_t count, int64_t *out)
{
    if (!positions) {
        read_in_order(block, count, out);
    } else if (count > block.head->count / 4) {
        _Alignas(64) int64_t all[CHUNK_VALUES];
        read_in_order(block, block.head->count, all);
        for (uint32_t i = 0; i < count; i++)
            out[i] = all[positions[i]];
    } else {
        PieceCursor at = piece_holding(block, (PieceCursor){0}, 0);
        for (uint32_t i = 0; i < count; i++) {
            if (positions[i] - at.first >= at.end - at.first)
                at = piece_holding(block, at, positions[i]);
            PieceLine line = line_of(at, block.head->step);
            out[i] = piece_line_get(&line, positions[i]);
        }
    }
}
