#include "agg/buckets/list.h"
#include "agg/wire.h"
#include <stdlib.h>

BucketList *bucket_list_create(const Agg *agg, AggFinish *finish, size_t capacity, size_t certain,
                               Error *err)
{
    if (agg->type->family == AGG_MULTI_BUCKET && agg_shows_all_buckets(agg->parent)) {
        finish->certain_buckets += (int64_t)certain;
        if (!agg_check_bucket_count(finish->certain_buckets, finish->plan->max_buckets, err))
            return NULL;
    }
    BucketList *list = arena_new(finish->arena, BucketList);
    list->shards = 1;
    list->items = agg_raw_array(finish->arena, Bucket, capacity, err);
    return list->items ? list : NULL;
}

bool bucket_list_add(BucketList *list, const Agg *agg, AggFinish *finish, const KeyCounts *counts,
                     size_t index, Error *err)
{
    Bucket *bucket = &list->items[list->len++];
    *bucket = (Bucket){.key = key_counts_key(counts, index), .doc_count = counts->counts[index]};
    if (agg->children.len == 0)
        return true;
    OpenBucket open = {agg, bucket->key, finish->open_bucket};
    finish->open_bucket = &open;
    bool ok = agg_finish_list(finish, agg->children, key_counts_slots(counts, index),
                              &bucket->children, err);
    finish->open_bucket = open.outer;
    return ok;
}

static bool is_kept(const KeyCounts *counts, size_t index, KeyRange kept)
{
    int64_t key = key_counts_key(counts, index);
    return counts->counts[index] > 0 && key >= kept.min && key <= kept.max;
}

bool key_counts_of_slots(KeyCounts *counts, const Agg *agg, AggFinish *finish, AggSlots slots,
                         size_t lookups, Error *err)
{
    PageRefs pages = {0};
    return pages_of_slots(finish->runs, agg, slots, finish->arena, &pages, err) &&
           key_counts_join(counts, pages, NULL, agg->children.len ? lookups : 0, finish->arena,
                           err);
}

BucketList *bucket_list_of_slots(const Agg *agg, AggFinish *finish, AggSlots slots, KeyRange kept,
                                 Error *err)
{
    KeyCounts counts;
    if (!key_counts_of_slots(&counts, agg, finish, slots, SIZE_MAX, err))
        return NULL;
    size_t len = 0;
    for (size_t i = 0; i < counts.len; i++)
        len += is_kept(&counts, i, kept);
    BucketList *list = bucket_list_create(agg, finish, len, agg->drops_buckets ? 0 : len, err);
    for (size_t i = 0; list && i < counts.len; i++) {
        if (is_kept(&counts, i, kept) && !bucket_list_add(list, agg, finish, &counts, i, err))
            return NULL;
    }
    return list;
}

static int compare_buckets(const Bucket *a, const Bucket *b)
{
    return a->key != b->key ? COMPARE(a->key, b->key) : str_compare(a->term, b->term);
}

/* Merges the ascending runs [starts[i], starts[i + 1]) of `from` pairwise until one is left, and
 * returns the array that holds it. Equal buckets keep their order. */
static Bucket **merge_runs(Bucket **from, Bucket **to, size_t *starts, size_t runs)
{
    for (; runs > 1; runs = DIV_CEIL(runs, 2)) {
        for (size_t run = 0; run < runs; run += 2) {
            size_t left = starts[run], middle = starts[run + 1], end = starts[MIN(run + 2, runs)];
            starts[run / 2] = left;
            for (size_t out = left, right = middle; out < end; out++) {
                bool takes_left = right == end ||
                                  (left < middle && compare_buckets(from[left], from[right]) <= 0);
                to[out] = from[takes_left ? left++ : right++];
            }
        }
        starts[DIV_CEIL(runs, 2)] = starts[runs];
        Bucket **merged = to;
        to = from;
        from = merged;
    }
    return from;
}

static BucketList merge_totals(BucketList *const *lists, size_t count)
{
    BucketList merged = {0};
    for (size_t i = 0; i < count; i++) {
        merged.len += lists[i]->len;
        merged.keys = MAX(merged.keys, lists[i]->keys);
        merged.shards += lists[i]->shards;
        merged.other_count += lists[i]->other_count;
        merged.error =
            merged.error < 0 || lists[i]->error < 0 ? -1 : merged.error + lists[i]->error;
    }
    return merged;
}

static Bucket **sort_buckets(BucketList *const *lists, size_t count, const BucketList *merged,
                             Arena *arena, Error *err)
{
    Bucket **all = agg_raw_array(arena, Bucket *, 2 * merged->len, err);
    if (!all)
        return NULL;
    size_t *starts = arena_array(arena, size_t, count + 1), len = 0;
    for (size_t i = 0; i < count; i++) {
        VEC_FOR_EACH(bucket, lists[i]) {
            if (merged->keys == BUCKET_KEYS_REAL && lists[i]->keys == BUCKET_KEYS_LONG)
                bucket->key = key_from_double((double)bucket->key);
            all[len++] = bucket;
        }
        starts[i + 1] = len;
    }
    return merge_runs(all, all + len, starts, count);
}

