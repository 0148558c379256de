#include "agg/buckets/fixed.h"

bool fixed_enter(FixedCollector *collector, size_t bucket_count, FixedMatch match, Error *err)
{
    collector->match = match;
    collector->window = NO_WINDOW;
    collector->sets.len = bucket_count;
    return bucket_table_enter(&collector->table, (KeyRange){0, (int64_t)bucket_count - 1}, false,
                              err) &&
           agg_reserve(collector->table.base.arena, &collector->sets, bucket_count, err);
}

const WindowBits *fixed_match(FixedCollector *collector, uint32_t window)
{
    if (collector->window != window) {
        collector->window = window;
        VEC_FOR_EACH(set, &collector->sets)
            *set = *collector->table.base.run->window_docs;
        collector->match(collector, window, collector->sets.items);
    }
    return collector->sets.items;
}

bool fixed_collect(Collector *base, const AggBatch *batch, Error *err)
{
    fixed_match((FixedCollector *)base, batch->docs.window);
    return values_check_batch(&base->values, &batch->docs, err) &&
           fixed_collect_sets((FixedCollector *)base, batch, err);
}

bool fixed_collect_sets(FixedCollector *collector, const AggBatch *batch, Error *err)
{
    for (size_t i = 0; i < collector->sets.len; i++) {
        const WindowBits *set = &collector->sets.items[i];
        if (!window_is_empty(set) &&
            !bucket_table_collect_subset(&collector->table, batch, set, (int64_t)i, err))
            return false;
    }
    return true;
}

bool fixed_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                  Error *err)
{
    *result = bucket_list_of_slots(bound->agg, finish, slots, KEY_RANGE_ALL, err);
    return *result != NULL;
}

bool single_bucket_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    Bucket bucket = bucket_list_get(result, 0);
    return bucket_render_content(agg, &bucket, render, err);
}

bool single_bucket_metric(const Agg *agg, const void *result, Str key, double *value)
{
    *value = (double)agg_scaled_count(agg, bucket_list_get(result, 0).doc_count);
    return key.len == 0 || str_is(key, "doc_count");
}
