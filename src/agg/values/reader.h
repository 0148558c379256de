/* Reads a values source in one segment, a batch at a time, on one thread.
 *
 * A missing term that the segment lacks takes its place in the order, and the ordinals after it
 * move up by one. So ordinals always compare as their terms do. */
#pragma once
#include "agg/reserve.h"
#include "agg/values/source.h"
#include "segment/terms/run.h"

/* The terms behind a source's ordinals in one segment. */
typedef struct ValuesTerms {
    const Terms *stored; /* May be NULL. */
    TermRun run;         /* The stored terms that are the source's. */
    uint32_t count;
    uint32_t missing_ordinal;
    bool missing_is_added;
    Str missing_term;
    TermsCursor *cursor; /* Made on first use. */
    Arena *arena;
} ValuesTerms;

/* `terms` is zeroed, or was opened before on the same arena. */
void values_terms_open(ValuesTerms *terms, const ValuesSource *source, const ViewSegment *segment,
                       Arena *arena);
/* Valid until the next call. Ascending ordinals are cheapest. */
Str values_terms_get(ValuesTerms *terms, uint32_t ordinal);
bool values_terms_find(const ValuesTerms *terms, Str term, uint32_t *ordinal);

/* Starts zeroed but for the first two members. */
typedef struct ValuesReader {
    const ValuesSource *source;
    Arena *arena;
    const Column *column; /* NULL when the segment has none. */
    ColumnReader *blocks;
    ValuesTerms terms;
    KeyRange bounds; /* On the segment's keys or ordinals. */
    bool fills;      /* Some document here takes the missing value. */
    uint32_t segment_docs;
    const DerivedSegment *failing; /* Set where a script failed for some documents. */
    VEC(int64_t) converted;
    VEC(int64_t) filled;
    VEC(uint32_t) filled_rows;
} ValuesReader;

void values_enter(ValuesReader *reader, const ViewSegment *segment);

typedef struct WindowValues {
    KeyRange bounds; /* On its keys or ordinals. */
    bool one_each;   /* Every document has exactly one value. */
    bool all_have;   /* Every document has at least one. */
    /* Of all its documents. The sum is NaN where it is not known. */
    uint32_t count;
    double sum;
    bool is_rough; /* Then only the bounds hold. */
} WindowValues;

/* From the block's summary alone. False when the window has no value. */
bool values_window(const ValuesReader *reader, uint32_t window, WindowValues *summary);

/* Fails if a script did for one of the documents. Reading checks this itself. */
bool values_check_batch(const ValuesReader *reader, const DocBatch *batch, Error *err);

/* As the column_read functions. */
bool values_read_keys(ValuesReader *reader, const DocBatch *batch, ColumnValues *values,
                      Error *err);
bool values_read_doubles(ValuesReader *reader, const DocBatch *batch, ColumnValues *values,
                         Error *err);
bool values_read_ordinals(ValuesReader *reader, const DocBatch *batch, ColumnValues *values,
                          Error *err);

/* Puts each row's items, which were mapped from its values, back in ascending order. */
void values_sort_rows(const uint32_t *rows, uint32_t count, void *items, size_t size,
                      int (*compare)(const void *, const void *));

/* Narrows `docs` to those with no stored value. */
void values_keep_absent(ValuesReader *reader, uint32_t window, WindowBits *docs);
