/* The series of a time-series segment. Its documents are sorted by `_tsid`, then by time, newest
 * first, so each series is one run of documents. A run's number is the ordinal of its `_tsid`.
 *
 *   table = KeyRange of each run's times, _tsid of each, u32 first document of each,
 *           u32 number of documents
 *
 * `_tsid` and the dimensions are stored once for each run (Column.by_run), and have no postings.
 * `_id` is not stored at all (series_id.h), and the source store holds only residues.
 *
 * Runs include deleted documents. A run has the same time twice only where a point was replaced. */
#pragma once
#include "segment/segment.h"
#include "segment/series_id.h"

typedef struct SeriesTable {
    uint32_t count;
    const uint32_t *starts; /* Run r is the documents [starts[r], starts[r + 1]), never none. */
    const KeyRange *times;
    const Column *timestamps;      /* By document; each has exactly one. */
    const char (*tsids)[TSID_LEN]; /* Ascending. */
    /* For merges: the runs as the documents of a segment that has only the dimensions. */
    const Segment *runs;
} SeriesTable;

extern const SegmentOrder series_order;

/* NULL if the segment is not of a time series, or its table is damaged. Lives as it does. */
const SeriesTable *segment_series(const Segment *segment);

/* The values of `_tsid` or a dimension as a column whose "documents" are the runs, to be read in
 * windows and batches like any other. NULL for any other field. */
static inline const Column *series_column(const SegmentField *field)
{
    return field ? field->column->by_run : NULL;
}

/* The run that holds a document. */
uint32_t series_run_of(const SeriesTable *series, uint32_t doc);
/* The first document of a run whose time is at most `time`, or the end of the run. It reads a few
 * single values where samples are evenly spaced, and a logarithmic number at worst. */
uint32_t series_seek_time(const SeriesTable *series, uint32_t run, int64_t time);

/* segment_find_id for an id that is parsed already. A point outside the times of the segment or of
 * its run is refused without reading any. */
uint32_t series_find_point(const Segment *segment, const SeriesId *id, const WindowBits *live);
