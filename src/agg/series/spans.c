#include "agg/series/spans.h"
#include "mapping/preaggregated.h"

SpanState *span_state(Collector *collector)
{
    if (!collector->span_state)
        collector->span_state = arena_new(collector->arena, SpanState);
    SpanState *state = collector->span_state;
    if (state->segment != collector->run->segment) {
        state->segment = collector->run->segment;
        state->clock = series_clock(segment_series(state->segment->segment));
        state->key_window = NO_WINDOW;
        state->filters.len = 0;
    }
    return state;
}

bool spans_accepted(AggRun *run, const Agg *agg)
{
    Collector *collector = run->collectors[agg->id];
    const SpanStages *stages = agg->type->spans;
    if (collector && collector->span_state)
        collector->span_state->segment = NULL;
    if (run->is_weighted && agg->type->family != AGG_METRIC)
        return false;
    if (!collector || !stages || agg->needs_scores || !stages->accepts(collector))
        return false;
    VEC_FOR_EACH(child, &agg->children) {
        if (!spans_accepted(run, *child))
            return false;
    }
    return true;
}

bool spans_collect_list(AggRun *run, AggList list, AggSpans spans, Error *err)
{
    for (size_t i = 0; i < list.len && spans.len > 0; i++) {
        Collector *collector = run->collectors[list.items[i]->id];
        span_state(collector);
        if (!collector->agg->type->spans->collect(collector, spans, err) ||
            !task_check(run->plan->shard->task, err))
            return false;
    }
    return true;
}

bool spans_have_plain_values(Collector *collector)
{
    const Field *field = collector->bound->source.field;
    return !(field && field_is_preaggregated(field)) && !collector->bound->source.derived;
}

bool spans_share_values(Collector *collector)
{
    const Column *column = collector->values.column;
    return spans_have_plain_values(collector) &&
           (!column || column->by_run ||
            (column->dense && column->bounds.min == column->bounds.max));
}

/* A constant column needs no twin: its document of a run's number has the run's value. */
static void enter_runs(Collector *collector, SpanState *state)
{
    ValuesReader *reader = &state->by_run;
    reader->source = collector->values.source;
    reader->arena = collector->arena;
    values_enter(reader, state->segment);
    if (!reader->column || !reader->column->by_run)
        return;
    reader->column = reader->column->by_run;
    reader->segment_docs = state->clock.series->count;
    column_reader_bind(reader->blocks, reader->column);
    if (values_term_prefix(reader->source).len)
        column_reader_restrict(reader->blocks, reader->terms.run.first, reader->terms.run.count);
}

bool span_keys_load(Collector *collector, uint32_t window, Error *err)
{
    SpanState *state = collector->span_state;
    ValuesReader *reader = &state->by_run;
    if (state->key_window == NO_WINDOW)
        enter_runs(collector, state);
    uint32_t count = MIN(reader->segment_docs - window_base(window), (uint32_t)WINDOW_DOCS);
    DocBatch runs = {
        .window = window, .count = count, .offsets = window_all_offsets, .whole = true};
    bool are_ordinals = values_have_terms(reader->source);
    ColumnValues values;
    if (!(are_ordinals ? values_read_ordinals : values_read_keys)(reader, &runs, &values, err) ||
        !agg_reserve(collector->arena, &state->keys, values.count + 1, err) ||
        !agg_reserve(collector->arena, &state->key_starts, count + 1, err))
        return false;
    for (uint32_t i = 0; i < values.count; i++)
        state->keys.items[i] = are_ordinals ? values.ordinals[i] : values.keys[i];
    for (uint32_t run = 0, i = 0; run <= count; run++) {
        while (values.rows && i < values.count && values.rows[i] < run)
            i++;
        state->key_starts.items[run] = values.rows ? i : MIN(run, values.count);
    }
    state->key_window = window;
    return true;
}

/* The first row after `row` whose offset is at least `offset`, or the number of rows. */
static uint32_t row_reaching(const DocBatch *docs, uint32_t row, uint32_t offset)
{
    uint32_t end = docs->count;
    for (row++; row < end;) {
        uint32_t middle = row + (end - row) / 2;
        if (docs->offsets[middle] < offset)
            row = middle + 1;
        else
            end = middle;
    }
    return row;
}

AggSpans spans_of_batch(Collector *collector, const SeriesTable *series, const AggBatch *batch,
                        bool joins_gaps)
{
    SeriesSpanList *spans = &span_state(collector)->scratch;
    const uint16_t *offsets = batch->docs.offsets;
    uint32_t base = window_base(batch->docs.window);
    uint32_t run = series_run_of(series, base + offsets[0]);
    spans->len = 0;
    for (uint32_t row = 0; row < batch->docs.count;) {
        while (series->starts[run + 1] <= base + offsets[row])
            run++;
        uint32_t run_end = row_reaching(&batch->docs, row, series->starts[run + 1] - base);
        while (row < run_end) {
            uint32_t owner = agg_batch_owner(batch, NULL, row), first = row++;
            if (joins_gaps && !batch->owners)
                row = run_end;
            while (row < run_end && agg_batch_owner(batch, NULL, row) == owner &&
                   (joins_gaps || offsets[row] == offsets[row - 1] + 1))
                row++;
            vec_push(collector->arena, spans,
                     (SeriesSpan){run, base + offsets[first], base + offsets[row - 1] + 1,
                                  batch->first_owner + owner});
        }
    }
    return (AggSpans){spans->items, spans->len, agg_batch_owner_end(batch)};
}
