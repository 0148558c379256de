#include "agg/bucket/terms.h"

/* A term's frequency costs about as much to read as this many documents to count. */
enum { DEFAULT_SIZE = 10, FREQUENCY_COST = 48 };

static bool parse_values(const Json *member, const Json **values, Error *err)
{
    if (member->type == JSON_OBJECT)
        return agg_option_unsupported("terms", "[partition] in [include] or [exclude]", err);
    if (member->type != JSON_ARRAY)
        return agg_option_unsupported(
            "terms", "a regular expression in [include] or [exclude]; give an array of values",
            err);
    JSON_FOR_EACH(value, member) {
        if (!agg_option_expect_scalar("terms", value, err))
            return false;
    }
    *values = member;
    return true;
}

static bool check_hint(const Json *member, const char *const *names, Error *err)
{
    int ignored;
    return json_read_choice(member, names, &ignored, err);
}

static bool parse_option(TermsAgg *agg, const Json *member, Error *err)
{
    static const char *const hints[] = {"map", "global_ordinals", NULL};
    static const char *const modes[] = {"depth_first", "breadth_first", NULL};
    Str name = agg->base.name;
    if (json_key_is(member, "size"))
        return agg_option_read_count(member, "size", 1, name, &agg->size, err);
    if (json_key_is(member, "shard_size"))
        return agg_option_read_count(member, "shardSize", 1, name, &agg->shard_size, err);
    if (json_key_is(member, "min_doc_count"))
        return agg_option_read_count(member, "minDocCount", 0, name, &agg->min_doc_count, err);
    if (json_key_is(member, "shard_min_doc_count"))
        return agg_option_read_count(member, "shardMinDocCount", 0, name, &agg->shard_min_doc_count,
                                     err);
    if (json_key_is(member, "show_term_doc_count_error"))
        return json_read_bool(member, &agg->shows_bucket_errors, err);
    if (json_key_is(member, "include"))
        return parse_values(member, &agg->include, err);
    if (json_key_is(member, "exclude"))
        return parse_values(member, &agg->exclude, err);
    if (json_key_is(member, "execution_hint"))
        return check_hint(member, hints, err);
    if (json_key_is(member, "collect_mode"))
        return check_hint(member, modes, err);
    return json_key_is(member, "order") || agg_read_common_option(&agg->base, member, err);
}

static bool terms_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    TermsAgg *agg = (TermsAgg *)base;
    base->drops_buckets = true;
    agg->size = DEFAULT_SIZE;
    agg->min_doc_count = 1;
    JSON_FOR_EACH(member, body) {
        if (!parse_option(agg, member, err))
            return false;
    }
    if (!bucket_order_parse(&agg->order, base, json_get(body, "order"), true, arena, err))
        return false;
    agg->size = MIN(agg->size, INT32_MAX);
    if (agg->shard_size == 0 && !bucket_order_is_by_key(&agg->order))
        agg->shard_size = agg->size + agg->size / 2 + 10;
    agg->shard_size = MIN(MAX(agg->shard_size, agg->size), INT32_MAX);
    base->looks_past_matches = agg->min_doc_count == 0;
    agg->shard_min_doc_count = MIN(agg->shard_min_doc_count, agg->min_doc_count);
    return true;
}

static bool terms_enter(Collector *collector, Error *err)
{
    return bucket_table_enter((BucketTable *)collector, collector->values.bounds,
                              values_have_terms(&collector->bound->source), err);
}

static bool terms_collect(Collector *collector, const AggBatch *batch, Error *err)
{
    BucketTable *table = (BucketTable *)collector;
    WindowValues window;
    ColumnValues values;
    if (!values_window(&collector->values, batch->docs.window, &window))
        return true;
    if (window.all_have && window.bounds.min == window.bounds.max)
        return bucket_table_collect_key(table, batch, window.bounds.min, err);
    if (!values_have_terms(&collector->bound->source))
        return values_read_keys(&collector->values, &batch->docs, &values, err) &&
               bucket_table_collect_keys(table, batch, values, window.bounds, err);
    if (!values_read_ordinals(&collector->values, &batch->docs, &values, err))
        return false;
    KeyIndexes keys = {values.count, values.rows, values.ordinals, 0,
                       (uint32_t)window.bounds.max + 1};
    return bucket_table_collect_indexes(table, batch, keys, err);
}

