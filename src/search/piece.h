/* One thread's share of a shard's search: a run of windows that may span segments. */
#pragma once
#include "collect/top.h"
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
    bool summarized;  /* Aggregations take the whole segment from its statistics. */
    Matcher *matcher; /* NULL until needed. */

    /* The matches of the windows below `scanned_end`, kept for TOP_BY_BOUNDS; NULL where none. */
    uint32_t scanned_end;
    const WindowBits **scanned;
} Slice;

typedef struct Piece {
    const ShardPlan *plan;
    Arena *arena;
    VEC(Slice) slices;
    TopCollector *top;
    AggRun *aggs;
    WorkCount work;
    SearchPartial *result; /* Without aggregations, which are finished for the whole shard. */
} Piece;

bool piece_run(Piece *piece, Error *err);

/* For the two files that make up a piece's run. */

/* A new matcher for the slice, before its first window. */
bool piece_restart_matcher(Piece *piece, Slice *slice, Error *err);
/* The live matches of a window. Returns their number. */
uint32_t piece_match(Piece *piece, const Slice *slice, uint32_t window, WindowBits *docs);
/* Call before each window. Sets `timed_out` once the request's time is up. */
bool piece_check(Piece *piece, Error *err);
/* Feeds the collector in the order of TOP_BY_BOUNDS. */
bool piece_rank_by_bounds(Piece *piece, Error *err);
