#include "query/match/series_filter.h"

const SeriesFilter series_filter_all = {0}, series_filter_none = {.min_match = 1};

const Setting setting_series_skipping = {.name = "index.search.series_skipping",
                                         .type = SETTING_BOOL,
                                         .fallback = "true",
                                         .flags = SETTING_DYNAMIC};

const SeriesTable *series_to_skip(const ShardContext *shard, const ViewSegment *segment)
{
    const SeriesTable *series = segment->segment ? segment_series(segment->segment) : NULL;
    return series && setting_bool(&setting_series_skipping, shard->settings) ? series : NULL;
}

const SeriesFilter *series_filter_of_clauses(const SeriesClause *clauses, size_t count,
                                             size_t min_match, Arena *arena)
{
    SeriesFilter filter = {.clauses = clauses, .clause_count = count, .min_match = min_match};
    for (size_t i = 0; i < count; i++) {
        if (!clauses[i].filter)
            return NULL;
        if (!filter.runs && min_match == count && !clauses[i].negated)
            filter.runs = clauses[i].filter->runs;
    }
    return arena_copy(arena, &filter, sizeof filter);
}

const SeriesFilter *series_filter_negated(const SeriesFilter *filter, Arena *arena)
{
    SeriesClause clause = {filter, true};
    return series_filter_of_clauses(arena_copy(arena, &clause, sizeof clause), 1, 1, arena);
}

uint32_t series_filter_next_run(const SeriesFilter *filter, const SeriesTable *series,
                                uint32_t from)
{
    return filter->runs ? bits_next(filter->runs, from, series->count, true)
                        : MIN(from, series->count);
}

static bool decide_time(const SeriesFilter *filter, int64_t time, int64_t *since)
{
    size_t begun = 0;
    for (size_t end = filter->time_count; begun < end;) {
        size_t middle = begun + (end - begun) / 2;
        if (filter->times[middle].min <= time)
            begun = middle + 1;
        else
            end = middle;
    }
    if (begun == 0)
        return false;
    KeyRange range = filter->times[begun - 1];
    bool inside = time <= range.max;
    *since = MAX(*since, inside ? range.min : range.max + 1);
    return inside;
}

/* Raises `since` so that the answer is the same for all times from there up to `time`. */
static bool decide(const SeriesFilter *filter, uint32_t run, int64_t time, int64_t *since)
{
    if (filter->runs && !(filter->runs[run / 64] >> run % 64 & 1))
        return false;
    if (filter->times && !decide_time(filter, time, since))
        return false;
    size_t wanted = filter->min_match;
    for (size_t i = 0; wanted > 0 && wanted <= filter->clause_count - i; i++)
        wanted -= decide(filter->clauses[i].filter, run, time, since) != filter->clauses[i].negated;
    return wanted == 0;
}

void series_filter_apply(const SeriesFilter *filter, SeriesClock *clock, SeriesSpan span,
                         Arena *arena, SeriesSpanList *parts)
{
    KeyRange times = clock->series->times[span.run];
    int64_t time = times.max, since = INT64_MIN;
    bool matches = decide(filter, span.run, time, &since);
    if (since <= times.min) {
        if (matches)
            vec_push(arena, parts, span);
        return;
    }
    time = series_clock_newest(clock, span);
    for (bool matched = false; span.from < span.end; matched = matches) {
        since = INT64_MIN;
        matches = decide(filter, span.run, time, &since);
        uint32_t cut = series_clock_cut(clock, span, since, &time);
        if (matches && !matched)
            vec_push(arena, parts, span);
        if (matches)
            parts->items[parts->len - 1].end = cut;
        span.from = cut;
    }
}
