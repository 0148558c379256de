/* The inside of a segment, for segment.c and level.c. */
#pragma once
#include "base/vec.h"
#include "segment/level.h"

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
};