bool bucket_list_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                       void **result, Error *err)
{
    BucketList *const *lists = (BucketList *const *)parts;
    BucketList *merged = arena_new(arena, BucketList);
    *merged = merge_totals(lists, count);
    size_t total = merged->len;
    Bucket **sorted = sort_buckets(lists, count, merged, arena, err);
    if (!sorted || !(merged->items = agg_raw_array(arena, Bucket, total, err)))
        return false;
    VEC(void **) children = {0};
    merged->len = 0;
    for (size_t i = 0; i < total;) {
        Bucket *bucket = &merged->items[merged->len++];
        *bucket = (Bucket){.key = sorted[i]->key, .term = sorted[i]->term};
        children.len = 0;
        do {
            bucket->doc_count += sorted[i]->doc_count;
            bucket->known_error += sorted[i]->known_error;
            vec_push(arena, &children, sorted[i]->children);
        } while (++i < total && compare_buckets(sorted[i], bucket) == 0);
        if (!agg_merge_lists(agg->children, children.items, children.len, arena, &bucket->children,
                             err))
            return false;
    }
    *result = merged;
    return true;
}

void bucket_list_transfer(const Agg *agg, BucketList *list, BucketRules rules, Transfer *t)
{
    transfer_up_to(t, &list->keys, BUCKET_KEYS_TERM);
    transfer_require(t, rules.has_value_keys || list->keys == rules.keys);
    transfer_up_to(t, &list->shards, UINT32_MAX);
    transfer_signed_count(t, &list->other_count);
    transfer_signed_count(t, &list->error);
    transfer_list(t, list, SIZE_MAX);
    for (size_t i = 0; i < list->len && transfer_ok(t); i++) {
        Bucket *bucket = &list->items[i];
        transfer_near(t, &bucket->key, i ? bucket[-1].key : 0);
        transfer_str(t, &bucket->term);
        transfer_count(t, &bucket->doc_count);
        transfer_signed_count(t, &bucket->known_error);
        if (transfer_reads(t))
            transfer_require(t, bucket->key >= rules.range.min && bucket->key <= rules.range.max &&
                                    (i == 0 || compare_buckets(bucket - 1, bucket) <= 0) &&
                                    (!rules.accepts_term || rules.accepts_term(agg, bucket->term)));
        agg_transfer_list(t, agg->children, &bucket->children);
    }
}

void bucket_result_transfer(const Agg *agg, void **result, BucketRules rules, Transfer *t)
{
    bucket_list_transfer(agg, transfer_object(t, result, sizeof(BucketList)), rules, t);
}

void value_buckets_transfer(const Agg *agg, void **result, Transfer *t)
{
    bucket_result_transfer(agg, result,
                           (BucketRules){.has_value_keys = true, .range = KEY_RANGE_ALL}, t);
}

void placed_buckets_transfer(const Agg *agg, void **result, Transfer *t)
{
    bucket_result_transfer(agg, result, (BucketRules){.range = KEY_RANGE_ALL}, t);
}

static int compare_bucket_items(const void *a, const void *b)
{
    return compare_buckets(a, b);
}

void bucket_list_sort(BucketList *list)
{
    if (list->len > 1)
        qsort(list->items, list->len, sizeof(Bucket), compare_bucket_items);
}

static int compare_key_to_bucket(const void *key, const void *bucket)
{
    return COMPARE(*(const int64_t *)key, ((const Bucket *)bucket)->key);
}

Bucket bucket_list_get(const BucketList *list, int64_t key)
{
    const Bucket *found =
        list ? bsearch(&key, list->items, list->len, sizeof(Bucket), compare_key_to_bucket) : NULL;
    return found ? *found : (Bucket){.key = key};
}

bool bucket_render_content(const Agg *agg, const Bucket *bucket, AggRender *render, Error *err)
{
    json_put_int(render->out, "doc_count", agg_scaled_count(agg, bucket->doc_count));
    return agg_render_list(render, agg->children, bucket->children, err);
}

void bucket_render_open(JsonWriter *out, Str key, bool keyed)
{
    if (keyed)
        json_key_str(out, key);
    json_begin_object(out);
    if (!keyed)
        json_put_string(out, "key", key);
}

bool bucket_render_close(const Agg *agg, const Bucket *bucket, AggRender *render, Error *err)
{
    if (!agg_render_count_bucket(render, err) || !bucket_render_content(agg, bucket, render, err))
        return false;
    json_end_object(render->out);
    return true;
}

void bucket_list_render_begin(JsonWriter *out, bool keyed)
{
    (keyed ? json_put_object : json_put_array)(out, "buckets");
}

void bucket_list_render_end(JsonWriter *out, bool keyed)
{
    (keyed ? json_end_object : json_end_array)(out);
}
