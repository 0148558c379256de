#include "shard/view.h"
#include "base/memory.h"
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