static bool terms_can_summarize(const BoundAgg *bound, const ViewSegment *segment)
{
    const ValuesSource *source = &bound->source;
    if (bound->agg->children.len > 0 || !values_match_statistics(source, segment))
        return false;
    const SegmentField *field = values_segment_field(source, segment);
    if (!field)
        return true;
    bool terms_are_values = values_have_terms(source) || source->format.kind == VALUE_LONG;
    return terms_are_values && field->terms && field->terms->detail != POSTINGS_NONE &&
           field->terms->count <= segment->doc_count / FREQUENCY_COST;
}

static bool terms_summarize(Collector *collector, Error *err)
{
    const ValuesSource *source = &collector->bound->source;
    const SegmentField *field = values_segment_field(source, collector->run->segment);
    if (!field)
        return true;
    TermsCursor *cursor = terms_cursor_create(collector->arena);
    terms_cursor_bind(cursor, field->terms);
    while (terms_next(cursor)) {
        const TermInfo *info = terms_info(cursor);
        int64_t key = values_have_terms(source) ? info->ordinal : key_of_term(terms_term(cursor));
        if (!bucket_table_add((BucketTable *)collector, key, info->doc_freq, err))
            return false;
    }
    return true;
}

static void render_key(const Agg *agg, const BucketList *list, const Bucket *bucket,
                       AggRender *render)
{
    JsonWriter *out = render->out;
    if (list->keys == BUCKET_KEYS_TERM) {
        render->text.len = 0;
        value_format_term(&render->shapes[agg->id].format, bucket->term, &render->text);
        json_put_string(out, "key", buf_str(&render->text));
        return;
    }
    int64_t key = bucket->key;
    /* Another shard may have real values, though none in this parent bucket. */
    if (value_kind_is_real(render->shapes[agg->id].format.kind)) {
        key = list->keys == BUCKET_KEYS_REAL ? key : key_from_double((double)key);
        json_put_double(out, "key", key_to_double(key));
        if (agg_render_has_text(render, agg))
            json_put_string(out, "key_as_string",
                            agg_render_double_text(render, agg, key_to_double(key)));
        return;
    }
    json_key(out, "key");
    if (render->shapes[agg->id].format.kind == VALUE_UNSIGNED)
        value_write_key(&(ValueFormat){.kind = VALUE_UNSIGNED}, key, out);
    else
        json_int(out, key);
    if (agg_render_has_text(render, agg))
        json_put_string(out, "key_as_string", agg_render_key_text(render, agg, key));
}

static bool render_bucket(const TermsAgg *agg, const BucketList *list, const Bucket *bucket,
                          AggRender *render, Error *err)
{
    JsonWriter *out = render->out;
    json_begin_object(out);
    render_key(&agg->base, list, bucket, render);
    json_put_int(out, "doc_count", bucket->doc_count);
    if (agg->shows_bucket_errors)
        json_put_int(out, "doc_count_error_upper_bound",
                     list->error < 0 ? -1 : list->error - bucket->known_error);
    if (!agg_render_count_bucket(render, err) ||
        !agg_render_list(render, agg->base.children, bucket->children, err))
        return false;
    json_end_object(out);
    return true;
}

static bool terms_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const TermsAgg *agg = (const TermsAgg *)base;
    const BucketList *list = result ? result : &(BucketList){0};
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
    json_put_int(out, "sum_other_doc_count", others);
    bucket_list_render_begin(out, false);
    for (size_t i = 0; i < ranking.len; i++) {
        if (!render_bucket(agg, list, &list->items[places[i]], render, err))
            return false;
    }
    bucket_list_render_end(out, false);
    return true;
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
    .collector_size = sizeof(BucketTable),
    .parse = terms_parse,
    .enter = terms_enter,
    .collect = terms_collect,
    .can_summarize = terms_can_summarize,
    .summarize = terms_summarize,
    .finish = terms_finish,
    .merge = bucket_list_merge,
    .render = terms_render,
    .typed_name = terms_typed_name,
};
