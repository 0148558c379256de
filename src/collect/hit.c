#include "collect/hit.h"
#include "base/map.h"
#include <stdlib.h>

bool hit_comes_first(Sort sort, const Hit *a, const Hit *b)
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
                      (from_a < a.len && hit_comes_first(sort, &a.items[from_a], &b.items[from_b]));
        merged.items[i] = take_a ? a.items[from_a++] : b.items[from_b++];
    }
    return merged;
}

static Str group_name(const SortValue *group)
{
    if (group->type == SORT_TERM)
        return group->term;
    /* No term of a string or an address has these bytes. */
    return group->type == SORT_NO_TERM ? STR("\xff")
                                       : (Str){(const char *)&group->key, sizeof group->key};
}

HitList hit_list_merge_groups(Sort sort, HitList a, HitList b, size_t limit, Arena *arena)
{
    if (a.len == 0 || b.len == 0)
        return hit_list_merge(sort, a, b, limit, arena);
    HitList all = hit_list_merge(sort, a, b, SIZE_MAX, arena);
    StrMap seen = {0};
    size_t kept = 0;
    for (size_t i = 0; i < all.len && kept < limit; i++) {
        str_map_entry(arena, &seen, group_name(&all.items[i].values[sort.len]));
        if (seen.len > kept)
            all.items[kept++] = all.items[i];
    }
    return (HitList){all.items, kept};
}

static int compare_hits(const void *a, const void *b, void *sort)
{
    return hit_comes_first(*(Sort *)sort, a, b) ? -1 : hit_comes_first(*(Sort *)sort, b, a);
}

void hit_list_sort(Sort sort, HitList hits)
{
    if (hits.len > 1)
        qsort_r(hits.items, hits.len, sizeof(Hit), compare_hits, &sort);
}

Hit hit_copy(const Hit *hit, size_t value_count, Arena *arena)
{
    SortValue *values = arena_copy(arena, hit->values, value_count * sizeof(SortValue));
    for (size_t i = 0; i < value_count; i++)
        values[i].term = arena_copy_str(arena, values[i].term);
    Hit copy = *hit;
    copy.values = values;
    return copy;
}
