#include "search/partial.h"
#include <math.h>
#include <stdlib.h>

SearchPartial search_partial_empty(void)
{
    return (SearchPartial){.max_score = NAN};
}

SearchPartial search_partial_of_failure(const Error *failure, Arena *arena)
{
    SearchPartial partial = search_partial_empty();
    partial.shards = 1;
    vec_push(arena, &partial.failures, arena_copy(arena, failure, sizeof *failure));
    return partial;
}

/* In pairs, so that each hit is copied once for each level and not once for each part. */
static HitList merge_hits(const SearchRequest *request, const SearchPartial *parts, size_t count,
                          size_t size, Arena *arena)
{
    if (count <= 1)
        return count ? parts[0].hits : (HitList){0};
    /* A long page is held for as long as its client reads, and the levels below must not be. */
    Arena *scratch = count > 2 && size >= SEARCH_LONG_PAGE_HITS ? arena_create_child(arena) : arena;
    HitList left = merge_hits(request, parts, count / 2, size, scratch);
    HitList right = merge_hits(request, parts + count / 2, count - count / 2, size, scratch);
    HitList merged = (request->collapse ? hit_list_merge_groups : hit_list_merge)(
        request->sort, left, right, size, scratch);
    if (scratch != arena) {
        merged.items = arena_copy(arena, merged.items, merged.len * sizeof(Hit));
        arena_free(scratch);
    }
    return merged;
}

int shard_order(int left, Str left_index, int right, Str right_index)
{
    int order = COMPARE(left, right);
    if (!order)
        order = str_compare(index_without_cluster(left_index), index_without_cluster(right_index));
    if (!order)
        order = COMPARE(str_find(right_index, ':') == STR_NOT_FOUND,
                        str_find(left_index, ':') == STR_NOT_FOUND);
    return order ? order : str_compare(left_index, right_index);
}

static int compare_failures(const void *a, const void *b)
{
    const Error *left = *(const Error *const *)a, *right = *(const Error *const *)b;
    return shard_order(left->shard, str_from(left->index), right->shard, str_from(right->index));
}

static int compare_profiles(const void *a, const void *b)
{
    const ShardProfile *left = *(const ShardProfile *const *)a;
    const ShardProfile *right = *(const ShardProfile *const *)b;
    return shard_order(left->shard, left->index, right->shard, right->index);
}

/* As a search lists its shards, whichever nodes held them. */
static void order_by_shard(SearchPartial *partial)
{
    if (partial->failures.len > 1)
        qsort(partial->failures.items, partial->failures.len, sizeof(Error *), compare_failures);
    if (partial->profiles.len > 1)
        qsort(partial->profiles.items, partial->profiles.len, sizeof(ShardProfile *),
              compare_profiles);
}

bool search_partials_merge(const SearchRequest *request, SearchPartial *parts, size_t count,
                           size_t size, Arena *arena, SearchPartial *merged, Error *err)
{
    *merged = search_partial_empty();
    merged->hits = merge_hits(request, parts, count, size, arena);
    VEC(AggPartial *) aggs = {0};
    for (const SearchPartial *part = parts; part < parts + count; part++) {
        if (!sort_kinds_merge(request->sort, &merged->sort_kinds, part->sort_kinds, err))
            return false;
        merged->total += part->total;
        merged->max_score = fmaxf(merged->max_score, part->max_score);
        merged->timed_out |= part->timed_out;
        merged->terminated_early |= part->terminated_early;
        VEC_FOR_EACH(profile, &part->profiles)
            vec_push(arena, &merged->profiles, *profile);
        merged->shards += part->shards;
        VEC_FOR_EACH(failure, &part->failures)
            vec_push(arena, &merged->failures, *failure);
        if (!merged->suggest)
            merged->suggest = part->suggest;
        else if (part->suggest && !suggest_partial_merge(request->suggest, merged->suggest,
                                                         part->suggest, arena, err))
            return false;
        if (part->aggs)
            vec_push(arena, &aggs, part->aggs);
    }
    order_by_shard(merged);
    if (aggs.len == 0)
        return true;
    merged->aggs = aggs.len == 1
                       ? aggs.items[0]
                       : agg_partials_merge(request->aggs, aggs.items, aggs.len, arena, err);
    return merged->aggs != NULL;
}
