/* The best entries among some runs of a completion field's dictionary. A tree of the greatest
 * weights, which is made when a segment is first asked, leads to them without reading the rest. */
#pragma once
#include "suggest/suggester.h"

/* The entries with ordinals from `start` up to `end`. */
typedef struct EntryRun {
    uint32_t start, end;
    float boost; /* 0 for none. */
} EntryRun;

typedef VEC(EntryRun) EntryRuns;

typedef struct RankingScope {
    const ShardContext *shard;
    const Field *field;
    const ViewSegment *segment;
    const Terms *terms;
    TermsCursor *cursor;       /* Bound to the terms. */
    const WindowBits *visible; /* One for each window; NULL for all. */
    size_t size;
    bool skip_duplicates;
} RankingScope;

/* Adds up to `size` options, each of another document. */
bool completion_rank(const RankingScope *scope, const EntryRuns *runs, SuggestOptions *options,
                     Error *err);
