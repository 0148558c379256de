/* Chooses a shard's buckets for `terms`. Keys here are numbers, or the ranks of terms. */
#include "agg/bucket/terms.h"
#include "agg/buckets/term_ranks.h"

enum { TRIAL_BYTES_MAX = 64 << 10 };

typedef VEC(int64_t) SortedKeys;

typedef struct TermsMemo {
    bool has_terms;
    TermRanks ranks;
    SortedKeys included, excluded;
    SortedKeys in_shard; /* For `min_doc_count` 0: every accepted key that a live document has. */
} TermsMemo;

static bool read_keys(const BoundAgg *bound, const Json *values, TermsMemo *memo, SortedKeys *keys,
                      Arena *arena, Error *err)
{
    if (!values || values->len == 0)
        return true;
    if (!agg_reserve(arena, keys, 2 * (size_t)values->len, err))
        return false;
    const ValueFormat *format = &bound->source.format;
    JSON_FOR_EACH(value, values) {
        int64_t *key = &keys->items[keys->len];
        Str term;
        if (memo->has_terms
                ? !value_parse_term(format, value, arena, &term, err)
                : !value_parse_key(format, value, bound->plan->shard->now_millis, key, err))
            return false;
        keys->len += !memo->has_terms || term_ranks_find(&memo->ranks, term, key);
    }
    sort_keys(keys->items, keys->len, 0, keys->items + keys->len);
    return true;
}

static bool is_accepted(const TermsAgg *agg, const TermsMemo *memo, int64_t key)
{
    size_t at;
    return (!agg->include ||
            sorted_keys_find(memo->included.items, memo->included.len, key, &at)) &&
           !(agg->exclude && sorted_keys_find(memo->excluded.items, memo->excluded.len, key, &at));
}

static TermContest contest_of(const TermsAgg *agg)
{
    TermContest contest = {CONTEST_ALL, (size_t)agg->shard_size};
    const Agg *above = agg->base.parent;
    while (above && above->type->family == AGG_SINGLE_BUCKET)
        above = above->parent;
    if (above || agg->include || agg->exclude || agg->min_doc_count == 0)
        return contest;
    if (bucket_order_is_by_most_docs(&agg->order))
        contest.winners = CONTEST_MOST_DOCS;
    else if (bucket_order_is_by_key(&agg->order) && agg->shard_min_doc_count <= 1)
        contest.winners = agg->order.items[0].ascending ? CONTEST_FIRST : CONTEST_LAST;
    return contest;
}

static bool list_shard_keys(const TermsAgg *agg, TermsMemo *memo, AggRun *everything, Arena *arena,
                            Error *err)
{
    PageRefs pages = {0};
    KeyCounts counts;
    if (!pages_of_slots(&everything, &agg->base, (AggSlots){&(AggSlot){0, 0}, 1}, arena, &pages,
                        err) ||
        !key_counts_join(&counts, pages, memo->ranks.maps, 0, arena, err) ||
        !agg_reserve(arena, &memo->in_shard, counts.len, err))
        return false;
    for (size_t i = 0; i < counts.len; i++) {
        int64_t key = key_counts_key(&counts, i);
        if (counts.counts[i] > 0 && is_accepted(agg, memo, key))
            memo->in_shard.items[memo->in_shard.len++] = key;
    }
    return true;
}

static TermsMemo *create_memo(const BoundAgg *bound, const AggFinish *finish, Error *err)
{
    const TermsAgg *agg = (const TermsAgg *)bound->agg;
    Arena *arena = finish->lasting;
    TermsMemo *memo = arena_new(arena, TermsMemo);
    memo->has_terms = values_have_terms(&bound->source);

    size_t run_count = finish->run_count;
    AggRun **runs = arena_array(arena, AggRun *, run_count + 1), *everything = NULL;
    for (size_t i = 0; i < run_count; i++)
        runs[i] = finish->runs[i];
    if (agg->min_doc_count == 0 &&
        !(runs[run_count++] = everything = agg_run_over_shard(bound, arena, err)))
        return NULL;
    bool ok = (!memo->has_terms || term_ranks_build(&memo->ranks, bound, runs, run_count,
                                                    contest_of(agg), arena, err)) &&
              read_keys(bound, agg->include, memo, &memo->included, arena, err) &&
              read_keys(bound, agg->exclude, memo, &memo->excluded, arena, err) &&
              (!everything || list_shard_keys(agg, memo, everything, arena, err));
    return ok ? memo : NULL;
}

typedef struct TermsChoice {
    const TermsAgg *agg;
    TermsMemo *memo;
    KeyCounts counts;
    BucketRanking ranking;
    int64_t accepted_docs;
    /* For an order by metric: where the children are finished to learn it. */
    AggFinish trial;
    void **children;
} TermsChoice;

