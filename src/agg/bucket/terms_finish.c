/* Chooses a shard's buckets for `terms`. Keys here are numbers, or the ranks of terms. */
#include "agg/terms/breadth_first.h"
#include "agg/terms/keys.h"

static TermContest contest_of(const TermsAgg *agg)
{
    TermContest contest = {.winners = CONTEST_ALL, .size = (size_t)agg->shard_size};
    if (!agg_has_one_parent_bucket(&agg->base) || agg->min_doc_count == 0)
        return contest;
    if (bucket_order_is_by_most_docs(&agg->order))
        contest.winners = CONTEST_MOST_DOCS;
    else if (bucket_order_is_by_key(&agg->order) && agg->shard_min_doc_count <= 1)
        contest.winners = agg->order.items[0].ascending ? CONTEST_FIRST : CONTEST_LAST;
    return contest;
}

/* The first index from `from` with at least `least` documents, or `len`. */
SIMD_CLONES static size_t next_with(const uint32_t *counts, size_t from, size_t len, uint32_t least)
{
    enum { STRIDE = 32 };
    for (; from + STRIDE <= len && counts[from] < least; from += STRIDE) {
        uint32_t most = 0;
        for (size_t i = 0; i < STRIDE; i++)
            most = MAX(most, counts[from + i]);
        if (most >= least)
            break;
    }
    while (from < len && counts[from] < least)
        from++;
    return from;
}

static bool offer_counted(TermsRanking *best, const TermKeys *keys, const KeyCounts *counts,
                          int64_t *accepted_docs, Error *err)
{
    *accepted_docs = keys->is_filtered ? 0 : (int64_t)counts->total;
    for (size_t i = 0;; i++) {
        uint32_t least = terms_ranking_least(best);
        i = next_with(counts->counts, i, counts->len, keys->is_filtered ? 1 : least);
        if (i == counts->len)
            return true;
        int64_t key = key_counts_key(counts, i);
        if (!term_keys_accept(keys, key))
            continue;
        *accepted_docs += keys->is_filtered ? counts->counts[i] : 0;
        if (counts->counts[i] >= least && !terms_ranking_offer(best, key, counts, i, err))
            return false;
    }
}

/* Keys without documents differ in nothing else, so only the first few in key order can win. */
static void offer_empty(TermsRanking *best, const TermKeys *keys, const KeyCounts *counts)
{
    const KeyCounts *all = &keys->in_view;
    const BucketOrder *order = &best->agg->order;
    bool ascending = order->items[order->len - 1].ascending;
    for (size_t i = 0, offered = 0, index; i < all->len && offered < best->ranking.capacity; i++) {
        size_t at = ascending ? i : all->len - 1 - i;
        int64_t key = key_counts_key(all, at);
        if (all->counts[at] == 0 || !term_keys_accept(keys, key) ||
            key_counts_find(counts, key, &index) > 0)
            continue;
        bucket_ranking_offer(&best->ranking, key, 0, NULL);
        offered++;
    }
}

static bool fill_list(BucketList *list, const int64_t *chosen, size_t len, TermKeys *keys,
                      const KeyCounts *counts, AggFinish *finish, Error *err)
{
    bool is_breadth_first = ((const BoundTerms *)keys->bound)->is_breadth_first;
    list->keys = term_keys_kind(keys);
    for (size_t i = 0, index; i < len; i++) {
        Bucket *bucket =
            term_keys_add(keys, list, chosen[i], is_breadth_first ? NULL : counts, finish, err);
        if (!bucket)
            return false;
        if (is_breadth_first)
            bucket->doc_count = key_counts_find(counts, chosen[i], &index);
        bucket->known_error = list->error;
        list->other_count -= bucket->doc_count;
    }
    return true;
}

bool terms_finish(const BoundAgg *base, AggFinish *finish, AggSlots slots, void **result,
                  Error *err)
{
    const BoundTerms *bound = (const BoundTerms *)base;
    const TermsAgg *agg = (const TermsAgg *)base->agg;
    *result = NULL;
    if (base->shape.knowledge == SHAPE_UNMAPPED)
        return true;
    TermKeys *keys = term_keys_of(
        base, finish, (TermKeysSpec){&agg->filter, contest_of(agg), bound->visible}, err);
    size_t lookups = agg->order.has_metric                                ? SIZE_MAX
                     : agg->base.children.len && !bound->is_breadth_first ? (size_t)agg->shard_size
                                                                          : 0;
    KeyCounts counts;
    TermsRanking best = {0};
    int64_t accepted_docs;
    if (!keys || !term_keys_count(keys, finish, slots, lookups, finish->arena, &counts, err) ||
        !terms_ranking_init(&best, agg, key_counts_above(&counts, 0) + keys->in_view.len, finish,
                            finish->arena, err) ||
        !offer_counted(&best, keys, &counts, &accepted_docs, err))
        return false;
    offer_empty(&best, keys, &counts);

    BucketList *list;
    const int64_t *chosen = terms_ranking_end(&best, finish, &list, err);
    if (!chosen)
        return false;
    list->other_count = accepted_docs;
    *result = list;
    return fill_list(list, chosen, best.ranking.len, keys, &counts, finish, err) &&
           (!bound->is_breadth_first || breadth_first_finish(base, list, finish, slots, err));
}
