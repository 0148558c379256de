/* The documents that a collector was given, kept as bits until its buckets are chosen. */
#pragma once
#include "agg/buckets/table.h"

/* A key is the shard's number for the first of 64 documents, and its item has a bit for each. */
typedef VEC(KeyedItem) DocWords;

typedef struct DocLog {
    DocWords words; /* With the owner in the upper half of the key. */
    /* Where the run has scores: a window's first document, and the place of its `scores`. */
    VEC(int64_t) scored_windows;
    VEC(float) scores;
    bool is_sorted;
} DocLog;

/* The first member of a collector that keeps a log. */
typedef struct LoggingCollector {
    BucketTable table;
    DocLog log;
} LoggingCollector;

bool doc_log_add_batch(LoggingCollector *collector, const AggBatch *batch, Error *err);
/* Of owner 0. Documents come in ascending order. */
bool doc_log_add(DocLog *log, const ViewSegment *segment, uint32_t doc, const float *score,
                 Arena *arena, Error *err);

/* Some documents of one log, in ascending order. */
typedef struct DocSet {
    DocWords words;
    const DocLog *log;
} DocSet;

/* The documents of the slots: a set for each run. */
DocSet *doc_sets_of_slots(const Agg *agg, const AggFinish *finish, AggSlots slots, Arena *arena,
                          Error *err);

/* Walks a set by windows. Starts zeroed but for the first two members. */
typedef struct DocSetWalk {
    const DocSet *set;
    const ViewSegment *segment; /* At first, the view's first. */
    size_t at;
    DocBatch docs;
    const float *scores; /* By offset, or NULL. */
    WindowBits bits;
    uint16_t offsets[WINDOW_OFFSETS_MAX];
} DocSetWalk;

bool doc_set_next(DocSetWalk *walk);
/* The documents that the walk has in its present segment, from its present window on. */
uint32_t doc_set_left_in_segment(const DocSetWalk *walk);
