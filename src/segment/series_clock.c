#include "segment/series_clock.h"
#include "segment/column/block.h"

enum { CACHE_LINE = 64, PREFETCHED_MAX = 24 * CACHE_LINE };

/* Reads are too far apart for the processor to see that they go through the blocks in order. */
static void prefetch_next(NumberBlock block)
{
    uint64_t size = shape_size(block.head);
    for (uint64_t at = 0; at < MIN(size, (uint64_t)PREFETCHED_MAX); at += CACHE_LINE)
        __builtin_prefetch(block.payload + size + at);
}

/* A frame is one level line. */
static PieceLine line_of_frame(NumberBlock block)
{
    const NumberHead *head = block.head;
    return (PieceLine){.count = head->count,
                       .start = (uint64_t)head->base - head->step * line_height(0, 0),
                       .step = head->step,
                       .distances = {block.payload, head->bits}};
}

int64_t series_clock_read_slowly(SeriesClock *clock, uint32_t doc)
{
    const Column *column = clock->series->timestamps;
    if (window_of(doc) != clock->window) {
        WindowBlock block;
        clock->window = window_of(doc);
        bool is_plain =
            window_block_open(column, clock->window, &block) && window_block_is_plain(&block);
        clock->block = is_plain ? block.values : (NumberBlock){0};
        if (is_plain)
            prefetch_next(block.values);
    }
    const NumberHead *head = clock->block.head;
    int64_t time;
    if (!head)
        return column_first_key(column, doc, &time) ? time : column->bounds.min;
    if ((head->shape != SHAPE_PIECES && head->shape != SHAPE_FRAME) ||
        head->mapping != MAPPING_IDENTITY || head->exception_count)
        return number_block_get(clock->block, window_offset(doc));
    clock->line = head->shape == SHAPE_FRAME ? line_of_frame(clock->block)
                                             : pieces_line(clock->block, window_offset(doc));
    clock->line.first += window_base(clock->window);
    return piece_line_get(&clock->line, doc);
}

void series_clock_pace(SeriesClock *clock, uint32_t run)
{
    const SeriesTable *series = clock->series;
    double length = (double)series->times[run].max - (double)series->times[run].min;
    clock->paced_run = run;
    clock->pace = (series->starts[run + 1] - series->starts[run] - 1) / MAX(length, 1);
}

uint32_t series_clock_search(SeriesClock *clock, SeriesSpan span, uint32_t near, int64_t edge,
                             int64_t *time)
{
    /* `newer` is not older than the edge; `older` is, or is the end. */
    uint32_t newer = span.from, older = span.end;
    for (uint64_t step = 1; older - newer > 1; step = MIN(2 * step, (uint64_t)UINT32_MAX)) {
        if (near <= newer || near >= older)
            near = newer + (older - newer) / 2;
        int64_t found = series_clock_read(clock, near);
        if (found >= edge) {
            newer = near;
            near += (uint32_t)MIN(step, older - near);
        } else {
            older = near;
            near -= (uint32_t)MIN(step, near - newer);
            *time = found;
        }
    }
    return older;
}
