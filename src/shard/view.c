#include "shard/view.h"
#include "base/memory.h"
#include "segment/level.h"
#include "shard/disclosure.h"
#include "shard/live_docs.h"

View *view_retain(View *view)
{
    atomic_fetch_add(&view->references, 1);
    return view;
}

void view_release(View *view)
{
    if (!view || atomic_fetch_sub(&view->references, 1) != 1)
        return;
    for (size_t i = 0; i < view->len; i++) {
        segment_release(view->items[i].segment);
        live_docs_release(view->items[i].live_owner);
    }
    free(view);
}

const ViewSegment *view_segment_holding(const View *view, uint32_t doc)
{
    size_t low = 0, high = view->len;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (view->items[middle].base <= doc)
            low = middle;
        else
            high = middle;
    }
    return &view->items[low];
}

const View *view_of_level(const View *view, Str path, Arena *arena)
{
    View *levels = arena_alloc(arena, sizeof *levels + view->len * sizeof(ViewSegment));
    levels->len = view->len;
    for (uint32_t i = 0, base = 0; i < view->len; base += levels->items[i++].doc_count) {
        const Segment *level = segment_level(view->items[i].segment, path);
        levels->items[i] = disclosed_level(&view->items[i], level, arena);
        levels->items[i].base = base;
    }
    return levels;
}

DocCounts view_count_with_nested(const ViewSegment *segment)
{
    uint64_t all = segment->doc_count + segment_nested_count(segment->segment, NULL);
    uint64_t live = segment->live_count + segment_nested_count(segment->segment, segment->live);
    return (DocCounts){(int64_t)live, (int64_t)(all - live)};
}

static void release(void *view)
{
    view_release(view);
}

void view_release_with(View *view, Arena *arena)
{
    arena_defer(arena, release, view);
}
