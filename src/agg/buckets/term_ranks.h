/* Gives the terms that a search met one order across a shard's segments, so that buckets counted by
 * ordinal can be joined by number. Only terms that have documents, and can still win, are read; if
 * they all lie in one segment, none is. */
#pragma once
#include "agg/buckets/counts.h"
#include "agg/terms/filter.h"

/* Which terms can matter. */
typedef struct TermContest {
    enum {
        CONTEST_ALL,
        /* The pages make up one list, of which only `size` terms are kept. */
        CONTEST_MOST_DOCS,
        CONTEST_FIRST,
        CONTEST_LAST,
    } winners;
    size_t size;
    const BoundTermFilter *filter; /* Optional, with CONTEST_ALL. */
} TermContest;

typedef struct TermOrigin {
    uint32_t segment, ordinal;
} TermOrigin;

typedef struct TermRanks {
    KeyMap *maps; /* By segment. NULL when ranks are the ordinals of `only_segment`. */
    uint32_t only_segment;
    size_t segment_count;
    ValuesTerms *terms;      /* By segment; zeroed for one without pages. */
    VEC(TermOrigin) origins; /* By rank. */
} TermRanks;

/* Ranks the terms in all pages that the runs have for `bound`. */
bool term_ranks_build(TermRanks *ranks, const BoundAgg *bound, AggRun *const *runs,
                      size_t run_count, TermContest contest, Arena *arena, Error *err);
/* Valid until the next call. */
Str term_ranks_term(TermRanks *ranks, int64_t rank);
