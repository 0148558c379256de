#include "shard/segment_list.h"
#include "shard/state.h"

static bool view_has(const View *view, const Segment *segment)
{
    VEC_FOR_EACH(item, view)
        if (item->segment == segment)
            return true;
    return false;
}

SegmentSummaries shard_list_segments(Shard *shard, Arena *arena)
{
    SegmentSummaries list = {0};
    shard_lock(shard);
    while (shard->flushing)
        shard_wait(shard);
    View *view = view_retain(shard->latest);
    for (size_t i = 0; i < view->len; i++)
        vec_push(arena, &list,
                 (SegmentSummary){.committed = shard->parts.items[i]->synced,
                                  .searchable = view_has(shard->visible, view->items[i].segment)});
    shard_unlock(shard);
    for (size_t i = 0; i < list.len; i++) {
        list.items[i].docs = view_count_with_nested(&view->items[i]);
        list.items[i].bytes = (int64_t)segment_file_size(segment_file(view->items[i].segment));
    }
    view_release(view);
    return list;
}
