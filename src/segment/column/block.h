/* The stored form of a column, and one window's part of it.
 *
 *   column = block*, table                                                    (little-endian)
 *   table  = KeyRange of each block, BlockEntry of each, [u32 first window of each]
 *   block  = [bitmap of its documents], [NumberHead and payload of ends], payload of values
 *          | u16 document of each value, payload of values
 *
 * The first windows are left out when every window has its own block, and the bitmap when every
 * document has a value. The ends say where each document's values end, if any has several.
 *
 * The second kind of block is a pool: it takes the windows that have too few values to pay for an
 * entry each, and counts documents from the start of the first. So a sparse field costs about two
 * bytes a value more than its numbers do. Payloads are described in codec/number/block.h. */
#pragma once
#include "codec/number/layout.h"
#include "segment/column/column.h"

/* A window with fewer values than the first goes to a pool, which is limited by the others. */
enum { POOLED_BELOW = 64, POOL_VALUES = 512, POOL_WINDOWS = 65536 / WINDOW_DOCS };

typedef struct BlockEntry {
    uint64_t offset;
    double sum;
    NumberHead values;
    uint32_t doc_count; /* 0 marks a pool. */
} BlockEntry;

_Static_assert(sizeof(BlockEntry) == 48, "a stored struct has no padding");

typedef struct ColumnTable {
    const KeyRange *bounds;
    const BlockEntry *entries;
    const uint32_t *first_windows; /* NULL when block and window have the same number. */
} ColumnTable;

typedef struct WindowBlock {
    NumberBlock values;
    uint32_t window_docs;
    uint32_t doc_count;
    uint32_t value_count;
    uint32_t first_value;    /* The window's place in a pool. */
    const StoredU16 *pooled; /* The documents of its values there; NULL outside a pool. */
    const uint8_t *bitmap;   /* NULL in a pool, and when every document has a value. */
    NumberBlock ends;        /* Has no head in a pool, or when no document has several values. */
} WindowBlock;

static inline NumberType column_number_type(ColumnKind kind)
{
    return kind == COLUMN_DOUBLE  ? NUMBER_DOUBLE
           : kind == COLUMN_FLOAT ? NUMBER_FLOAT
                                  : NUMBER_INTEGER;
}

static inline uint32_t column_window_docs(uint32_t segment_docs, uint32_t window)
{
    return MIN(segment_docs - window_base(window), WINDOW_DOCS);
}

/* Whether position and offset are the same: each document has one value. */
static inline bool window_block_is_plain(const WindowBlock *block)
{
    return !block->pooled && !block->bitmap && !block->ends.head;
}

/* Bounds that cover the window's values, from the table alone. False only if it has none. */
bool column_block_bounds(const Column *column, uint32_t window, KeyRange *bounds);
/* False when the window has no value, or is damaged. */
bool window_block_open(const Column *column, uint32_t window, WindowBlock *block);
/* The values of the document at `offset` are those in [*first, *end). False if it has none. */
bool window_block_locate(const WindowBlock *block, uint32_t offset, uint32_t *first, uint32_t *end);
/* The documents with a value. */
void window_block_present(const WindowBlock *block, WindowBits *present);
