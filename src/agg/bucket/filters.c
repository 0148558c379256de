/* `filters`: a bucket for each of several queries. */
#include "agg/buckets/queries.h"

typedef struct FiltersAgg {
    QueriesAgg base;
    Str *names; /* NULL for anonymous filters. The last is the other bucket's. */
    bool keyed;
} FiltersAgg;

static bool parse_filters(FiltersAgg *agg, Arena *arena, const Json *filters, Str other_name,
                          Error *err)
{
    if (filters && !json_is_container(filters))
        return json_expect(filters, JSON_OBJECT, err);
    if (!filters || filters->len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[filters] cannot be empty.");
    if (!queries_add_all(&agg->base, arena, filters, &agg->names, err))
        return false;
    if (agg->names)
        agg->names[filters->len] = other_name;
    agg->keyed &= agg->names != NULL;
    return true;
}

static bool filters_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    FiltersAgg *agg = (FiltersAgg *)base;
    Str other_name = STR("_other_");
    agg->keyed = true;
    agg->base.has_other = json_get(body, "other_bucket_key") != NULL;
    JSON_FOR_EACH(member, body) {
        bool ok = true;
        if (json_key_is(member, "other_bucket"))
            ok = json_read_bool(member, &agg->base.has_other, err);
        else if (json_key_is(member, "other_bucket_key"))
            ok = json_read_string(member, &other_name, err);
        else if (json_key_is(member, "keyed"))
            ok = json_read_bool(member, &agg->keyed, err);
        else if (!json_key_is(member, "filters"))
            ok = error_set(err, ERR_PARSING, "Unknown key for a %s in [%.*s]: [%.*s].",
                           json_token_name(member), STR_ARG(base->name), STR_ARG(member->key));
        if (!ok)
            return false;
    }
    return parse_filters(agg, arena, json_get(body, "filters"), other_name, err);
}

static bool filters_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const FiltersAgg *agg = (const FiltersAgg *)base;
    JsonWriter *out = render->out;
    bucket_list_render_begin(out, agg->keyed);
    for (size_t i = 0; i < agg->base.queries.len + agg->base.has_other; i++) {
        if (agg->keyed)
            json_key_str(out, agg->names[i]);
        json_begin_object(out);
        if (agg->names && !agg->keyed)
            json_put_string(out, "key", agg->names[i]);
        Bucket bucket = bucket_list_get(result, (int64_t)i);
        if (!bucket_render_close(base, &bucket, render, err))
            return false;
    }
    bucket_list_render_end(out, agg->keyed);
    return true;
}

const AggType filters_agg_type = {
    .name = "filters",
    .family = AGG_MULTI_BUCKET,
    .agg_size = sizeof(FiltersAgg),
    .parse = filters_parse,
    .render = filters_render,
    QUERIES_STAGES,
    FIXED_BUCKET_STAGES,
};
