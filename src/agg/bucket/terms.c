#include "agg/series/buckets.h"
#include "agg/terms/breadth_first.h"
#include "agg/terms/keys.h"
#include "agg/visible.h"

enum { DEFAULT_SIZE = 10 };

bool terms_takes_count(const Json *member)
{
    return json_key_is(member, "size") || json_key_is(member, "shard_size") ||
           json_key_is(member, "min_doc_count") || json_key_is(member, "shard_min_doc_count");
}

static bool read_count(const TermsAgg *agg, const Json *member, const char *name, int64_t min,
                       int64_t *count, Error *err)
{
    return !member || agg_option_read_count(member, name, min, agg->base.name, count, err);
}

bool terms_parse_counts(TermsAgg *agg, const Json *body, Error *err)
{
    agg->base.drops_buckets = true;
    agg->size = DEFAULT_SIZE;
    if (!read_count(agg, json_get(body, "size"), "size", 1, &agg->size, err) ||
        !read_count(agg, json_get(body, "shard_size"), "shardSize", 1, &agg->shard_size, err) ||
        !read_count(agg, json_get(body, "min_doc_count"), "minDocCount", 0, &agg->min_doc_count,
                    err) ||
        !read_count(agg, json_get(body, "shard_min_doc_count"), "shardMinDocCount", 0,
                    &agg->shard_min_doc_count, err))
        return false;
    agg->size = MIN(agg->size, INT32_MAX);
    agg->shard_min_doc_count = MIN(agg->shard_min_doc_count, agg->min_doc_count);
    return true;
}

bool terms_takes_option(const Json *member)
{
    return terms_takes_count(member) || json_key_is(member, "order") ||
           json_key_is(member, "show_term_doc_count_error") || json_key_is(member, "collect_mode");
}

bool terms_parse_options(TermsAgg *agg, Arena *arena, const Json *body, Error *err)
{
    static const char *const modes[] = {"depth_first", "breadth_first", NULL};
    const Json *errors = json_get(body, "show_term_doc_count_error");
    const Json *collect_mode = json_get(body, "collect_mode");
    int mode = 0;
    agg->min_doc_count = 1;
    if (!terms_parse_counts(agg, body, err) ||
        (errors && !json_read_bool(errors, &agg->shows_bucket_errors, err)) ||
        (collect_mode && !json_read_choice(collect_mode, modes, &mode, err)) ||
        !bucket_order_parse(&agg->order, &agg->base, json_get(body, "order"), true, arena, err))
        return false;
    agg->asks_breadth_first = mode == 1;
    if (agg->shard_size == 0 && !bucket_order_is_by_key(&agg->order))
        agg->shard_size = agg->size + agg->size / 2 + 10;
    agg->shard_size = MIN(MAX(agg->shard_size, agg->size), INT32_MAX);
    return true;
}

bool terms_check_execution_hint(const Json *member, Error *err)
{
    static const char *const hints[] = {"map", "global_ordinals", NULL};
    int ignored;
    return json_read_choice(member, hints, &ignored, err);
}

static bool terms_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    TermsAgg *agg = (TermsAgg *)base;
    JSON_FOR_EACH(member, body) {
        if (terms_takes_option(member) || term_filter_takes(member))
            continue;
        if (json_key_is(member, "execution_hint") ? !terms_check_execution_hint(member, err)
                                                  : !agg_read_common_option(base, member, err))
            return false;
    }
    if (!terms_parse_options(agg, arena, body, err))
        return false;
    base->looks_past_matches = agg->min_doc_count == 0;
    return term_filter_parse(&agg->filter, base, body, arena, err);
}

static bool terms_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    BoundTerms *bound = (BoundTerms *)base;
    bound->is_breadth_first = breadth_first_pays(base);
    return !base->agg->looks_past_matches || (bound->visible = visible_view(shard, NULL, err));
}

static bool terms_enter(Collector *collector, Error *err)
{
    ((BucketTable *)collector)->only_counts =
        ((const BoundTerms *)collector->bound)->is_breadth_first;
    return term_keys_enter(collector, err);
}

static bool terms_collect(Collector *collector, const AggBatch *batch, Error *err)
{
    return term_keys_collect(collector, batch, err) &&
           (!((BucketTable *)collector)->only_counts ||
            doc_log_add_batch((LoggingCollector *)collector, batch, err));
}

static bool render_bucket(const TermsAgg *agg, const BucketList *list, const Bucket *bucket,
                          KeyRenderer render_key, AggRender *render, Error *err)
{
    JsonWriter *out = render->out;
    json_begin_object(out);
    render_key(&agg->base, list, bucket, render);
    json_put_int(out, "doc_count", agg_scaled_count(&agg->base, bucket->doc_count));
    if (agg->shows_bucket_errors)
        json_put_int(out, "doc_count_error_upper_bound",
                     list->error < 0 ? -1 : list->error - bucket->known_error);
    if (!agg_render_count_bucket(render, err) ||
        !agg_render_list(render, agg->base.children, bucket->children, err))
        return false;
    json_end_object(out);
    return true;
}

bool terms_render_list(const TermsAgg *agg, const BucketList *list, KeyRenderer render_key,
                       AggRender *render, Error *err)
{
    static const BucketList empty;
    list = list ? list : &empty;
    BucketRanking ranking;
    if (!bucket_ranking_init(&ranking, &agg->order, (size_t)agg->size, list->len, render->arena,
                             err))
        return false;
    int64_t others = list->other_count;
    VEC_FOR_EACH(bucket, list) {
        if (bucket->doc_count < agg->min_doc_count)
            continue;
        others += bucket->doc_count;
        bucket_ranking_offer(&ranking, bucket - list->items, bucket->doc_count, bucket->children);
    }
    const int64_t *places = bucket_ranking_end(&ranking);
    for (size_t i = 0; i < ranking.len; i++)
        others -= list->items[places[i]].doc_count;

    JsonWriter *out = render->out;
    json_put_int(out, "doc_count_error_upper_bound",
                 list->shards == 1 && list->error > 0 ? 0 : list->error);
    json_put_int(out, "sum_other_doc_count", agg_scaled_count(&agg->base, others));
    bucket_list_render_begin(out, false);
    for (size_t i = 0; i < ranking.len; i++) {
        if (!render_bucket(agg, list, &list->items[places[i]], render_key, render, err))
            return false;
    }
    bucket_list_render_end(out, false);
    return true;
}

static bool terms_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    return terms_render_list((const TermsAgg *)agg, result, term_keys_render, render, err);
}

static const char *terms_typed_name(const AggShape *shape)
{
    ValueKind kind = shape->format.kind;
    if (shape->knowledge == SHAPE_UNMAPPED || value_kind_has_terms(kind))
        return "sterms";
    return value_kind_is_real(kind) ? "dterms" : "lterms";
}

const AggType terms_agg_type = {
    .name = "terms",
    .family = AGG_MULTI_BUCKET,
    .values = VALUES_ANY,
    .keys_are_values = true,
    .agg_size = sizeof(TermsAgg),
    .bound_size = sizeof(BoundTerms),
    .collector_size = sizeof(TermsCollector),
    .parse = terms_parse,
    .bind = terms_bind,
    .enter = terms_enter,
    .collect = terms_collect,
    .can_summarize = term_keys_can_summarize,
    .summarize = term_keys_summarize,
    .spans = &spans_by_value,
    .finish = terms_finish,
    .merge = bucket_list_merge,
    .transfer = value_buckets_transfer,
    .render = terms_render,
    .typed_name = terms_typed_name,
};
