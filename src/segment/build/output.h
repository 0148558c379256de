/* A segment being written, by the builder or the merger: first its source and order, then each
 * field in the order of names, then each nested level, or the runs of a time series, with its
 * fields. A field's column and terms may be written in either order. */
#pragma once
#include "segment/build/values.h"
#include "segment/series.h"
#include "segment/source/writer.h"
#include "segment/terms/writer.h"

typedef struct SegmentOutput {
    SegmentWriter *file;
    TermsWriter *terms;
    Buf directory;      /* The source's descriptor goes here. */
    uint32_t doc_count; /* Of the present level. */
    bool is_series;
    const uint32_t *run_starts; /* Set once the "documents" are runs. */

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

/* Finishes `sources`, of which there are `count`. `slots` has each document's place among them or
 * NO_DOC; it is NULL if that is its number, or if there are none. */
void output_sources(SegmentOutput *output, SourceWriter *sources, uint32_t count,
                    SegmentOrder order, const uint32_t *slots);
/* `starts` has the first child of each parent, and then the level's number of documents. */
void output_begin_level(SegmentOutput *output, LevelSchema level, const uint32_t *starts,
                        uint32_t parent_count);
/* Only the count, starts, times and tsids are read. The starts must serve until the end. */
void output_begin_runs(SegmentOutput *output, const SeriesTable *series);

/* The number of documents that one of the present level stands for. */
static inline uint32_t output_weight(const SegmentOutput *output, uint32_t doc)
{
    return output->run_starts ? output->run_starts[doc + 1] - output->run_starts[doc] : 1;
}

/* Borrows the name until the field ends. Only the name, column and postings are read. */
void output_begin_field(SegmentOutput *output, const FieldSchema *field);
/* `values` must serve until the field ends. Text has its column written before its terms. */
void output_column(SegmentOutput *output, ValueSource values);
/* Between these two, terms go to output->terms. */
void output_begin_terms(SegmentOutput *output);
void output_end_terms(SegmentOutput *output);
/* Adds a value index if the field asks for one, has no terms of its own, and would gain by it. */
void output_end_field(SegmentOutput *output);
