/* A segment being written, by the builder or the merger: first its source and order, then each
 * field in the order of names, then each nested level with its fields. A field's column and terms
 * may be written in either order. */
#pragma once
#include "segment/build/values.h"
#include "segment/segment.h"
#include "segment/terms/writer.h"

typedef struct SegmentOutput {
    SegmentWriter *file;
    TermsWriter *terms;
    Buf directory;      /* The source's descriptor goes here. */
    uint32_t doc_count; /* Of the present level. */

    /* The rest is private, and describes the present field. */
    FieldSchema field;
    ValueSource values;
    struct ColumnWriter *column;
    Buf column_descriptor;
    bool has_terms;
    uint8_t *norms;
    uint64_t value_count;
    uint32_t docs_with_value, last_doc;
    float overlap;
} SegmentOutput;

bool output_open(SegmentOutput *output, const char *path, uint32_t doc_count, Error *err);
/* Both release the output. */
Segment *output_finish(SegmentOutput *output, Error *err);
void output_abandon(SegmentOutput *output);

/* `slots` has each document's place among the sources; NULL if that is its number. */
void output_order(SegmentOutput *output, SegmentOrder order, const uint32_t *slots);
/* `starts` has the first child of each parent, and then the level's number of documents. */
void output_begin_level(SegmentOutput *output, LevelSchema level, const uint32_t *starts,
                        uint32_t parent_count);

/* Borrows the name until the field ends. Only the name, column and postings are read. */
void output_begin_field(SegmentOutput *output, const FieldSchema *field);
/* `values` must serve until the field ends. Text has its column written before its terms. */
void output_column(SegmentOutput *output, ValueSource values);
/* Between these two, terms go to output->terms. */
void output_begin_terms(SegmentOutput *output);
void output_end_terms(SegmentOutput *output);
/* Adds a value index if the field asks for one, has no terms of its own, and would gain by it. */
void output_end_field(SegmentOutput *output);
