/* What the matchers of one tree share: their segment, arena and scratch memory. Scratch is lent
 * for the length of a call, so its size follows the tree's depth and not its width. */
#pragma once
#include "query/match/lists.h"
#include <math.h>

/* The scratch of one call. Nothing in it starts zeroed. */
typedef struct Frame {
    struct Frame *outer, *inner;
    ScoredDocs list;
    /* By offset. */
    double sums[WINDOW_DOCS];
    float maxes[WINDOW_DOCS];
} Frame;

typedef struct Workspace {
    const ViewSegment *segment;
    const struct SeriesTable *series; /* NULL unless matchers are to go by its runs. */
    Arena *arena;
    Frame *first, *top;
    ColumnReader *reader;
    const Column *bound_column;
    uint64_t joined_docs; /* The nested documents that its matchers go through. */
} Workspace;

Frame *workspace_push(Workspace *workspace);

static inline void workspace_pop(Workspace *workspace)
{
    workspace->top = workspace->top->outer;
}

/* Valid until it is asked for again. */
ColumnReader *workspace_reader(Workspace *workspace, const Column *column);

/* A zeroed struct of `size` bytes that begins with a Matcher. */
void *matcher_create(Workspace *workspace, const MatcherType *type, size_t size, uint64_t cost);
/* matcher_read by way of match and score. */
void matcher_read_plainly(Matcher *matcher, uint32_t window, const WindowBits *wanted,
                          ScoredDocs *out);

/* Covers what adding the same scores in another order may round differently. */
#define BOUND_MARGIN (1 + 1e-11)

static inline float bound_of_sum(double sum)
{
    return (float)(sum * BOUND_MARGIN);
}

/* A bound on the other terms of a sum, which a huge `part` may have rounded away. */
static inline double sum_without(double sum, double part)
{
    return sum - part + (part > 1e6 ? sum * (BOUND_MARGIN - 1) : 0);
}

/* A floor for one part of a sum whose other parts add at most `others`. */
static inline float floor_less(float floor, double others)
{
    if (others == 0)
        return floor;
    double room = ((double)floor * (1 - 1e-10) - others) * (1 - 1e-6);
    return room > 1e-30 ? (float)room : NO_FLOOR;
}
