#include "shard/narrow.h"

static bool narrow_segment(const ViewSegment *segment, Narrower narrow, void *context, Arena *arena,
                           ViewSegment *narrowed, Error *err)
{
    uint32_t windows = window_count(segment->doc_count);
    WindowBits *live = arena_try_alloc_raw(arena, windows * sizeof *live, "narrowed view", err);
    if (!live)
        return false;
    for (uint32_t window = 0; window < windows; window++)
        view_live_window(segment, window, &live[window]);
    if (!narrow(context, segment, live, err))
        return false;
    narrowed->live_count = 0;
    for (uint32_t window = 0; window < windows; window++)
        narrowed->live_count += window_population(&live[window]);
    if (narrowed->live_count < segment->live_count)
        narrowed->live = live;
    return true;
}

const View *view_narrow(const View *view, Narrower narrow, void *context, Arena *arena, Error *err)
{
    View *narrowed = arena_alloc(arena, sizeof *view + view->len * sizeof(ViewSegment));
    narrowed->len = view->len;
    for (size_t i = 0; i < view->len; i++) {
        narrowed->items[i] = view->items[i];
        if (!narrow_segment(&view->items[i], narrow, context, arena, &narrowed->items[i], err))
            return NULL;
    }
    return narrowed;
}

/* The offsets of the window at `first` whose documents lie below `doc`. */
static void fill_below(WindowBits *bits, uint32_t first, uint32_t doc)
{
    window_fill(bits, doc <= first ? 0 : MIN(doc - first, (uint32_t)WINDOW_DOCS));
}

static bool keep_range(void *context, const ViewSegment *segment, WindowBits *live,
                       Error *err UNUSED)
{
    const uint32_t *range = context;
    for (uint32_t window = 0; window < window_count(segment->doc_count); window++) {
        uint32_t first = segment->base + window_base(window);
        WindowBits below;
        if (first >= range[1] || first + WINDOW_DOCS <= range[0]) {
            window_clear(&live[window]);
        } else if (first < range[0] || first + WINDOW_DOCS > range[1]) {
            fill_below(&below, first, range[0]);
            window_and_not(&live[window], &below);
            fill_below(&below, first, range[1]);
            window_and(&live[window], &below);
        }
    }
    return true;
}

const View *view_narrow_to_range(const View *view, uint32_t from, uint32_t end, Arena *arena,
                                 Error *err)
{
    return view_narrow(view, keep_range, (uint32_t[]){from, end}, arena, err);
}

uint32_t view_doc_count(const View *view)
{
    const ViewSegment *last = view->len ? &view->items[view->len - 1] : NULL;
    return last ? last->base + last->doc_count : 0;
}
