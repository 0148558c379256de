/* Aggregating a time-series segment by spans: stretches of live, matching documents of one series.
 *
 * A tree of aggregations is fed spans if every member takes them, and batches otherwise. Spans come
 * in no order across owners. */
#pragma once
#include "agg/agg.h"
#include "query/match/series_filter.h"

typedef struct AggSpans {
    const SeriesSpan *items;
    size_t len;
    size_t owner_end; /* Above every owner. */
} AggSpans;

struct SpanStages {
    /* After `enter`: whether it can take this segment's spans. */
    bool (*accepts)(Collector *collector);
    bool (*collect)(Collector *collector, AggSpans spans, Error *err);
};

/* A collector's state for the present segment, which has series. */
struct SpanState {
    const ViewSegment *segment;
    SeriesClock clock;
    SeriesSpanList passed;  /* What a bucket aggregation has yet to pass to its children. */
    SeriesSpanList scratch; /* For the type. */
    VEC(const SeriesFilter *) filters; /* Of fixed buckets. */

    /* The keys of a window of runs; see span_keys. */
    ValuesReader by_run;
    uint32_t key_window;
    VEC(int64_t) keys;
    VEC(uint32_t) key_starts;
};

SpanState *span_state(Collector *collector);

/* Whether a tree takes spans, which then it must. */
bool spans_accepted(AggRun *run, const Agg *agg);
bool spans_collect_list(AggRun *run, AggList list, AggSpans spans, Error *err);

/* Whether reading the values of documents outside the spans cannot fail, as a script's may. */
bool spans_have_plain_values(Collector *collector);
/* Whether all documents of a run have the same values. */
bool spans_share_values(Collector *collector);

typedef struct SpanKeys {
    const int64_t *items; /* Keys or ordinals, ascending. Keys may repeat. */
    uint32_t len;
} SpanKeys;

bool span_keys_load(Collector *collector, uint32_t window, Error *err);

/* The values that a run's documents share. Needs the collector's span_state. */
static inline bool span_keys(Collector *collector, uint32_t run, SpanKeys *keys, Error *err)
{
    SpanState *state = collector->span_state;
    if (UNLIKELY(state->key_window != window_of(run)) &&
        !span_keys_load(collector, window_of(run), err))
        return false;
    const uint32_t *start = &state->key_starts.items[window_offset(run)];
    *keys = (SpanKeys){state->keys.items + start[0], start[1] - start[0]};
    return true;
}

/* A batch's rows as spans, which are valid until the collector's next call. With `joins_gaps`, a
 * span also covers the documents between its rows. */
AggSpans spans_of_batch(Collector *collector, const SeriesTable *series, const AggBatch *batch,
                        bool joins_gaps);
