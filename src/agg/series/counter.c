#include "agg/series/counter.h"
#include "base/breaker.h"
#include "base/clock.h"
#include <math.h>
#include <stdlib.h>

struct NotedSpan {
    uint32_t segment, from, end;
    uint32_t earlier; /* The owner's note before this one, plus one. */
};

bool counter_note(CounterNotes *notes, Collector *collector, AggSpans spans, Error *err)
{
    if (notes->spans.len + spans.len >= UINT32_MAX)
        return breaker_refuse(
            err, "rate", AGG_MEMORY_LABEL,
            (int64_t)((notes->spans.len + spans.len) * sizeof *notes->spans.items),
            (int64_t)((UINT32_MAX - 1) * sizeof *notes->spans.items));
    if (!agg_reserve(collector->arena, &notes->latest, spans.owner_end, err) ||
        !agg_reserve(collector->arena, &notes->spans, notes->spans.len + spans.len, err))
        return false;
    uint32_t segment = collector->run->segment_index;
    VEC_FOR_EACH(span, &spans) {
        uint32_t *latest = &notes->latest.items[span->owner];
        NotedSpan *last = *latest ? &notes->spans.items[*latest - 1] : NULL;
        if (last && last->segment == segment && last->end == span->from) {
            last->end = span->end;
            continue;
        }
        notes->spans.items[notes->spans.len++] =
            (NotedSpan){segment, span->from, span->end, *latest};
        *latest = (uint32_t)notes->spans.len;
    }
    return true;
}

typedef struct SegmentReader {
    ValuesReader values;
    SeriesClock clock;
} SegmentReader;

typedef struct CounterReader {
    const BoundAgg *bound;
    Arena *arena;
    SegmentReader **segments; /* NULL until used. */
    bool in_nanos;
    CounterHistory stretches; /* In no order. */
} CounterReader;

static CounterReader *create_reader(const BoundAgg *bound, Arena *arena)
{
    const ShardContext *shard = bound->plan->shard;
    const Field *time = mapping_field(shard->mapping, STR(SERIES_TIME_FIELD));
    CounterReader *reader = arena_new(arena, CounterReader);
    reader->bound = bound;
    reader->arena = arena;
    reader->segments = arena_array(arena, SegmentReader *, shard->view->len);
    reader->in_nanos = time && time->format.kind == VALUE_DATE_NANOS;
    return reader;
}

static SegmentReader *segment_reader(CounterReader *reader, uint32_t place)
{
    if (!reader->segments[place]) {
        const ViewSegment *segment = &reader->bound->plan->shard->view->items[place];
        SegmentReader *own = reader->segments[place] = arena_new(reader->arena, SegmentReader);
        own->values.source = &reader->bound->source;
        own->values.arena = reader->arena;
        values_enter(&own->values, segment);
        own->clock = series_clock(segment_series(segment->segment));
    }
    return reader->segments[place];
}

/* A document's greatest value is its sample. Those from `from` to `end` are not none. */
static CounterStretch stretch_of(SeriesClock *clock, uint32_t first_doc, ColumnValues values,
                                 uint32_t from, uint32_t end)
{
    const uint32_t *rows = values.rows;
    CounterStretch stretch = {
        .times = {series_clock_read(clock, first_doc + (rows ? rows[end - 1] : end - 1)),
                  series_clock_read(clock, first_doc + (rows ? rows[from] : from))},
        .first = values.doubles[end - 1],
        .last = values.doubles[end - 1]};
    for (uint32_t i = end - 1; i-- > from;) {
        if (rows && rows[i] == rows[i + 1])
            continue;
        if (UNLIKELY(values.doubles[i] < stretch.last))
            stretch.lost += stretch.last;
        stretch.last = values.doubles[i];
    }
    return stretch;
}

