#include "collect/hit.h"

static bool comes_first(Sort sort, const Hit *a, const Hit *b)
{
    int order = sort_compare(sort, a->values, b->values);
    if (order)
        return order < 0;
    return a->shard != b->shard ? a->shard < b->shard : a->doc < b->doc;
}

HitList hit_list_merge(Sort sort, HitList a, HitList b, size_t limit, Arena *arena)
{
    if (a.len == 0 || b.len == 0)
        return (HitList){a.len ? a.items : b.items, MIN(a.len + b.len, limit)};
    HitList merged = {.len = MIN(a.len + b.len, limit)};
    merged.items = arena_alloc_raw(arena, merged.len * sizeof(Hit));
    for (size_t i = 0, from_a = 0, from_b = 0; i < merged.len; i++) {
        bool take_a = from_b == b.len ||
                      (from_a < a.len && comes_first(sort, &a.items[from_a], &b.items[from_b]));
        merged.items[i] = take_a ? a.items[from_a++] : b.items[from_b++];
    }
    return merged;
}
