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
