/* A block of keys in a few bits each, with random access. A key is found in three steps:
 *
 *   code    = what the shape stores for its position
 *   integer = base + step * code            (the least integer, and the GCD of the differences)
 *   key     = the mapping of the integer, which keeps order
 *
 * So a range of keys is a range of codes. The fixed-size head is stored apart from the payload:
 *
 *   payload    = shape, exceptions                                           (little-endian)
 *   frame      = packed codes; of no bits for a constant
 *   wide       = u32 low half of each code, packed high halves
 *   line       = u32 start, u32 slope, u32 slope fraction in 1/65536, packed distances above it
 *   runs       = u16 end of each run, packed code of each run
 *   pieces     = each Piece, packed distances of each; see codec/number/pieces.h
 *   exceptions = u16 position of each, ascending; i64 key of each
 *
 * Exceptions are the keys that a decimal mapping cannot give. The prices 9.5, 12 and 10.25 are the
 * integers 950, 1200 and 1025 at exponent 2: base 950, step 25, and the 4-bit codes 0, 10 and 3.
 *
 * A NumberBlock borrows its payload, which PACKED_PADDING readable bytes must follow. */
#pragma once
#include "codec/key.h"
#include "codec/packed.h"

/* What the keys stand for. */
typedef enum NumberType { NUMBER_INTEGER, NUMBER_DOUBLE, NUMBER_FLOAT } NumberType;

typedef enum NumberShape {
    SHAPE_FRAME,
    SHAPE_WIDE,
    SHAPE_LINE,
    SHAPE_RUNS,
    SHAPE_PIECES
} NumberShape;

typedef enum NumberMapping {
    MAPPING_IDENTITY,
    MAPPING_FLOAT_BITS,     /* The integer is a float's bits, made to sort. */
    MAPPING_DECIMAL_DOUBLE, /* The value is integer / 10^exponent. */
    MAPPING_DECIMAL_FLOAT,  /* The same, divided as floats. */
} NumberMapping;

typedef struct NumberHead {
    union {
        int64_t base;
        uint64_t packed_size; /* Of pieces, which have bases and widths of their own. */
    };
    uint64_t step;
    uint32_t count;
    uint16_t run_count; /* Or of pieces. */
    uint16_t exception_count;
    uint8_t shape;
    uint8_t bits; /* Of the packed part. */
    uint8_t mapping;
    uint8_t exponent;
} __attribute__((packed)) NumberHead;

typedef struct NumberBlock {
    const NumberHead *head;
    const uint8_t *payload;
} NumberBlock;

/* Appends the payload of at least one key to `out`. `scratch` may be kept between calls. */
NumberHead number_block_encode(const int64_t *keys, uint32_t count, NumberType type, Buf *scratch,
                               Buf *out);
/* The same for the samples of some series, one series after another, for which it tries pieces. */
NumberHead number_block_encode_samples(const int64_t *keys, uint32_t count, NumberType type,
                                       Buf *scratch, Buf *out);
KeyRange number_bounds(const int64_t *keys, size_t count);
/* The compensated sum of the values as doubles. */
double number_sum(const int64_t *keys, size_t count, NumberType type);

/* False for a head that no encoder writes. After a good one, no payload can make a reader stray. */
bool number_head_check(const NumberHead *head, uint64_t *payload_size);

/* Which values to read. */
typedef struct NumberSelection {
    uint32_t count;
    const uint32_t *positions; /* Each below the block's count; NULL for the first `count`. */
    const uint64_t *mask;      /* Optional, as for packed_pick. */
} NumberSelection;

int64_t number_block_get(NumberBlock block, uint32_t position);
/* Starts loading what that will read. */
void number_block_prefetch(NumberBlock block, uint32_t position);
/* These may write PACKED_OVERSHOOT values past their result. */
void number_block_keys(NumberBlock block, NumberSelection selection, int64_t *out);
void number_block_doubles(NumberBlock block, NumberSelection selection, NumberType type,
                          double *out);
/* Of integers that fit in 32 bits without a sign. */
void number_block_narrow(NumberBlock block, NumberSelection selection, uint32_t *out);
/* Clears the bit of each value outside `range`. Later bits of the last word may be cleared too. */
void number_block_keep_range(NumberBlock block, KeyRange range, uint64_t *mask);
