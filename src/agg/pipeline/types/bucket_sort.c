/* `bucket_sort`: orders buckets, stably, and keeps a page of them. */
#include "agg/pipeline/pipeline.h"
#include "codec/key.h"
#include "codec/sort.h"
#include <limits.h>
#include <math.h>
#include <stdlib.h>

typedef struct SortPipeline {
    Pipeline base;
    VEC(bool) descending; /* For each path. */
    int from, size;       /* A size of 0 keeps all. */
} SortPipeline;

static bool add_rule(SortPipeline *sort, Str path, const Json *order, Arena *arena, Error *err)
{
    static const char *const directions[] = {"asc", "desc", NULL};
    if (order && order->type == JSON_OBJECT) {
        JSON_FOR_EACH(member, order) {
            if (!json_key_is(member, "order"))
                return agg_option_unknown("bucket_sort", member, err);
        }
        order = json_get(order, "order");
    }
    int direction = 0;
    if (order && !json_read_choice(order, directions, &direction, err))
        return false;
    vec_push(arena, &sort->base.paths, (BucketsPath){.text = path});
    vec_push(arena, &sort->descending, direction == 1);
    return true;
}

static bool read_rules(SortPipeline *sort, const Json *json, Arena *arena, Error *err)
{
    const Json *item = agg_option_first_item(json);
    for (size_t i = 0; i < agg_option_item_count(json); i++, item += item->span) {
        if (item->type == JSON_STRING ? !add_rule(sort, item->text, NULL, arena, err)
                                      : !json_expect(item, JSON_OBJECT, err))
            return false;
        JSON_FOR_EACH(member, item) {
            if (!add_rule(sort, member->key, member, arena, err))
                return false;
        }
    }
    return true;
}

static bool bucket_sort_parse(Agg *agg, Arena *arena, const Json *member, Error *err)
{
    SortPipeline *sort = (SortPipeline *)agg;
    if (json_key_is(member, "sort"))
        return read_rules(sort, member, arena, err);
    bool is_size = json_key_is(member, "size");
    if (!is_size && !json_key_is(member, "from"))
        return agg_option_unknown("bucket_sort", member, err);
    int *value = is_size ? &sort->size : &sort->from;
    return json_read_int(member, INT_MIN, INT_MAX, value, err) &&
           (*value >= is_size ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] must be a %s integer: [%d]",
                      STR_ARG(member->key), is_size ? "positive" : "non-negative", *value));
}

static bool bucket_sort_prepare(Pipeline *pipeline, UNUSED Arena *arena, Error *err)
{
    const SortPipeline *sort = (const SortPipeline *)pipeline;
    return pipeline->paths.len > 0 || sort->from > 0 || sort->size > 0 ||
           error_invalid_request(
               err,
               "[%.*s] is configured to perform nothing. Please set either of [sort, "
               "size, from] to use bucket_sort",
               STR_ARG(pipeline->base.name));
}

static double number_of(const Json *json)
{
    return json->type == JSON_INT ? (double)json->integer : json->real;
}

/* The parts of a compound key follow it, so comparing token by token orders those too. */
static int compare_keys(const void *left, const void *right, void *keys)
{
    const Json *a = ((const Json **)keys)[((const KeyedItem *)left)->item];
    const Json *b = ((const Json **)keys)[((const KeyedItem *)right)->item];
    int order = 0;
    for (uint32_t left_over = MIN(a->span, b->span); !order && left_over > 0;
         left_over--, a++, b++) {
        if (a->type == JSON_INT && b->type == JSON_INT)
            order = COMPARE(a->integer, b->integer);
        else if ((a->type == JSON_INT || a->type == JSON_REAL) &&
                 (b->type == JSON_INT || b->type == JSON_REAL))
            order = COMPARE(number_of(a), number_of(b));
        else if (a->type != b->type)
            order = COMPARE(a->type, b->type);
        else if (!json_is_container(a))
            order = str_compare(a->text, b->text);
    }
    return order;
}

