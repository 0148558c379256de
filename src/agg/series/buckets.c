#include "agg/series/buckets.h"
#include "agg/buckets/queries.h"
#include "base/clock.h"
#include "query/match/series.h"

enum { PASSED_AT_ONCE = 2048 };

static bool pass_on(BucketTable *table, Error *err)
{
    Collector *base = &table->base;
    SeriesSpanList *passed = &base->span_state->passed;
    AggSpans spans = {passed->items, passed->len, table->counts.len};
    passed->len = 0;
    return spans_collect_list(base->run, base->agg->children, spans, err);
}

static inline bool put(BucketTable *table, SeriesSpan span, int64_t key, Error *err)
{
    uint64_t index = (uint64_t)key - (uint64_t)table->wide_first_key;
    uint32_t page = span.owner < table->wide_pages.len ? table->wide_pages.items[span.owner] : 0;
    uint32_t bucket = page - 1 + (uint32_t)index;
    if (UNLIKELY(!page || index >= table->wide_len)) {
        uint32_t found;
        if (!bucket_table_find(table, span.owner, key, &found, err))
            return false;
        bucket = found;
    }
    table->counts.items[bucket] += span.end - span.from;
    if (table->base.agg->children.len == 0)
        return true;
    SeriesSpanList *passed = &table->base.span_state->passed;
    if (!agg_reserve(table->base.arena, passed, passed->len + 1, err))
        return false;
    span.owner = bucket;
    passed->items[passed->len++] = span;
    return passed->len < PASSED_AT_ONCE || pass_on(table, err);
}

/* Whether each document adds one to its bucket's count, and goes on to the children at once. */
static bool spans_count_documents(const Collector *collector)
{
    return !((const BucketTable *)collector)->only_counts;
}

static bool accepts_values(Collector *collector)
{
    return spans_count_documents(collector) && spans_share_values(collector);
}

static bool collect_by_value(Collector *collector, AggSpans spans, Error *err)
{
    BucketTable *table = (BucketTable *)collector;
    VEC_FOR_EACH(span, &spans) {
        SpanKeys keys;
        if (!span_keys(collector, span->run, &keys, err))
            return false;
        for (uint32_t i = 0; i < keys.len; i++) {
            if ((i == 0 || keys.items[i] != keys.items[i - 1]) &&
                !put(table, *span, keys.items[i], err))
                return false;
        }
    }
    return pass_on(table, err);
}

const SpanStages spans_by_value = {accepts_values, collect_by_value};

bool spans_add_filter(Collector *collector, const SeriesFilter *filter)
{
    SpanState *state = span_state(collector);
    vec_push(collector->arena, &state->filters, filter);
    return filter && spans_count_documents(collector);
}

bool spans_collect_filtered(Collector *collector, AggSpans spans, Error *err)
{
    BucketTable *table = (BucketTable *)collector;
    SpanState *state = collector->span_state;
    for (size_t key = 0; key < state->filters.len; key++) {
        state->scratch.len = 0;
        VEC_FOR_EACH(span, &spans)
            series_filter_apply(state->filters.items[key], &state->clock, *span, collector->arena,
                                &state->scratch);
        VEC_FOR_EACH(part, &state->scratch) {
            if (!put(table, *part, (int64_t)key, err))
                return false;
        }
        if (!task_check(collector->run->plan->shard->task, err))
            return false;
    }
    return pass_on(table, err);
}

static bool accepts_queries(Collector *base)
{
    const QueriesAgg *agg = (const QueriesAgg *)base->agg;
    QueriesCollector *collector = (QueriesCollector *)base;
    size_t count = agg->queries.len;
    SeriesClause *others = arena_array(collector->matcher_arena, SeriesClause, count);
    for (size_t i = 0; i < count; i++) {
        others[i] = (SeriesClause){matcher_series_filter(collector->matchers[i]), true};
        if (!spans_add_filter(base, others[i].filter))
            return false;
    }
    return !agg->has_other ||
           spans_add_filter(
               base, series_filter_of_clauses(others, count, count, collector->matcher_arena));
}

const SpanStages spans_by_query = {accepts_queries, spans_collect_filtered};

static bool accepts_absence(Collector *collector)
{
    static const KeyRange any = {INT64_MIN, INT64_MAX};
    const ValuesReader *values = &collector->values;
    if (!spans_have_plain_values(collector) || values->source->has_missing ||
        values_term_prefix(values->source).len)
        return false;
    const SeriesFilter *present =
        series_filter_of_keys(collector->run->series, values->column, &any, 1, collector->arena);
    return spans_add_filter(collector, series_filter_negated(present, collector->arena));
}

const SpanStages spans_by_absence = {accepts_absence, spans_collect_filtered};

bool spans_have_times(Collector *collector)
{
    KeyConversion conversion = collector->bound->source.conversion;
    return spans_have_plain_values(collector) && spans_count_documents(collector) &&
           collector->values.column == collector->run->series->timestamps &&
           (conversion == KEYS_AS_STORED || conversion == KEYS_NANOS_TO_MILLIS);
}

static inline int64_t grid_start(TimeGrid grid, int64_t place)
{
    return grid.edges ? grid.edges[place] : grid.origin + place * grid.length;
}

static inline int64_t grid_place(TimeGrid grid, int64_t millis)
{
    if (grid.edges)
        return (int64_t)sorted_keys_below(grid.edges + 1, grid.edge_count - 1, millis + 1);
    return (millis - grid.origin) / grid.length;
}

bool spans_collect_by_time(Collector *collector, AggSpans spans, TimeGrid grid, Error *err)
{
    BucketTable *table = (BucketTable *)collector;
    SeriesClock *clock = &collector->span_state->clock;
    bool in_nanos = collector->bound->source.conversion == KEYS_NANOS_TO_MILLIS;
    KeyRange bounds = collector->values.bounds;
    VEC_FOR_EACH(whole, &spans) {
        SeriesSpan span = *whole;
        int64_t time = series_clock_newest(clock, span), place = 0;
        while (span.from < span.end) {
            int64_t millis = in_nanos ? time / NANOS_PER_MILLI : time;
            millis = MIN(MAX(millis, bounds.min), bounds.max); /* Damage must not leave the grid. */
            place = place > 0 && millis >= grid_start(grid, place - 1) ? place - 1
                                                                       : grid_place(grid, millis);
            int64_t edge = grid_start(grid, place);
            SeriesSpan part = span;
            part.end = span.from = series_clock_cut(
                clock, span, in_nanos ? MAX(edge, 0) * NANOS_PER_MILLI : edge, &time);
            if (!put(table, part, place, err))
                return false;
        }
    }
    return pass_on(table, err);
}
