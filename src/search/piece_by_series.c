/* Counts and aggregates a slice of a time-series segment run by run, without matching windows. */
#include "query/match/series.h"
#include "search/piece.h"

/* Spans are handed on when there are this many, or when they hold this many documents. */
enum { SPANS_AT_ONCE = 1024, DOCS_AT_ONCE = 1 << 20 };

const SeriesFilter *slice_series_filter(const Slice *slice)
{
    uint32_t deleted = slice->segment->doc_count - slice->segment->live_count;
    return series_are_long(slice->matcher->workspace->series, deleted)
               ? matcher_series_filter(slice->matcher)
               : NULL;
}

static void keep_live(const ViewSegment *segment, const SeriesSpanList *spans, Arena *arena,
                      SeriesSpanList *live)
{
    const uint64_t *bits = (const uint64_t *)segment->live;
    live->len = 0;
    VEC_FOR_EACH(span, spans) {
        SeriesSpan part = {.run = span->run, .end = span->from};
        while ((part.from = bits_next(bits, part.end, span->end, true)) < span->end) {
            part.end = bits_next(bits, part.from, span->end, false);
            vec_push(arena, live, part);
        }
    }
}

static bool hand_on(Piece *piece, const Slice *slice, uint32_t *last_run, Error *err)
{
    const SeriesSpanList *spans = &piece->spans;
    if (slice->segment->live) {
        keep_live(slice->segment, spans, piece->arena, &piece->live_spans);
        spans = &piece->live_spans;
    }
    uint64_t matches = 0;
    VEC_FOR_EACH(span, spans) {
        matches += span->end - span->from;
        piece->work.series += span->run != *last_run;
        *last_run = span->run;
    }
    piece->work.matches += matches;
    piece->result->total += slice->counted ? 0 : (int64_t)matches;
    bool ok = !piece->aggs || slice->summarized ||
              agg_run_collect_spans(piece->aggs, spans->items, spans->len, err);
    piece->spans.len = 0;
    return ok && piece_check(piece, err);
}

static bool walk_runs(Piece *piece, const Slice *slice, const SeriesFilter *filter, Error *err)
{
    const SeriesTable *series = slice->matcher->workspace->series;
    SeriesClock clock = series_clock(series);
    uint32_t doc = window_base(slice->from), last_run = NO_DOC, docs = 0, runs = 0;
    uint32_t end = MIN(window_base(slice->end), slice->segment->doc_count);
    for (uint32_t run = series_run_of(series, doc); !piece->result->timed_out;) {
        run = series_filter_next_run(filter, series, run);
        if (run == series->count || (doc = MAX(doc, series->starts[run])) >= end)
            break;
        SeriesSpan span = {run, doc, MIN(MIN(series->starts[run + 1], end), doc + DOCS_AT_ONCE), 0};
        series_filter_apply(filter, &clock, span, piece->arena, &piece->spans);
        docs += span.end - doc;
        doc = span.end;
        run += doc == series->starts[run + 1];
        if (++runs < SPANS_AT_ONCE && docs < DOCS_AT_ONCE)
            continue;
        docs = runs = 0;
        if (!hand_on(piece, slice, &last_run, err))
            return false;
    }
    return hand_on(piece, slice, &last_run, err);
}

bool piece_walk_series(Piece *piece, Slice *slice, Error *err)
{
    bool aggregates = piece->aggs && !slice->summarized;
    bool counts = !slice->counted && piece->result->total <= piece->plan->count_up_to;
    if (!(aggregates || counts) || !series_to_skip(piece->plan->context, slice->segment))
        return true;
    if (!slice->matcher && !piece_restart_matcher(piece, slice, err))
        return false;
    const SeriesFilter *filter = slice_series_filter(slice);
    SpanUse use = filter && aggregates ? agg_run_offer_spans(piece->aggs) : SPANS_UNUSED;
    if (!filter || (aggregates && use == SPANS_UNUSED))
        return true;
    if (!walk_runs(piece, slice, filter, err))
        return false;
    slice->counted = true;
    slice->summarized |= use == SPANS_SUFFICE;
    piece->work.slices_by_series += use == SPANS_SUFFICE;
    return true;
}
