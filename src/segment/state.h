/* The inside of a segment, for segment.c, level.c and series.c. */
#pragma once
#include "base/vec.h"
#include "segment/level.h"
#include "segment/series.h"

struct Segment {
    _Atomic(const struct SegmentMemo *) memos;
    uint32_t doc_count;
    SegmentFile *file;
    VEC(SegmentField) fields;
    const SegmentField *meta[FIRST_MAPPED_FIELD];
    Segment *root;

    /* Of a level. `starts` goes by the parent's documents, and has one more. */
    Str path;
    const Segment *parent;
    Column parents, starts;

    /* Of the root. */
    _Atomic uint32_t references;
    Arena *arena;
    SourceStore *source;
    SegmentOrder order;
    VEC(const Segment *) levels;
    const Segment *empty_level;
    SeriesTable series; /* Its count is 0 outside a time series. */
    uint64_t series_offset;
    _Atomic bool series_verified;
};

/* Reads the table's descriptor and checks the runs' starts. */
bool series_open(Segment *root, WireReader *in);
