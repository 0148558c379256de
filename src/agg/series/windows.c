#include "agg/series/windows.h"

/* Picking a value out of a block costs about as much as unpacking this many. */
enum { PICK_COST = 4 };

bool span_walk_next(SpanWalk *walk, WindowPart parts[WINDOW_PARTS_MAX])
{
    if (walk->rest.len == 0)
        return false;
    walk->window = window_of(walk->rest.items->from + walk->taken);
    const SeriesSpan *span = walk->rest.items, *last = span + walk->rest.len;
    uint32_t base = window_base(walk->window), end = base + WINDOW_DOCS;
    uint32_t taken = walk->taken, reached = base;
    size_t len = 0;
    while (span < last && len < WINDOW_PARTS_MAX) {
        uint32_t from = span->from + taken;
        if (from < reached || from >= end)
            break;
        reached = MIN(span->end, end);
        parts[len++] = (WindowPart){from - base, reached - base, span->owner};
        taken = reached < span->end ? reached - span->from : 0;
        span += taken == 0;
    }
    walk->rest.items = span;
    walk->rest.len = (size_t)(last - span);
    walk->taken = taken;
    walk->items = parts;
    walk->len = len;
    return true;
}

static uint32_t count_docs(const SpanWalk *walk)
{
    uint32_t count = 0;
    VEC_FOR_EACH(part, walk)
        count += part->end - part->from;
    return count;
}

/* Makes each part's `from` and `end` rows of the batch. */
static DocBatch list_docs(SpanWalk *walk, uint16_t offsets[WINDOW_OFFSETS_MAX])
{
    DocBatch docs = {.window = walk->window, .offsets = offsets};
    VEC_FOR_EACH(part, walk) {
        uint32_t len = part->end - part->from;
        memcpy(offsets + docs.count, window_all_offsets + part->from, len * sizeof *offsets);
        part->from = docs.count;
        part->end = docs.count += len;
    }
    return docs;
}

/* The place of the first value of `row` or a later one. */
static uint32_t place_of_row(ColumnValues values, uint32_t row)
{
    uint32_t place = 0;
    for (uint32_t end = values.count; place < end;) {
        uint32_t middle = place + (end - place) / 2;
        if (values.rows[middle] < row)
            place = middle + 1;
        else
            end = middle;
    }
    return place;
}

bool span_walk_read(SpanWalk *walk, ValuesReader *reader, ValuesRead read, ColumnValues *values,
                    Error *err)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t all = MIN(reader->segment_docs - window_base(walk->window), (uint32_t)WINDOW_DOCS);
    DocBatch docs = {
        .window = walk->window, .count = all, .offsets = window_all_offsets, .whole = true};
    if (count_docs(walk) * PICK_COST < all)
        docs = list_docs(walk, offsets);
    if (!read(reader, &docs, values, err))
        return false;
    for (size_t i = 0; values->rows && i < walk->len; i++) {
        walk->items[i].from = place_of_row(*values, walk->items[i].from);
        walk->items[i].end = place_of_row(*values, walk->items[i].end);
    }
    return true;
}

static bool collect_window(Collector *collector, SpanWalk *walk, Error *err)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t owners[WINDOW_DOCS], least = UINT32_MAX, most = 0;
    WindowBits bits;
    window_clear(&bits);
    VEC_FOR_EACH(part, walk) {
        window_add_range(&bits, part->from, part->end);
        least = MIN(least, part->owner);
        most = MAX(most, part->owner);
    }
    AggBatch batch = {.docs = list_docs(walk, offsets),
                      .first_owner = least,
                      .owner_span = most - least + 1,
                      .owners = least < most ? owners : NULL};
    batch.docs.bits = collector->run->window_docs = &bits;
    batch.docs.whole = batch.docs.count == view_window_docs(collector->run->segment, walk->window);
    for (size_t i = 0; batch.owners && i < walk->len; i++) {
        for (uint32_t row = walk->items[i].from; row < walk->items[i].end; row++)
            owners[row] = walk->items[i].owner - least;
    }
    bool ok = collector->agg->type->collect(collector, &batch, err);
    collector->run->window_docs = NULL;
    return ok && task_check(collector->run->plan->shard->task, err);
}

bool spans_collect_as_batches(Collector *collector, AggSpans spans, Error *err)
{
    WindowPart parts[WINDOW_PARTS_MAX];
    for (SpanWalk walk = {.rest = spans}; span_walk_next(&walk, parts);) {
        if (!collect_window(collector, &walk, err))
            return false;
    }
    return true;
}

bool spans_collect_ends(Collector *collector, AggSpans spans, uint32_t count, bool newest,
                        Error *err)
{
    SeriesSpanList *ends = &collector->span_state->scratch;
    if (!agg_reserve(collector->arena, ends, spans.len, err))
        return false;
    for (size_t i = 0; i < spans.len; i++) {
        SeriesSpan span = spans.items[i];
        uint32_t spare = span.end - span.from - MIN(count, span.end - span.from);
        span.from += newest ? 0 : spare;
        span.end -= newest ? spare : 0;
        ends->items[i] = span;
    }
    spans.items = ends->items;
    return spans_collect_as_batches(collector, spans, err);
}
