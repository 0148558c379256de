/* `rare_terms`: the values that few documents have. A shard also reports its common values, without
 * their children, so the result is exact however shards are merged. */
#include "agg/terms/keys.h"

enum { MAX_DOC_COUNT_LIMIT = 100 };

typedef struct RareTermsAgg {
    Agg base;
    int64_t max_doc_count;
    TermFilter filter;
} RareTermsAgg;

/* An exact answer meets any precision. */
static bool check_precision(const Json *member, Error *err)
{
    double precision;
    return json_read_double(member, &precision, err) &&
           (precision >= 0.00001 ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "[precision] must be greater than 0.00001"));
}

static bool rare_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    RareTermsAgg *agg = (RareTermsAgg *)base;
    base->drops_buckets = true;
    agg->max_doc_count = 1;
    JSON_FOR_EACH(member, body) {
        bool ok;
        if (json_key_is(member, "max_doc_count"))
            ok = agg_option_read_count(member, "max_doc_count", 1, base->name, &agg->max_doc_count,
                                       err);
        else if (json_key_is(member, "precision"))
            ok = check_precision(member, err);
        else
            ok = term_filter_takes(member) || agg_read_common_option(base, member, err);
        if (!ok)
            return false;
    }
    if (agg->max_doc_count > MAX_DOC_COUNT_LIMIT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[max_doc_count] must be smaller than %d in [%.*s]", MAX_DOC_COUNT_LIMIT,
                         STR_ARG(base->name));
    return term_filter_parse(&agg->filter, base, body, arena, err);
}

static bool rare_bind(BoundAgg *bound, UNUSED const ShardContext *shard, Error *err)
{
    return term_keys_check_whole(bound, err);
}

static bool rare_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                        Error *err)
{
    const RareTermsAgg *agg = (const RareTermsAgg *)bound->agg;
    *result = NULL;
    if (bound->shape.knowledge == SHAPE_UNMAPPED)
        return true;
    TermKeys *keys = term_keys_of(bound, finish, (TermKeysSpec){.filter = &agg->filter}, err);
    KeyCounts counts;
    if (!keys || !term_keys_count(keys, finish, slots, agg->base.children.len ? SIZE_MAX : 0,
                                  finish->arena, &counts, err))
        return false;
    BucketList *list = bucket_list_create(&agg->base, finish, key_counts_above(&counts, 0), 0, err);
    if (!list)
        return false;
    list->keys = term_keys_kind(keys);
    for (size_t i = 0; i < counts.len; i++) {
        int64_t key = key_counts_key(&counts, i);
        if (counts.counts[i] == 0 || !term_keys_accept(keys, key))
            continue;
        bool has_children = agg->base.children.len && counts.counts[i] <= agg->max_doc_count;
        Bucket *bucket = term_keys_add(keys, list, key, has_children ? &counts : NULL, finish, err);
        if (!bucket)
            return false;
        bucket->doc_count = counts.counts[i];
    }
    *result = list;
    return true;
}

static bool rare_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const BucketList *list = result ? result : &(BucketList){0};
    KeyedItem *rare = agg_raw_array(render->arena, KeyedItem, 2 * list->len, err);
    if (!rare)
        return false;
    size_t len = 0;
    for (size_t i = 0; i < list->len; i++) {
        rare[len] = (KeyedItem){list->items[i].doc_count, i};
        len += list->items[i].doc_count <= ((const RareTermsAgg *)base)->max_doc_count;
    }
    if (!agg_check_bucket_count((int64_t)len, render->options->max_buckets, err))
        return false;
    sort_keyed_items(rare, len, 0, rare + len);
    bucket_list_render_begin(render->out, false);
    for (size_t i = 0; i < len; i++) {
        const Bucket *bucket = &list->items[rare[i].item];
        json_begin_object(render->out);
        term_keys_render(base, list, bucket, render);
        if (!agg_render_count_bucket(render, err) ||
            !bucket_render_content(base, bucket, render, err))
            return false;
        json_end_object(render->out);
    }
    bucket_list_render_end(render->out, false);
    return true;
}

static const char *rare_typed_name(const AggShape *shape)
{
    if (shape->knowledge == SHAPE_UNMAPPED)
        return "umrareterms";
    return value_kind_has_terms(shape->format.kind) ? "srareterms" : "lrareterms";
}

const AggType rare_terms_agg_type = {
    .name = "rare_terms",
    .family = AGG_MULTI_BUCKET,
    .values = VALUES_ANY,
    .keys_are_values = true,
    .agg_size = sizeof(RareTermsAgg),
    .collector_size = sizeof(BucketTable),
    .parse = rare_parse,
    .bind = rare_bind,
    .enter = term_keys_enter,
    .collect = term_keys_collect,
    .can_summarize = term_keys_can_summarize,
    .summarize = term_keys_summarize,
    .finish = rare_finish,
    .merge = bucket_list_merge,
    .transfer = value_buckets_transfer,
    .render = rare_render,
    .typed_name = rare_typed_name,
};
