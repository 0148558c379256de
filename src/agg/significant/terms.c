/* `significant_terms`: the values that are unusually common in a bucket. */
#include "agg/significant/significant.h"
#include "agg/terms/keys.h"

/* Looking a term up in the background costs about as much as counting this many documents. */
enum { LOOKUP_COST = 256 };

typedef struct SignificantCollector {
    BucketTable table;
    VEC(uint32_t) docs; /* By owner. */
    int64_t total_docs;
} SignificantCollector;

static bool parse(Agg *agg, Arena *arena, const Json *body, Error *err)
{
    JSON_FOR_EACH(member, body) {
        if (significant_takes_option(member))
            continue;
        if (json_key_is(member, "execution_hint") ? !terms_check_execution_hint(member, err)
                                                  : !agg_read_common_option(agg, member, err))
            return false;
    }
    return significant_parse_options((SignificantAgg *)agg, arena, body, err);
}

static bool bind(BoundAgg *bound, const ShardContext *shard, Error *err)
{
    return term_keys_check_whole(bound, err) && significant_bind(bound, shard, err);
}

static bool collect(Collector *base, const AggBatch *batch, Error *err)
{
    SignificantCollector *collector = (SignificantCollector *)base;
    if (!agg_reserve(base->arena, &collector->docs, agg_batch_owner_end(batch), err))
        return false;
    uint32_t *docs = collector->docs.items + batch->first_owner;
    if (!batch->owners)
        docs[0] += batch->docs.count;
    for (uint32_t i = 0; batch->owners && i < batch->docs.count; i++)
        docs[batch->owners[i]]++;
    collector->docs.len = MAX(collector->docs.len, agg_batch_owner_end(batch));
    collector->total_docs += batch->docs.count;
    return term_keys_collect(base, batch, err);
}

static bool summarize(Collector *base, Error *err)
{
    SignificantCollector *collector = (SignificantCollector *)base;
    if (!agg_reserve(base->arena, &collector->docs, 1, err))
        return false;
    collector->docs.len = 1;
    collector->docs.items[0] += base->run->segment->live_count;
    collector->total_docs += base->run->segment->live_count;
    return term_keys_summarize(base, err);
}

/* Otherwise the whole background is counted, once for all buckets. */
static bool looks_terms_up(const BoundSignificant *bound, const AggFinish *finish)
{
    const ValuesSource *source = &bound->base.source;
    int64_t docs = 0;
    for (uint32_t run = 0; run < finish->run_count; run++) {
        const SignificantCollector *collector =
            agg_slot_collector(finish, bound->base.agg, (AggSlot){run, 0});
        docs += collector->total_docs;
    }
    return docs * LOOKUP_COST <= bound->background_size && source->field &&
           values_have_terms(source) && !source->has_missing && !source->derived &&
           values_term_prefix(source).len == 0 &&
           background_has_postings(bound->background, source->field);
}

static bool offer_counted(SignificantChoice *choice, TermKeys *keys, const KeyCounts *counts,
                          Postings *postings, Error *err)
{
    const BoundSignificant *bound = choice->bound;
    int64_t least = MAX(((const TermsAgg *)bound->base.agg)->shard_min_doc_count, 1);
    for (size_t i = 0, index; i < counts->len; i++) {
        int64_t key = key_counts_key(counts, i);
        if (counts->counts[i] < least || !term_keys_accept(keys, key))
            continue;
        int64_t in_background = postings
                                    ? background_count(bound->background, bound->base.source.field,
                                                       term_ranks_term(&keys->ranks, key), postings)
                                    : key_counts_find(&keys->in_view, key, &index);
        if (!significant_offer(choice, (uint32_t)i, counts->counts[i], in_background, err) ||
            (postings && !task_check(bound->base.plan->shard->task, err)))
            return false;
    }
    return true;
}

static bool finish_terms(const BoundAgg *base, AggFinish *finish, AggSlots slots, void **result,
                         Error *err)
{
    const BoundSignificant *bound = (const BoundSignificant *)base;
    const TermsAgg *agg = (const TermsAgg *)base->agg;
    *result = NULL;
    if (base->shape.knowledge == SHAPE_UNMAPPED)
        return true;
    SignificantChoice choice = {.bound = bound, .arena = arena_create_child(finish->arena)};
    VEC_FOR_EACH(slot, &slots) {
        const SignificantCollector *collector = agg_slot_collector(finish, &agg->base, *slot);
        if (slot->owner < collector->docs.len)
            choice.foreground_size += collector->docs.items[slot->owner];
    }
    Postings *postings = looks_terms_up(bound, finish) ? postings_create(choice.arena) : NULL;
    TermKeys *keys = term_keys_of(
        base, finish,
        (TermKeysSpec){.filter = &agg->filter, .view = postings ? NULL : bound->background}, err);
    KeyCounts counts;
    SignificantList *list;
    if (!keys ||
        !term_keys_count(keys, finish, slots, agg->base.children.len ? (size_t)agg->shard_size : 0,
                         choice.arena, &counts, err) ||
        !offer_counted(&choice, keys, &counts, postings, err) ||
        !(list = significant_choose(&choice, finish, err)))
        return false;
    list->base.keys = term_keys_kind(keys);
    VEC_FOR_EACH(offer, &choice.offers) {
        Bucket *bucket = term_keys_add(
            keys, &list->base, key_counts_key(&counts, (size_t)offer->key), &counts, finish, err);
        if (!bucket)
            return false;
        bucket->background_count = (int64_t)offer->item;
    }
    arena_free(choice.arena);
    *result = list;
    return true;
}

const AggType significant_terms_agg_type = {
    .name = "significant_terms",
    .family = AGG_MULTI_BUCKET,
    .values = VALUES_ANY,
    .keys_are_values = true,
    .agg_size = sizeof(SignificantAgg),
    .bound_size = sizeof(BoundSignificant),
    .collector_size = sizeof(SignificantCollector),
    .parse = parse,
    .bind = bind,
    .enter = term_keys_enter,
    .collect = collect,
    .can_summarize = term_keys_can_summarize,
    .summarize = summarize,
    .finish = finish_terms,
    .merge = significant_merge,
    .transfer = significant_transfer,
    .render = significant_render,
    .typed_name = significant_typed_name,
};
