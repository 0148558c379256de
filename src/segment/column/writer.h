/* Writes a column in one pass, holding one window of values. */
#pragma once
#include "segment/column/column.h"

typedef struct ColumnWriter ColumnWriter;

/* Nothing else may append to `out` until the column is finished. */
ColumnWriter *column_writer_create(SegmentWriter *out, ColumnKind kind, uint32_t segment_docs);
/* The values will be those of one series after another. */
void column_writer_expect_samples(ColumnWriter *writer);
/* Over all calls, `docs` never descend, and neither do the keys of one document. */
void column_writer_add(ColumnWriter *writer, const uint32_t *docs, const int64_t *keys,
                       size_t count);
/* Appends what column_open reads to `descriptor`, frees the writer, and returns Column.overlap. */
float column_writer_finish(ColumnWriter *writer, Buf *descriptor);
