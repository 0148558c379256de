#include "agg/significant/significant.h"
#include "agg/terms/keys.h"
#include "agg/visible.h"

enum { DEFAULT_MIN_DOC_COUNT = 3 };

bool significant_takes_option(const Json *member)
{
    return terms_takes_count(member) || term_filter_takes(member) || heuristic_takes(member) ||
           json_key_is(member, "background_filter");
}

bool significant_parse_options(SignificantAgg *agg, Arena *arena, const Json *body, Error *err)
{
    TermsAgg *terms = &agg->base;
    terms->base.looks_past_matches = true;
    terms->min_doc_count = DEFAULT_MIN_DOC_COUNT;
    JSON_FOR_EACH(member, body) {
        if (heuristic_takes(member) &&
            !heuristic_parse(&agg->heuristic, terms->base.type->name, member, err))
            return false;
    }
    const Json *filter = json_get(body, "background_filter");
    if (!terms_parse_counts(terms, body, err) ||
        !term_filter_parse(&terms->filter, &terms->base, body, arena, err) ||
        (filter && !(agg->background_filter = query_parse(arena, filter, err))))
        return false;
    if (terms->shard_size == 0)
        terms->shard_size = 2 * (terms->size + terms->size / 2 + 10);
    terms->shard_size = MAX(terms->shard_size, terms->size);
    return true;
}

bool significant_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    BoundSignificant *bound = (BoundSignificant *)base;
    bound->background =
        visible_view(shard, ((const SignificantAgg *)base->agg)->background_filter, err);
    if (!bound->background)
        return false;
    VEC_FOR_EACH(segment, bound->background)
        bound->background_size += segment->live_count;
    return true;
}

bool background_has_postings(const View *background, const Field *field)
{
    VEC_FOR_EACH(segment, background) {
        const SegmentField *stored = segment_field(segment->segment, field->schema.name);
        if (stored && (!stored->terms || stored->terms->detail == POSTINGS_NONE))
            return false;
    }
    return true;
}

int64_t background_count(const View *background, const Field *field, Str term, Postings *postings)
{
    int64_t count = 0;
    VEC_FOR_EACH(segment, background) {
        const SegmentField *stored = segment_field(segment->segment, field->schema.name);
        TermInfo info;
        if (!stored || segment->live_count == 0 || !terms_find(stored->terms, term, &info))
            continue;
        if (!segment->live) {
            count += info.doc_freq;
            continue;
        }
        postings_open(postings, stored->terms, &info);
        for (uint32_t window = postings_next_window(postings, 0);
             window < window_count(segment->doc_count);
             window = postings_next_window(postings, window + 1)) {
            WindowBits docs = segment->live[window];
            postings_keep_window(postings, window, &docs);
            count += window_population(&docs);
        }
    }
    return count;
}

/* Ascends as scores descend. */
static int64_t score_word(double score)
{
    return ~key_from_double(score);
}

bool significant_offer(SignificantChoice *choice, uint32_t place, int64_t count,
                       int64_t in_background, Error *err)
{
    const SignificantAgg *agg = (const SignificantAgg *)choice->bound->base.agg;
    double score;
    if (!heuristic_score(&agg->heuristic, (Share){count, choice->foreground_size},
                         (Share){in_background, choice->bound->background_size}, &score, err) ||
        !agg_reserve(choice->arena, &choice->offers, 2 * (choice->offers.len + 1), err))
        return false;
    choice->offers.items[choice->offers.len++] =
        (KeyedItem){score_word(score), (uint64_t)place << 32 | (uint32_t)in_background};
    return true;
}

SignificantList *significant_choose(SignificantChoice *choice, AggFinish *finish, Error *err)
{
    const TermsAgg *agg = (const TermsAgg *)choice->bound->base.agg;
    KeyedItem *offers = choice->offers.items;
    size_t all = choice->offers.len, len = MIN(all, (size_t)agg->shard_size);
    if (all > len)
        sort_keyed_items(offers, all, 0, offers + all);
    for (size_t i = 0; i < len; i++)
        offers[i] = (KeyedItem){(int64_t)(offers[i].item >> 32), (uint32_t)offers[i].item};
    if (all > len)
        sort_keyed_items(offers, len, 0, offers + len);
    choice->offers.len = len;
    const BucketList *list = bucket_list_create(&agg->base, finish, len, 0, err);
    SignificantList *made = list ? arena_new(finish->arena, SignificantList) : NULL;
    if (made)
        *made = (SignificantList){*list, choice->foreground_size, choice->bound->background_size};
    return made;
}

bool significant_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                       void **result, Error *err)
{
    void *buckets;
    if (!bucket_list_merge(agg, parts, count, arena, &buckets, err))
        return false;
    SignificantList *merged = *result = arena_new(arena, SignificantList);
    merged->base = *(BucketList *)buckets;
    for (size_t i = 0; i < count; i++) {
        merged->foreground_size += ((const SignificantList *)parts[i])->foreground_size;
        merged->background_size += ((const SignificantList *)parts[i])->background_size;
    }
    return true;
}

void significant_transfer(const Agg *agg, void **result, Transfer *t)
{
    SignificantList *list = transfer_object(t, result, sizeof *list);
    transfer_count(t, &list->foreground_size);
    transfer_count(t, &list->background_size);
    bucket_list_transfer(agg, &list->base,
                         (BucketRules){.has_value_keys = true, .range = KEY_RANGE_ALL}, t);
}

static KeyedItem *rank_buckets(const SignificantAgg *agg, const SignificantList *list, Arena *arena,
                               size_t *len, Error *err)
{
    KeyedItem *best = agg_raw_array(arena, KeyedItem, 2 * list->base.len, err);
    if (!best)
        return NULL;
    *len = 0;
    VEC_FOR_EACH(bucket, &list->base) {
        double score;
        if (!heuristic_score(&agg->heuristic, (Share){bucket->doc_count, list->foreground_size},
                             (Share){bucket->background_count, list->background_size}, &score, err))
            return NULL;
        if (score > 0 && bucket->doc_count >= agg->base.min_doc_count)
            best[(*len)++] = (KeyedItem){score_word(score), (uint64_t)(bucket - list->base.items)};
    }
    sort_keyed_items(best, *len, 0, best + *len);
    *len = MIN(*len, (size_t)agg->base.size);
    return best;
}

bool significant_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    const SignificantList *list = result ? result : &(SignificantList){0};
    JsonWriter *out = render->out;
    size_t len;
    const KeyedItem *best =
        rank_buckets((const SignificantAgg *)agg, list, render->arena, &len, err);
    if (!best)
        return false;
    json_put_int(out, "doc_count", agg_scaled_count(agg, list->foreground_size));
    json_put_int(out, "bg_count", list->background_size);
    bucket_list_render_begin(out, false);
    for (size_t i = 0; i < len; i++) {
        const Bucket *bucket = &list->base.items[best[i].item];
        json_begin_object(out);
        term_keys_render(agg, &list->base, bucket, render);
        json_put_double(out, "score", key_to_double(~best[i].key));
        json_put_int(out, "bg_count", bucket->background_count);
        if (!agg_render_count_bucket(render, err) ||
            !bucket_render_content(agg, bucket, render, err))
            return false;
        json_end_object(out);
    }
    bucket_list_render_end(out, false);
    return true;
}

const char *significant_typed_name(const AggShape *shape)
{
    bool has_terms = shape->knowledge == SHAPE_UNMAPPED || value_kind_has_terms(shape->format.kind);
    return has_terms ? "sigsterms" : "siglterms";
}
