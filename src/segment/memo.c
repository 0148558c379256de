#include "segment/memo.h"
#include "segment/state.h"

typedef struct SegmentMemo {
    const struct SegmentMemo *next;
    const void *key, *data;
} SegmentMemo;

const void *segment_memo_find(const Segment *segment, const void *key)
{
    for (const SegmentMemo *memo = atomic_load(&segment->memos); memo; memo = memo->next)
        if (memo->key == key)
            return memo->data;
    return NULL;
}

const void *segment_memo_keep(Segment *segment, const void *key, const void *data, size_t size)
{
    Arena *arena = arena_create_child(segment->root->arena);
    SegmentMemo *memo = arena_new(arena, SegmentMemo);
    *memo = (SegmentMemo){atomic_load(&segment->memos), key, arena_copy(arena, data, size)};
    while (!atomic_compare_exchange_weak(&segment->memos, &memo->next, memo))
        ;
    return memo->data;
}
