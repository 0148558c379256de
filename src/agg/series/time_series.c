/* `time_series`: a bucket for each series, keyed by its dimensions.
 *
 * A bucket's term is its `_tsid`, its name, a NUL, and its key as JSON, which has no NUL. Series
 * are cut to `size` in the order of `_tsid`, so every shard agrees on which are kept. */
#include "agg/buckets/list.h"
#include "agg/buckets/term_ranks.h"
#include "agg/series/buckets.h"
#include "agg/series/dimensions.h"
#include "mapping/series.h"
#include "json/fragment.h"
#include <stdlib.h>

enum { DEFAULT_SIZE = 10000 };

typedef struct TimeSeriesAgg {
    Agg base;
    int64_t size;
    bool keyed;
} TimeSeriesAgg;

static bool check_parents(const Agg *agg, Error *err)
{
    for (const Agg *parent = agg->parent; parent; parent = parent->parent) {
        Str type = str_from(parent->type->name);
        if (str_is(type, "global"))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Time series aggregations cannot be used inside global aggregation.");
        if (str_is(type, "composite"))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[composite] aggregation is incompatible with time series execution "
                             "mode");
        if (str_is(type, "random_sampler"))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[random_sampler] aggregation [%.*s] does not support sampling "
                             "[time_series] aggregation [%.*s]",
                             STR_ARG(parent->name), STR_ARG(agg->name));
    }
    return true;
}

static bool time_series_parse(Agg *base, UNUSED Arena *arena, const Json *body, Error *err)
{
    TimeSeriesAgg *agg = (TimeSeriesAgg *)base;
    base->values.field = STR("_tsid");
    base->drops_buckets = true;
    agg->size = DEFAULT_SIZE;
    agg->keyed = true;
    JSON_FOR_EACH(member, body) {
        bool ok;
        if (json_key_is(member, "size"))
            ok = agg_option_read_count(member, "size", 1, base->name, &agg->size, err);
        else if (json_key_is(member, "keyed"))
            ok = json_read_bool(member, &agg->keyed, err);
        else
            ok = agg_option_unknown("time_series", member, err);
        if (!ok)
            return false;
    }
    return check_parents(base, err);
}

static bool time_series_bind(BoundAgg *bound, const ShardContext *shard, Error *err)
{
    if (mapping_is_time_series(shard->mapping) && !bound->source.field)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[time_series] aggregation [%.*s] is not allowed while field level "
                         "security hides a dimension or the timestamp",
                         STR_ARG(bound->agg->name));
    return mapping_is_time_series(shard->mapping) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[time_series] aggregation [%.*s] requires [index.mode=time_series]",
                     STR_ARG(bound->agg->name));
}

static bool time_series_enter(Collector *collector, Error *err)
{
    return bucket_table_enter((BucketTable *)collector, collector->values.bounds, true, err);
}

static bool time_series_collect(Collector *collector, const AggBatch *batch, Error *err)
{
    ColumnValues runs;
    if (!values_read_ordinals(&collector->values, &batch->docs, &runs, err))
        return false;
    KeyIndexes keys = {runs.count, runs.rows, runs.ordinals, 0, collector->values.terms.count};
    return bucket_table_collect_indexes((BucketTable *)collector, batch, keys, err);
}

typedef struct SeriesNames {
    TermRanks ranks;
    DimensionPrinter *printer;
    Str *terms; /* By rank; empty until first needed. */
} SeriesNames;

static SeriesNames *create_names(const BoundAgg *bound, AggFinish *finish, Error *err)
{
    const ShardContext *shard = bound->plan->shard;
    SeriesNames *names = arena_new(finish->lasting, SeriesNames);
    TermRanks *ranks = &names->ranks;
    if (!term_ranks_build(ranks, bound, finish->runs, finish->run_count,
                          (TermContest){.winners = CONTEST_ALL}, finish->lasting, err))
        return NULL;
    size_t count = ranks->maps            ? ranks->origins.len
                   : ranks->segment_count ? ranks->terms[ranks->only_segment].count
                                          : 0;
    names->printer = dimension_printer_create(shard, finish->lasting);
    names->terms = agg_array(finish->lasting, Str, count + 1, err);
    return names->terms ? names : NULL;
}

