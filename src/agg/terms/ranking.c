#include "agg/terms/ranking.h"
#include "agg/bucket/terms.h"

enum { TRIAL_BYTES_MAX = 64 << 10 };

bool terms_ranking_init(TermsRanking *best, const TermsAgg *agg, size_t offers,
                        const AggFinish *finish, Arena *arena, Error *err)
{
    best->agg = agg;
    if (agg->order.has_metric) {
        best->trial = *finish;
        best->trial.arena = arena_create_child(arena);
        best->children = arena_array(arena, void *, agg->base.children.len);
    }
    return bucket_ranking_init(&best->ranking, &agg->order, (size_t)agg->shard_size, offers, arena,
                               err);
}

uint32_t terms_ranking_least(const TermsRanking *best)
{
    const TermsAgg *agg = best->agg;
    bool loses_ties = agg->order.len == 2 && agg->order.items[1].ascending;
    int64_t least = MAX(best->ranking.least_count + loses_ties, agg->shard_min_doc_count);
    return (uint32_t)MIN(MAX(least, 1), UINT32_MAX);
}

bool terms_ranking_offer(TermsRanking *best, int64_t place, const KeyCounts *counts, size_t index,
                         Error *err)
{
    const BucketOrder *order = &best->agg->order;
    if (order->has_metric) {
        if (arena_size(best->trial.arena) > TRIAL_BYTES_MAX)
            arena_reset(best->trial.arena);
        if (!bucket_order_finish_metrics(order, &best->trial, key_counts_slots(counts, index),
                                         best->children, err) ||
            !task_check(best->trial.plan->shard->task, err))
            return false;
    }
    bucket_ranking_offer(&best->ranking, place, counts->counts[index], best->children);
    return true;
}

/* The most documents that a bucket which the shard cut may have. */
static int64_t cut_error(const TermsRanking *best)
{
    const TermsAgg *agg = best->agg;
    if (best->ranking.len < (size_t)agg->shard_size || bucket_order_is_by_key(&agg->order))
        return 0;
    return bucket_order_is_by_most_docs(&agg->order) ? best->ranking.least_count : -1;
}

const int64_t *terms_ranking_end(TermsRanking *best, AggFinish *finish, BucketList **list,
                                 Error *err)
{
    const TermsAgg *agg = best->agg;
    if (agg->order.has_metric)
        arena_free(best->trial.arena);
    int64_t *places = bucket_ranking_end(&best->ranking);
    size_t len = best->ranking.len;
    size_t certain = agg->min_doc_count <= 1 ? MIN(len, (size_t)agg->size) : 0;
    if (!(*list = bucket_list_create(&agg->base, finish, len, certain, err)))
        return NULL;
    (*list)->error = cut_error(best);
    sort_keys(places, len, 0, (int64_t *)(*list)->items);
    return places;
}
