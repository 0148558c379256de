#include "agg/terms/breadth_first.h"
#include "agg/replay/replay.h"

enum {
    /* A window is crowded with this many values beyond one for each document. */
    CROWDED_VALUES = 4096,
    /* Under a parent with many buckets each has a replay of its own, which asks for more. */
    CROWDED_VALUES_PER_DOC = 32,
    TERMS_PER_KEPT_BUCKET = 32,
    SIEVE_SIZE = 1 << 14,
};

static bool has_crowded_window(const Column *column, uint32_t docs, uint32_t least_per_doc)
{
    for (uint32_t window = 0; !column->single && window < window_count(docs); window++) {
        BlockSummary block;
        if (column_summary(column, window, &block) &&
            block.value_count - block.doc_count > CROWDED_VALUES &&
            block.value_count / least_per_doc > block.doc_count)
            return true;
    }
    return false;
}

bool breadth_first_pays(const BoundAgg *bound)
{
    const TermsAgg *agg = (const TermsAgg *)bound->agg;
    if (agg->base.children.len == 0 || agg->order.has_metric)
        return false;
    bool is_one_list = agg_has_one_parent_bucket(&agg->base), has_buckets_below = false;
    if (is_one_list && agg->asks_breadth_first)
        return true;
    VEC_FOR_EACH(child, &agg->base.children)
        has_buckets_below |= (*child)->type->family == AGG_MULTI_BUCKET;
    VEC_FOR_EACH(segment, bound->plan->shard->view) {
        const SegmentField *field = values_segment_field(&bound->source, segment);
        if (!field)
            continue;
        if (has_crowded_window(field->column, segment->doc_count,
                               is_one_list ? 1 : CROWDED_VALUES_PER_DOC))
            return true;
        /* A dimension is cheaper by whole series, which needs the children at once. */
        if (is_one_list && has_buckets_below && field->terms && !field->column->by_run &&
            field->terms->count / TERMS_PER_KEPT_BUCKET > agg->shard_size)
            return true;
    }
    return false;
}

static bool find_chosen(Collector *base, const BucketList *list, Error *err)
{
    TermsCollector *collector = (TermsCollector *)base;
    if (!agg_reserve(base->arena, &collector->chosen, list->len, err) ||
        !agg_reserve(base->arena, &collector->chosen_places, list->len, err) ||
        !agg_reserve(base->arena, &collector->is_chosen, SIEVE_SIZE, err))
        return false;
    VEC_FOR_EACH(key, &collector->chosen)
        collector->is_chosen.items[*key & (SIEVE_SIZE - 1)] = false;
    collector->chosen.len = 0;
    collector->list_len = list->len;
    for (uint32_t place = 0; place < list->len; place++) {
        int64_t key = list->items[place].key;
        uint32_t ordinal;
        if (list->keys == BUCKET_KEYS_TERM) {
            if (!values_terms_find(&base->values.terms, list->items[place].term, &ordinal))
                continue;
            key = ordinal;
        }
        collector->is_chosen.items[key & (SIEVE_SIZE - 1)] = true;
        collector->chosen_places.items[collector->chosen.len] = place;
        collector->chosen.items[collector->chosen.len++] = key;
    }
    return true;
}

static bool collect_chosen(Collector *base, const AggBatch *batch, Error *err)
{
    TermsCollector *collector = (TermsCollector *)base;
    bool has_terms = values_have_terms(&base->bound->source);
    ColumnValues values;
    if (!(has_terms ? values_read_ordinals : values_read_keys)(&base->values, &batch->docs, &values,
                                                               err) ||
        !agg_reserve(base->arena, &collector->rows, values.count, err) ||
        !agg_reserve(base->arena, &collector->places, values.count, err))
        return false;
    KeyIndexes found = {0, collector->rows.items, collector->places.items, 0,
                        (uint32_t)collector->list_len};
    for (uint32_t i = 0; i < values.count; i++) {
        int64_t key = has_terms ? values.ordinals[i] : values.keys[i];
        size_t at;
        if (!collector->is_chosen.items[key & (SIEVE_SIZE - 1)] ||
            !sorted_keys_find(collector->chosen.items, collector->chosen.len, key, &at))
            continue;
        collector->rows.items[found.count] = values.rows ? values.rows[i] : i;
        collector->places.items[found.count++] = collector->chosen_places.items[at];
    }
    return bucket_table_collect_indexes((BucketTable *)base, batch, found, err);
}

bool breadth_first_finish(const BoundAgg *bound, BucketList *list, AggFinish *finish,
                          AggSlots slots, Error *err)
{
    return replay_slots(&(Replay){bound, list, find_chosen, collect_chosen}, slots, finish, err);
}