static bool read_span(CounterReader *reader, NotedSpan span, bool by_sample, Error *err)
{
    SegmentReader *segment = segment_reader(reader, span.segment);
    CounterHistory *stretches = &reader->stretches;
    while (span.from < span.end) {
        uint32_t offset = window_offset(span.from);
        DocBatch docs = {.window = window_of(span.from),
                         .count = MIN(span.end - span.from, WINDOW_DOCS - offset),
                         .offsets = window_all_offsets + offset};
        ColumnValues values;
        if (!values_read_doubles(&segment->values, &docs, &values, err) ||
            !agg_reserve(reader->arena, stretches, stretches->len + (by_sample ? docs.count : 1),
                         err) ||
            !task_check(reader->bound->plan->shard->task, err))
            return false;
        for (uint32_t from = 0, end; from < values.count; from = end) {
            end = by_sample ? from + 1 : values.count;
            while (end < values.count && values.rows && values.rows[end] == values.rows[from])
                end++;
            stretches->items[stretches->len++] =
                stretch_of(&segment->clock, span.from, values, from, end);
        }
        span.from += docs.count;
    }
    return true;
}

static int compare_stretches(const void *a, const void *b)
{
    return COMPARE(((const CounterStretch *)a)->times.min, ((const CounterStretch *)b)->times.min);
}

/* False if some overlap. */
static bool put_in_order(CounterHistory *history)
{
    if (history->len > 1)
        qsort(history->items, history->len, sizeof *history->items, compare_stretches);
    for (size_t i = 1; i < history->len; i++) {
        if (history->items[i].times.min < history->items[i - 1].times.max)
            return false;
    }
    return true;
}

static CounterStretch join(const CounterHistory *history)
{
    CounterStretch whole = history->items[0];
    for (size_t i = 1; i < history->len; i++) {
        CounterStretch next = history->items[i];
        whole.lost += next.lost + (next.first < whole.last ? whole.last : 0);
        whole.last = next.last;
        whole.times.max = next.times.max;
    }
    return whole;
}

static bool read_slots(CounterReader *reader, AggFinish *finish, AggSlots slots, NotesOf notes_of,
                       bool by_sample, Error *err)
{
    reader->stretches.len = 0;
    VEC_FOR_EACH(slot, &slots) {
        const CounterNotes *notes = notes_of(agg_slot_collector(finish, reader->bound->agg, *slot));
        uint32_t note = slot->owner < notes->latest.capacity ? notes->latest.items[slot->owner] : 0;
        for (; note; note = notes->spans.items[note - 1].earlier) {
            if (!read_span(reader, notes->spans.items[note - 1], by_sample, err))
                return false;
        }
    }
    return true;
}

bool counter_read(const BoundAgg *bound, AggFinish *finish, AggSlots slots, NotesOf notes_of,
                  CounterHistory *history, Error *err)
{
    void **memo = &finish->memos[bound->agg->id];
    CounterReader *reader = *memo ? *memo : (*memo = create_reader(bound, finish->lasting));
    if (!read_slots(reader, finish, slots, notes_of, false, err))
        return false;
    if (!put_in_order(&reader->stretches)) {
        if (!read_slots(reader, finish, slots, notes_of, true, err))
            return false;
        put_in_order(&reader->stretches);
    }
    if (reader->stretches.len == 0)
        return true;
    CounterStretch whole = join(&reader->stretches);
    if (reader->in_nanos)
        whole.times =
            (KeyRange){whole.times.min / NANOS_PER_MILLI, whole.times.max / NANOS_PER_MILLI};
    *history = (CounterHistory){arena_copy(finish->arena, &whole, sizeof whole), 1, 1};
    return true;
}

bool counter_merge(CounterHistory *history, const CounterHistory *other, Str agg_name, Arena *arena,
                   Error *err)
{
    VEC_FOR_EACH(stretch, other)
        vec_push(arena, history, *stretch);
    return put_in_order(history) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[rate] aggregation [%.*s] found the same series in several indices whose "
                     "times overlap",
                     STR_ARG(agg_name));
}

double counter_rise_per_milli(const CounterHistory *history)
{
    CounterStretch whole = history->len ? join(history) : (CounterStretch){0};
    if (whole.times.min == whole.times.max)
        return NAN;
    return (whole.last - whole.first + whole.lost) /
           ((double)whole.times.max - (double)whole.times.min);
}
