/* A column whose documents come in runs that share their values. It has no blocks of its own: each
 * question is put to the column of the runs, and the answer is spread over their documents. */
#pragma once
#include "segment/column/reader.h"

/* `starts` ascends strictly from 0, and has one more than the runs. Both are borrowed. */
bool column_open_by_run(Column *column, const Column *by_run, const uint32_t *starts,
                        WireReader *descriptor);

static inline uint32_t run_holding(const uint32_t *starts, uint32_t count, uint32_t doc)
{
    uint32_t low = 0;
    for (; count > 1; count -= count / 2)
        low += starts[low + count / 2] <= doc ? count / 2 : 0;
    return low;
}

static inline uint32_t column_run_of(const Column *column, uint32_t doc)
{
    return run_holding(column->run_starts, column->by_run->segment_docs, doc);
}

/* What column.h's functions do for such a column. */
bool by_run_summary(const Column *column, uint32_t window, BlockSummary *summary);
uint32_t by_run_next_window(const Column *column, uint32_t from, uint32_t end, KeyRange range);
void by_run_keep_range(ColumnReader *reader, uint32_t window, KeyRange range, WindowBits *docs);
size_t by_run_count_values(ColumnReader *reader, const DocBatch *batch);

typedef enum ReadForm { READ_KEYS, READ_DOUBLES, READ_ORDINALS } ReadForm;

ColumnValues by_run_read(ColumnReader *reader, const DocBatch *batch, ReadForm form);
