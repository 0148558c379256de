/* A condition on a time-series segment that depends only on the series and the time. It is decided
 * once for each stretch of a run over which its answer cannot change. */
#pragma once
#include "query/context.h"
#include "segment/series_clock.h"

typedef struct SeriesFilter SeriesFilter;

typedef struct SeriesClause {
    const SeriesFilter *filter;
    bool negated;
} SeriesClause;

/* All three conditions must hold, so a zeroed one matches everything. */
struct SeriesFilter {
    const uint64_t *runs;  /* A bit for each; NULL for all. */
    const KeyRange *times; /* Ascending and apart; NULL for all. */
    size_t time_count;
    const SeriesClause *clauses;
    size_t clause_count, min_match;
};

extern const SeriesFilter series_filter_all, series_filter_none;
extern const Setting setting_series_skipping;

/* The segment's series, unless it has none or the index asks for full scans. */
const SeriesTable *series_to_skip(const ShardContext *shard, const ViewSegment *segment);

/* These give NULL if a part is NULL. At least `min_match` of the clauses, which it takes over. */
const SeriesFilter *series_filter_of_clauses(const SeriesClause *clauses, size_t count,
                                             size_t min_match, Arena *arena);
const SeriesFilter *series_filter_negated(const SeriesFilter *filter, Arena *arena);

/* The first run at or after `from` that may hold a match, or the number of runs. */
uint32_t series_filter_next_run(const SeriesFilter *filter, const SeriesTable *series,
                                uint32_t from);
/* Appends the parts of `span` that match. */
void series_filter_apply(const SeriesFilter *filter, SeriesClock *clock, SeriesSpan span,
                         Arena *arena, SeriesSpanList *parts);
