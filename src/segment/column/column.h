/* The values of one field by document, in a block for each window. A document's values ascend. */
#pragma once
#include "base/arena.h"
#include "codec/key.h"
#include "codec/window.h"
#include "codec/wire.h"
#include "segment/file.h"
#include "segment/schema.h"

typedef struct Column {
    ColumnKind kind;
    uint32_t doc_count; /* Documents with a value. */
    uint64_t value_count;
    KeyRange bounds;
    bool single; /* No document has several values. */
    bool dense;  /* Every document of the segment has a value. */
    /* The share of the column's blocks that one value's look-up must read, judged by their bounds:
     * near 0 for time in a log, near 1 for random ids. */
    float overlap;
    uint64_t stored_bytes;
    const SegmentFile *file;
    const struct Column *by_run; /* Of a dimension: see segment/series.h. */

    /* Private; see segment/column/block.h. */
    uint32_t segment_docs;
    uint32_t block_count;
    uint64_t table_offset;
    _Atomic(const uint8_t *) table; /* Set once it is verified. */
    const uint32_t *run_starts;     /* With `by_run`, which then has all the blocks. */
} Column;

bool column_open(Column *column, const SegmentFile *file, uint32_t segment_docs,
                 WireReader *descriptor);

typedef struct BlockSummary {
    KeyRange bounds;
    uint32_t doc_count;
    uint32_t value_count;
    double sum; /* Of number columns. */
} BlockSummary;

/* False when the window has no value. Reads no packed data, unless it has only a few. */
bool column_summary(const Column *column, uint32_t window, BlockSummary *summary);
/* The first window in [from, end) whose bounds meet `range`, or NO_WINDOW. A window of only a
 * few values is passed over unless one of them is in the range. */
uint32_t column_next_window(const Column *column, uint32_t from, uint32_t end, KeyRange range);
/* A document's least value, for a few documents at a time. False when it has none. */
bool column_first_key(const Column *column, uint32_t doc, int64_t *key);

/* Whether each document has one value of its own. */
static inline bool column_is_plain(const Column *column)
{
    return column->dense && column->single && !column->by_run;
}

/* Starts loading a document's value, if the column is plain. */
void column_prefetch(const Column *column, uint32_t doc);
/* Keeps those of some ascending documents whose value in a plain column is in `range`, and returns
 * their number. It is for few documents to a window, whose cache misses it overlaps. */
uint32_t column_sift(const Column *column, KeyRange range, uint32_t *docs, uint32_t count);

/* Holds scratch memory, so it serves one thread. Cheap to create. Windows may come in any order. */
typedef struct ColumnReader ColumnReader;

ColumnReader *column_reader_create(Arena *arena);
/* Points the reader at a column, keeping its scratch. A NULL column has no values. */
void column_reader_bind(ColumnReader *reader, const Column *column);
/* Until the next bind, keys and ordinals are read only if they are among the `count` from `first`,
 * and are numbered from there. */
void column_reader_restrict(ColumnReader *reader, uint32_t first, uint32_t count);

/* Both narrow `docs`: to those with any value, or with a value in `range`. */
void column_keep_present(ColumnReader *reader, uint32_t window, WindowBits *docs);
void column_keep_range(ColumnReader *reader, uint32_t window, KeyRange range, WindowBits *docs);

/* The values of a batch, in its order. Valid until the reader's next call. */
typedef struct ColumnValues {
    uint32_t count;
    /* For each value, its document's index in the batch. NULL when each has exactly one value. */
    const uint32_t *rows;
    union {
        const int64_t *keys;
        const double *doubles;
        const uint32_t *ordinals;
    };
} ColumnValues;

/* A batch that repeats documents with many values has as many values as the product. Call this
 * before reading one: it fails if the budget cannot hold them, and is otherwise nearly free. */
bool column_reserve_batch(ColumnReader *reader, const DocBatch *batch, Error *err);

/* A sparse batch picks its values out of the packed block; a dense one unpacks it whole. */
ColumnValues column_read_keys(ColumnReader *reader, const DocBatch *batch);
/* Of number columns; longs are converted. */
ColumnValues column_read_doubles(ColumnReader *reader, const DocBatch *batch);
/* Of ordinal and norm columns. */
ColumnValues column_read_ordinals(ColumnReader *reader, const DocBatch *batch);