static bool offer(TermsChoice *choice, int64_t key, uint32_t count, size_t index, Error *err)
{
    const BucketOrder *order = &choice->agg->order;
    if (!order->has_metric || count == 0) {
        bucket_ranking_offer(&choice->ranking, key, count, NULL);
        return true;
    }
    if (arena_size(choice->trial.arena) > TRIAL_BYTES_MAX)
        arena_reset(choice->trial.arena);
    if (!bucket_order_finish_metrics(
            order, &choice->trial, key_counts_slots(&choice->counts, index), choice->children, err))
        return false;
    bucket_ranking_offer(&choice->ranking, key, count, choice->children);
    return task_check(choice->trial.plan->shard->task, err);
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

static bool offer_counted(TermsChoice *choice, Error *err)
{
    const TermsAgg *agg = choice->agg;
    const KeyCounts *counts = &choice->counts;
    bool filters = agg->include || agg->exclude;
    /* Keys come in ascending order, so a later one loses a tie that is settled by key. */
    bool loses_ties = agg->order.len == 2 && agg->order.items[1].ascending;
    choice->accepted_docs = filters ? 0 : (int64_t)counts->total;
    for (size_t i = 0;; i++) {
        int64_t least = filters ? 1 : MIN(choice->ranking.least_count + loses_ties, UINT32_MAX);
        i = next_with(counts->counts, i, counts->len, (uint32_t)MAX(least, 1));
        if (i == counts->len)
            return true;
        int64_t key = key_counts_key(counts, i);
        uint32_t count = counts->counts[i];
        if (filters && !is_accepted(agg, choice->memo, key))
            continue;
        choice->accepted_docs += filters ? count : 0;
        if (count >= agg->shard_min_doc_count && !offer(choice, key, count, i, err))
            return false;
    }
}

/* Keys without documents differ in nothing else, so only the first few in key order can win. */
static void offer_empty(TermsChoice *choice)
{
    const SortedKeys *keys = &choice->memo->in_shard;
    const BucketOrder *order = &choice->agg->order;
    bool ascending = order->items[order->len - 1].ascending;
    for (size_t i = 0, offered = 0, index; i < keys->len && offered < choice->ranking.capacity;
         i++) {
        int64_t key = keys->items[ascending ? i : keys->len - 1 - i];
        if (key_counts_find(&choice->counts, key, &index) > 0)
            continue;
        bucket_ranking_offer(&choice->ranking, key, 0, NULL);
        offered++;
    }
}

static bool choose(TermsChoice *choice, AggFinish *finish, AggSlots slots, Error *err)
{
    const TermsAgg *agg = choice->agg;
    size_t lookups = agg->order.has_metric    ? SIZE_MAX
                     : agg->base.children.len ? (size_t)agg->shard_size
                                              : 0;
    PageRefs pages = {0};
    if (!pages_of_slots(finish->runs, &agg->base, slots, finish->arena, &pages, err) ||
        !key_counts_join(&choice->counts, pages, choice->memo->ranks.maps, lookups, finish->arena,
                         err))
        return false;
    size_t offers = key_counts_above(&choice->counts, 0) + choice->memo->in_shard.len;
    if (!bucket_ranking_init(&choice->ranking, &agg->order, (size_t)agg->shard_size, offers,
                             finish->arena, err))
        return false;
    if (agg->order.has_metric) {
        choice->trial = *finish;
        choice->trial.arena = arena_create_child(finish->arena);
        choice->children = arena_array(finish->arena, void *, agg->base.children.len);
    }
    bool ok = offer_counted(choice, err);
    if (agg->order.has_metric)
        arena_free(choice->trial.arena);
    offer_empty(choice);
    return ok;
}

static bool add_bucket(TermsChoice *choice, BucketList *list, int64_t key, AggFinish *finish,
                       Error *err)
{
    size_t index;
    if (key_counts_find(&choice->counts, key, &index) == 0)
        list->items[list->len++] = (Bucket){.key = key};
    else if (!bucket_list_add(list, &choice->agg->base, finish, &choice->counts, index, err))
        return false;
    Bucket *bucket = &list->items[list->len - 1];
    bucket->known_error = list->error;
    list->other_count -= bucket->doc_count;
    if (choice->memo->has_terms) {
        bucket->term = arena_copy_str(finish->arena, term_ranks_term(&choice->memo->ranks, key));
        bucket->key = 0;
    }
    return task_check(finish->plan->shard->task, err);
}

/* The most documents that a bucket which the shard cut may have. */
static int64_t cut_error(const TermsChoice *choice)
{
    const TermsAgg *agg = choice->agg;
    if (choice->ranking.len < (size_t)agg->shard_size || bucket_order_is_by_key(&agg->order))
        return 0;
    return bucket_order_is_by_most_docs(&agg->order) ? choice->ranking.least_count : -1;
}

bool terms_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                  Error *err)
{
    const TermsAgg *agg = (const TermsAgg *)bound->agg;
    void **memo = &finish->memos[agg->base.id];
    *result = NULL;
    if (bound->shape.knowledge == SHAPE_UNMAPPED)
        return true;
    if (!*memo && !(*memo = create_memo(bound, finish, err)))
        return false;
    TermsChoice choice = {.agg = agg, .memo = *memo};
    if (!choose(&choice, finish, slots, err))
        return false;

    int64_t *keys = bucket_ranking_end(&choice.ranking);
    size_t len = choice.ranking.len;
    size_t certain = agg->min_doc_count <= 1 ? MIN(len, (size_t)agg->size) : 0;
    BucketList *list = bucket_list_create(&agg->base, finish, len, certain, err);
    if (!list)
        return false;
    list->keys = choice.memo->has_terms                          ? BUCKET_KEYS_TERM
                 : value_kind_is_real(bound->source.format.kind) ? BUCKET_KEYS_REAL
                                                                 : BUCKET_KEYS_LONG;
    list->error = cut_error(&choice);
    list->other_count = choice.accepted_docs;

    sort_keys(keys, len, 0, (int64_t *)list->items);
    for (size_t i = 0; i < len; i++) {
        if (!add_bucket(&choice, list, keys[i], finish, err))
            return false;
    }
    *result = list;
    return true;
}