static Str term_of(SeriesNames *names, int64_t rank, Arena *arena)
{
    Str *term = &names->terms[rank];
    if (term->len)
        return *term;
    TermRanks *ranks = &names->ranks;
    TermOrigin origin = ranks->maps ? ranks->origins.items[rank]
                                    : (TermOrigin){ranks->only_segment, (uint32_t)rank};
    SeriesKey key = dimension_print(names->printer, origin.segment, origin.ordinal);
    Str tsid = term_ranks_term(ranks, rank);
    size_t len = TSID_LEN + key.name.len + 1 + key.json.len;
    char *bytes = arena_alloc(arena, len);
    memcpy(bytes, tsid.ptr, MIN(tsid.len, (size_t)TSID_LEN));
    memcpy(bytes + TSID_LEN, key.name.ptr, key.name.len);
    memcpy(bytes + len - key.json.len, key.json.ptr, key.json.len);
    return *term = (Str){bytes, len};
}

static SeriesKey key_of(const Bucket *bucket)
{
    Str rest = str_skip(bucket->term, TSID_LEN);
    size_t end = (size_t)((const char *)memrchr(rest.ptr, '\0', rest.len) - rest.ptr);
    return (SeriesKey){{rest.ptr, end}, str_skip(rest, end + 1)};
}

static bool is_series_term(UNUSED const Agg *agg, Str term)
{
    if (term.len <= TSID_LEN || str_find(str_skip(term, TSID_LEN), '\0') == STR_NOT_FOUND)
        return false;
    Str json = key_of(&(Bucket){.term = term}).json;
    return str_starts_with(json, STR("{")) && json_fragment_is_closed(json);
}

static bool time_series_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots,
                               void **result, Error *err)
{
    const Agg *agg = bound->agg;
    void **memo = &finish->memos[agg->id];
    if (!*memo && !(*memo = create_names(bound, finish, err)))
        return false;
    SeriesNames *names = *memo;
    size_t size = (size_t)((const TimeSeriesAgg *)agg)->size;
    PageRefs pages = {0};
    KeyCounts counts;
    if (!pages_of_slots(finish->runs, agg, slots, finish->arena, &pages, err) ||
        !key_counts_join(&counts, pages, names->ranks.maps, agg->children.len ? size : 0,
                         finish->arena, err))
        return false;
    size_t len = MIN(key_counts_above(&counts, 0), size);
    BucketList *list = *result = bucket_list_create(agg, finish, len, len, err);
    if (!list)
        return false;
    list->keys = BUCKET_KEYS_TERM;
    for (size_t i = 0; list->len < len; i++) {
        if (counts.counts[i] == 0)
            continue;
        if (!bucket_list_add(list, agg, finish, &counts, i, err) ||
            !task_check(finish->plan->shard->task, err))
            return false;
        Bucket *bucket = &list->items[list->len - 1];
        bucket->term = term_of(names, bucket->key, finish->lasting);
        bucket->key = 0;
    }
    return true;
}

static void time_series_transfer(const Agg *agg, void **result, Transfer *t)
{
    bucket_result_transfer(
        agg, result, (BucketRules){.keys = BUCKET_KEYS_TERM, .accepts_term = is_series_term}, t);
}

static int compare_names(const void *a, const void *b)
{
    const Bucket *left = *(const Bucket *const *)a, *right = *(const Bucket *const *)b;
    int order = str_compare(str_skip(left->term, TSID_LEN), str_skip(right->term, TSID_LEN));
    return order ? order : COMPARE(left, right);
}

static bool time_series_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const TimeSeriesAgg *agg = (const TimeSeriesAgg *)base;
    const BucketList *list = result ? result : &(BucketList){0};
    size_t len = MIN(list->len, (size_t)agg->size);
    const Bucket **shown = agg_raw_array(render->arena, const Bucket *, len + 1, err);
    if (!shown)
        return false;
    for (size_t i = 0; i < len; i++)
        shown[i] = &list->items[i];
    qsort(shown, len, sizeof(const Bucket *), compare_names);

    JsonWriter *out = render->out;
    bucket_list_render_begin(out, agg->keyed);
    for (size_t i = 0; i < len; i++) {
        SeriesKey key = key_of(shown[i]);
        if (agg->keyed)
            json_key_str(out, key.name);
        json_begin_object(out);
        json_key(out, "key");
        json_raw(out, key.json);
        if (!agg_render_count_bucket(render, err) ||
            !bucket_render_content(base, shown[i], render, err))
            return false;
        json_end_object(out);
    }
    bucket_list_render_end(out, agg->keyed);
    return true;
}

const AggType time_series_agg_type = {
    .name = "time_series",
    .family = AGG_MULTI_BUCKET,
    .values = VALUES_ANY,
    .agg_size = sizeof(TimeSeriesAgg),
    .collector_size = sizeof(BucketTable),
    .parse = time_series_parse,
    .bind = time_series_bind,
    .enter = time_series_enter,
    .collect = time_series_collect,
    .spans = &spans_by_value,
    .finish = time_series_finish,
    .merge = bucket_list_merge,
    .transfer = time_series_transfer,
    .render = time_series_render,
};
