#include "query/match/series.h"

/* Matches a dimension's column of runs as if it were a small segment. NULL if memory is refused. */
static const uint64_t *match_runs(const SeriesTable *series, const Column *by_run,
                                  const KeyRange *ranges, size_t count, Arena *arena)
{
    ViewSegment runs = {.doc_count = series->count, .live_count = series->count};
    Workspace workspace = {.segment = &runs, .arena = arena};
    Error refusal;
    Matcher *matcher = matcher_of_keys(&workspace, by_run, ranges, count, &refusal);
    if (!matcher)
        return NULL;
    WindowBits *bits = arena_array(arena, WindowBits, window_count(series->count));
    for (uint32_t window = 0; (window = matcher_next_window(matcher, window)) != NO_WINDOW;
         window++) {
        view_live_window(&runs, window, &bits[window]);
        matcher_match(matcher, window, &bits[window]);
    }
    return (const uint64_t *)bits;
}

const SeriesFilter *series_filter_of_keys(const SeriesTable *series, const Column *column,
                                          const KeyRange *ranges, size_t count, Arena *arena)
{
    if (!column || count == 0 || ranges[0].min > ranges[0].max)
        return &series_filter_none;
    SeriesFilter filter = {0};
    if (column == series->timestamps)
        filter = (SeriesFilter){.times = ranges, .time_count = count};
    else if (!column->by_run ||
             !(filter.runs = match_runs(series, column->by_run, ranges, count, arena)))
        return NULL;
    return arena_copy(arena, &filter, sizeof filter);
}

static uint32_t dimension_next_window(Matcher *matcher, uint32_t from)
{
    const SeriesTable *series = matcher->workspace->series;
    uint32_t run = series_filter_next_run(matcher->by_series, series,
                                          series_run_of(series, window_base(from)));
    return run == series->count ? NO_WINDOW : MAX(from, window_of(series->starts[run]));
}

static void dimension_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    const SeriesTable *series = matcher->workspace->series;
    uint32_t base = window_base(window), end = base + WINDOW_DOCS;
    WindowBits found;
    window_clear(&found);
    for (uint32_t run = series_run_of(series, base);
         run < series->count && series->starts[run] < end; run++) {
        if (matcher->by_series->runs[run / 64] >> run % 64 & 1)
            window_add_range(&found, MAX(series->starts[run], base) - base,
                             MIN(series->starts[run + 1], end) - base);
    }
    window_and(docs, &found);
}

Matcher *matcher_of_dimension(Workspace *workspace, const Column *column, const KeyRange *ranges,
                              size_t count)
{
    static const MatcherType type = {.next_window = dimension_next_window,
                                     .match = dimension_match};
    const SeriesTable *series = workspace->series;
    const SeriesFilter *filter =
        series_filter_of_keys(series, column, ranges, count, workspace->arena);
    if (!filter)
        return NULL;
    uint32_t docs = 0;
    for (uint32_t run = 0;
         filter->runs && (run = series_filter_next_run(filter, series, run)) < series->count;) {
        uint32_t end = bits_next(filter->runs, run, series->count, false);
        docs += series->starts[end] - series->starts[run];
        run = end;
    }
    if (docs == 0 || docs == workspace->segment->doc_count)
        return docs ? matcher_all(workspace) : matcher_none(workspace);
    Matcher *matcher = matcher_create(workspace, &type, sizeof *matcher, docs);
    matcher->by_series = filter;
    return matcher;
}

const SeriesFilter *series_filter_of_conjuncts(Workspace *workspace, const Conjunct *parts,
                                               size_t count)
{
    if (!workspace->series)
        return NULL;
    SeriesClause *clauses = arena_array(workspace->arena, SeriesClause, count);
    for (size_t i = 0; i < count; i++)
        clauses[i] = (SeriesClause){matcher_series_filter(parts[i].matcher),
                                    parts[i].occur == OCCUR_MUST_NOT};
    return series_filter_of_clauses(clauses, count, count, workspace->arena);
}

const SeriesFilter *series_filter_of_options(Workspace *workspace, Matcher *const *parts,
                                             size_t count, uint32_t min_match)
{
    if (!workspace->series)
        return NULL;
    SeriesClause *clauses = arena_array(workspace->arena, SeriesClause, count);
    for (size_t i = 0; i < count; i++)
        clauses[i].filter = matcher_series_filter(parts[i]);
    return series_filter_of_clauses(clauses, count, min_match, workspace->arena);
}
