/* What the encoder and the readers of codec/number/block.h's format share. */
#pragma once
#include "codec/number/block.h"

/* Positions are stored in 16 bits. A longer block is a frame or wide, has no exceptions, and takes
 * at least a bit a value, so that a short payload cannot claim a huge count. */
enum { SHORT_BLOCK_MAX = UINT16_MAX };
enum { EXCEPTION_SIZE = sizeof(uint16_t) + sizeof(int64_t) };

typedef uint16_t StoredU16 __attribute__((aligned(1), may_alias));
typedef int64_t StoredI64 __attribute__((aligned(1), may_alias));

typedef struct Line {
    uint32_t start, slope, fraction;
} Line;

/* Wraps around, which also gives falling lines. */
static inline uint32_t line_at(Line line, uint32_t position)
{
    return line.start + line.slope * position + (line.fraction * position >> 16);
}

typedef struct Piece {
    uint64_t start;
    int32_t slope; /* In 1/256, once it is shifted left. */
    uint8_t slope_shift;
    uint8_t bits;
    uint16_t count;
} __attribute__((packed, may_alias)) Piece;

/* The bytes before the packed part. */
static inline uint64_t shape_prefix_size(const NumberHead *head)
{
    switch (head->shape) {
    case SHAPE_WIDE:
        return (uint64_t)head->count * sizeof(uint32_t);
    case SHAPE_LINE:
        return sizeof(Line);
    case SHAPE_RUNS:
        return head->run_count * sizeof(uint16_t);
    case SHAPE_PIECES:
        return head->run_count * sizeof(Piece);
    default:
        return 0;
    }
}

static inline uint64_t shape_size(const NumberHead *head)
{
    if (head->shape == SHAPE_PIECES)
        return shape_prefix_size(head) + head->packed_size;
    uint32_t packed = head->shape == SHAPE_RUNS ? head->run_count : head->count;
    return shape_prefix_size(head) + packed_size(packed, head->bits);
}

enum { DOUBLE_EXPONENT_MAX = 18, FLOAT_EXPONENT_MAX = 10 };

/* Exact as doubles, and up to FLOAT_EXPONENT_MAX as floats. */
static inline double power_of_ten(unsigned exponent)
{
    static const double powers[DOUBLE_EXPONENT_MAX + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                                           1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                                           1e14, 1e15, 1e16, 1e17, 1e18};
    return powers[exponent];
}

/* Below this magnitude, a decimal's integer is exact in the type that divides it. */
static inline int64_t decimal_limit(NumberMapping mapping)
{
    return mapping == MAPPING_DECIMAL_FLOAT ? 1LL << 24 : 1LL << 50;
}

/* A division rounds as parsing the decimal text does, which a multiplication would not. */
static inline double decimal_value(NumberMapping mapping, double integer, double power)
{
    return mapping == MAPPING_DECIMAL_FLOAT ? (double)((float)integer / (float)power)
                                            : integer / power;
}

static inline int32_t float_to_sortable(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (int32_t)((uint32_t)(bits >> 31) >> 1);
}

static inline float float_from_sortable(int32_t sortable)
{
    int32_t bits = sortable ^ (int32_t)((uint32_t)(sortable >> 31) >> 1);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline int64_t mapped_key(const NumberHead *head, int64_t integer)
{
    if (head->mapping == MAPPING_IDENTITY)
        return integer;
    if (head->mapping == MAPPING_FLOAT_BITS)
        return key_from_double(float_from_sortable((int32_t)integer));
    double power = power_of_ten(head->exponent);
    return key_from_double(decimal_value(head->mapping, (double)integer, power));
}

/* The first of `count` ascending entries that is at least `wanted`, or `count`. */
static inline uint32_t stored_u16_search(const StoredU16 *entries, uint32_t count, uint32_t wanted)
{
    uint32_t low = 0;
    for (; count > 1; count -= count / 2)
        low += entries[low + count / 2 - 1] < wanted ? count / 2 : 0;
    return low + (count && entries[low] < wanted);
}

/* Readers work through a block in pieces of this many values, with their scratch on the stack. */
enum { CHUNK_VALUES = 1024 };

typedef struct CodeChunk {
    _Alignas(64) uint32_t codes[CHUNK_VALUES + PACKED_OVERSHOOT];
} CodeChunk;

/* Whether a key needs more than a code of 32 bits. */
static inline bool is_beyond_codes(const NumberHead *head)
{
    return head->shape == SHAPE_WIDE || head->shape == SHAPE_PIECES || head->exception_count;
}

/* Both read `count` values of a selection from `start` on, a multiple of CHUNK_VALUES. Of wide
 * codes, the first gives the low halves, and it is not for pieces. The second takes no more than a
 * chunk. */
void number_read_codes(NumberBlock block, NumberSelection selection, uint32_t start, uint32_t count,
                       uint32_t *out);
void number_read_chunk(NumberBlock block, NumberSelection selection, uint32_t start, uint32_t count,
                       int64_t *out);