static const Json *parse_key(const PipelineRun *run, const ShownBucket *bucket, Error *err)
{
    Json key = {.type = JSON_INT, .span = 1, .integer = bucket->place};
    if (bucket->key.len > 0 && bucket->key.ptr[0] == '"') {
        const Agg *host = run->shown->agg;
        const ValueFormat *format = &run->render->shapes[host->id].format;
        key = json_of_string(STR_NONE, shown_key_text(bucket, run->scratch));
        Json spelled = key;
        /* Addresses and versions are not in the order of their text. */
        if (host->type->keys_are_values &&
            (format->kind == VALUE_IP || format->kind == VALUE_VERSION) &&
            !value_parse_term(format, &spelled, run->scratch, &key.text, err))
            return NULL;
    } else if (bucket->key.len > 0 && !str_to_int64(bucket->key, &key.integer)) {
        return json_parse(run->scratch, bucket->key, err);
    }
    return arena_copy(run->scratch, &key, sizeof key);
}

/* These two give each bucket a number to sort by, which is NaN for a gap. */
static bool rank_keys(const PipelineRun *run, KeyedItem *items, double *ranks, Error *err)
{
    size_t len = run->shown->buckets.len;
    const Json **keys = agg_raw_array(run->scratch, const Json *, len, err);
    for (size_t i = 0; i < len; i++) {
        if (!keys || !(keys[i] = parse_key(run, &run->shown->buckets.items[i], err)))
            return false;
        items[i].item = i;
    }
    qsort_r(items, len, sizeof *items, compare_keys, (void *)keys);
    for (size_t i = 0, rank = 0; i < len; i++) {
        rank += i > 0 && compare_keys(&items[i - 1], &items[i], (void *)keys) != 0;
        ranks[items[i].item] = (double)rank;
    }
    return true;
}

static bool rank_values(const PipelineRun *run, const BucketsPath *path, double *ranks, Error *err)
{
    GapPolicy gaps = run->pipeline->gaps;
    for (size_t i = 0; i < run->shown->buckets.len; i++) {
        PathValue value;
        if (!path_read(path, 0, &run->shown->buckets.items[i], gaps, run->render, run->scratch,
                       &value, err))
            return false;
        ranks[i] = value.is_absent && gaps == GAP_INSERT_ZEROS ? 0 : value.number;
    }
    return true;
}

/* Stable sorts, from the last rule to the first. */
static bool bucket_sort_run(const PipelineRun *run, Error *err)
{
    const SortPipeline *sort = (const SortPipeline *)run->pipeline;
    size_t len = run->shown->buckets.len;
    if (len == 0)
        return true;
    KeyedItem *items = agg_raw_array(run->scratch, KeyedItem, 2 * len, err);
    double *ranks = items ? agg_raw_array(run->scratch, double, len, err) : NULL;
    bool *has_value = ranks ? agg_array(run->scratch, bool, len, err) : NULL;
    ShownBucket *kept = has_value ? agg_raw_array(run->scratch, ShownBucket, len, err) : NULL;
    if (!kept)
        return false;
    for (size_t i = 0; i < len; i++)
        items[i].item = i;
    for (size_t rule = sort->base.paths.len; rule-- > 0;) {
        const BucketsPath *path = &sort->base.paths.items[rule];
        bool by_key = path->end == PATH_KEY && path->steps.len == 0;
        if (!(by_key ? rank_keys(run, items + len, ranks, err)
                     : rank_values(run, path, ranks, err)) ||
            !task_check(run->task, err))
            return false;
        for (KeyedItem *item = items; item < items + len; item++) {
            double rank = ranks[item->item];
            has_value[item->item] |= !isnan(rank);
            item->key = isnan(rank)                    ? INT64_MAX
                        : sort->descending.items[rule] ? ~key_from_double(rank)
                                                       : key_from_double(rank);
        }
        sort_keyed_items(items, len, 0, items + len);
    }
    size_t count = 0;
    for (size_t i = 0; i < len; i++) {
        if (has_value[items[i].item] || sort->base.paths.len == 0)
            kept[count++] = run->shown->buckets.items[items[i].item];
    }
    size_t from = MIN((size_t)sort->from, count);
    run->shown->buckets.len = MIN(count - from, sort->size ? (size_t)sort->size : count);
    memcpy(run->shown->buckets.items, kept + from, run->shown->buckets.len * sizeof *kept);
    return true;
}

const PipelineType bucket_sort_pipeline_type = {{.name = "bucket_sort",
                                                 .family = AGG_PIPELINE,
                                                 .agg_size = sizeof(SortPipeline),
                                                 .parse = bucket_sort_parse},
                                                .place = INSIDE_BUCKETS,
                                                .options = TAKES_GAP_POLICY,
                                                .prepare = bucket_sort_prepare,
                                                .run = bucket_sort_run};
