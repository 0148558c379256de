/* `adjacency_matrix`: a bucket for each of some named queries, and for each pair of them. With the
 * queries in the order of their names, that of i and j has the key i * count + j. */
#include "agg/buckets/queries.h"
#include <stdlib.h>

enum { FILTERS_MAX = 1024 };

typedef struct MatrixAgg {
    QueriesAgg base;
    Str *names;
    Str separator;
} MatrixAgg;

static bool matrix_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    MatrixAgg *agg = (MatrixAgg *)base;
    const Json *filters = json_get(body, "filters");
    agg->separator = STR("&");
    JSON_FOR_EACH(member, body) {
        if (member != filters &&
            !(json_key_is(member, "separator") ? json_read_string(member, &agg->separator, err)
                                               : agg_option_unknown(base->type->name, member, err)))
            return false;
    }
    if (filters && !json_expect(filters, JSON_OBJECT, err))
        return false;
    if (!filters || filters->len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] is missing : filters parameter",
                         STR_ARG(base->name));
    if (filters->len > FILTERS_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Number of filters is too large, must be less than or equal to: [%d] but "
                         "was [%u].",
                         FILTERS_MAX, (unsigned)filters->len);
    return queries_add_all(&agg->base, arena, filters, &agg->names, err);
}

static bool matrix_enter(Collector *collector, Error *err)
{
    int64_t count = (int64_t)((const QueriesAgg *)collector->agg)->queries.len;
    return queries_enter(collector, err) &&
           bucket_table_enter((BucketTable *)collector, (KeyRange){0, count * count - 1}, false,
                              err);
}

static bool matrix_collect(Collector *base, const AggBatch *batch, Error *err)
{
    FixedCollector *collector = (FixedCollector *)base;
    const WindowBits *sets = fixed_match(collector, batch->docs.window);
    size_t count = collector->sets.len;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = window_is_empty(&sets[i]) ? count : i; j < count; j++) {
            WindowBits both = sets[i];
            window_and(&both, &sets[j]);
            if (!window_is_empty(&both) &&
                !bucket_table_collect_subset(&collector->table, batch, &both,
                                             (int64_t)(i * count + j), err))
                return false;
        }
    }
    return true;
}

static void matrix_transfer(const Agg *agg, void **result, Transfer *t)
{
    int64_t count = (int64_t)((const QueriesAgg *)agg)->queries.len;
    bucket_result_transfer(agg, result, (BucketRules){.range = {0, count * count - 1}}, t);
}

static int compare_names(const void *a, const void *b)
{
    const Bucket *left = a, *right = b;
    int order = str_compare(left->term, right->term);
    return order ? order : COMPARE(left->key, right->key);
}

static bool matrix_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const MatrixAgg *agg = (const MatrixAgg *)base;
    const BucketList *list = result ? result : &(BucketList){0};
    Bucket *named = agg_raw_array(render->arena, Bucket, list->len, err);
    if (!named)
        return false;
    for (size_t i = 0, count = agg->base.queries.len; i < list->len; i++) {
        size_t first = (size_t)list->items[i].key / count, second = list->items[i].key % count;
        named[i] = list->items[i];
        named[i].term =
            first == second
                ? agg->names[first]
                : arena_format(render->arena, "%.*s%.*s%.*s", STR_ARG(agg->names[first]),
                               STR_ARG(agg->separator), STR_ARG(agg->names[second]));
        if (!task_check(render->options->task, err))
            return false;
    }
    qsort(named, list->len, sizeof *named, compare_names);
    bucket_list_render_begin(render->out, false);
    for (size_t i = 0; i < list->len; i++) {
        bucket_render_open(render->out, named[i].term, false);
        if (!bucket_render_close(base, &named[i], render, err))
            return false;
    }
    bucket_list_render_end(render->out, false);
    return true;
}

const AggType adjacency_matrix_agg_type = {
    .name = "adjacency_matrix",
    .family = AGG_MULTI_BUCKET,
    .agg_size = sizeof(MatrixAgg),
    .bound_size = sizeof(BoundQueries),
    .collector_size = sizeof(QueriesCollector),
    .parse = matrix_parse,
    .bind = queries_bind,
    .enter = matrix_enter,
    .collect = matrix_collect,
    .finish = fixed_finish,
    .merge = bucket_list_merge,
    .transfer = matrix_transfer,
    .render = matrix_render,
};
