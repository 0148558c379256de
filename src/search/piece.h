/* One thread's share of a shard's search: a run of windows that may span segments. */
#pragma once
#include "collect/top.h"
#include "query/match/series_filter.h"
#include "search/partial.h"

/* A request bound to a shard. Constant, and shared by its pieces. */
typedef struct ShardPlan {
    const ShardContext *context;
    const Weight *weight;
    const AggPlan *aggs; /* NULL for none. */
    TopSpec top;         /* Its size is 0 when no hits are wanted. */
    TopOrder order;
    bool track_max_score;
    bool scores_for_aggs;
    int64_t count_up_to;    /* What is left of it, after the segments that know their count. */
    int64_t deadline_nanos; /* 0 for none. */
} ShardPlan;

typedef struct Slice {
    const ViewSegment *segment;
    uint32_t from, end; /* Windows. */
    bool opens_segment;
    bool counted;     /* The plan has its matches in the total already. */
    bool summarized;  /* Aggregations have its documents without a scan. */
    Matcher *matcher; /* NULL until needed. */

    /* The matches of the windows below `scanned_end`, kept for TOP_BY_BOUNDS; NULL where none. */
    uint32_t scanned_end;
    const WindowBits **scanned;
} Slice;

/* What the pieces of a pass tell each other, so that each can stop as soon as one alone would. */
typedef struct Progress {
    _Atomic int64_t counted;
    _Atomic float floor; /* Enough hits score above it, in some piece. */
} Progress;

typedef struct Piece {
    const ShardPlan *plan;
    Progress *progress; /* NULL for an only piece. */
    Arena *arena;
    VEC(Slice) slices;
    TopCollector *top;
    AggRun *aggs;
    SeriesSpanList spans, live_spans; /* Scratch. */
    WorkCount work;
    SearchPartial *result; /* Without aggregations, which are finished for the whole shard. */
} Piece;

bool piece_run(Piece *piece, Error *err);

/* For the files that make up a piece's run. */

/* A new matcher for the slice, before its first window. */
bool piece_restart_matcher(Piece *piece, Slice *slice, Error *err);
/* The live matches of a window. Returns their number. */
uint32_t piece_match(Piece *piece, const Slice *slice, uint32_t window, WindowBits *docs);
/* Call before each window. Sets `timed_out` once the request's time is up. */
bool piece_check(Piece *piece, Error *err);
/* NULL unless the slice, which has its matcher, is best gone through by runs. */
const SeriesFilter *slice_series_filter(const Slice *slice);
/* Does what it can of counting and aggregating by runs, and marks that in the slice. */
bool piece_walk_series(Piece *piece, Slice *slice, Error *err);
/* Feeds the collector in the order of TOP_BY_BOUNDS. */
bool piece_rank_by_bounds(Piece *piece, Error *err);
