/* `top_hits`: a bucket's best documents, which are fetched only when the bucket is rendered or
 * leaves its node. A hit from another node has no origin, and its members as an extra value. */
#include "agg/metric/top/best.h"
#include "agg/wire.h"
#include "fetch/hit_export.h"
#include "fetch/inner_hits.h"
#include "fetch/late_hits.h"
#include <inttypes.h>
#include <math.h>

typedef struct TopHitsAgg {
    Agg base;
    InnerHits inner;
    bool explains;
} TopHitsAgg;

typedef struct TopHitsBound {
    BestBound best;
    FetchOptions options;
    FetchPlan fetch;
    const Rescorers *rescorers; /* NULL for none. */
    HitWriter *writer;          /* For pipelines, made on first use. */
} TopHitsBound;

static const InnerHits *inner_of(const Agg *agg)
{
    return &((const TopHitsAgg *)agg)->inner;
}

static size_t window_of_hits(const InnerHits *inner)
{
    return (size_t)inner->from + (size_t)inner->size;
}

static bool read_option(Agg *agg, Arena *arena, const Json *member, Error *err)
{
    InnerHits *inner = &((TopHitsAgg *)agg)->inner;
    int64_t count;
    bool is_from = json_key_is(member, "from"), known;
    if ((is_from || json_key_is(member, "size")) &&
        !agg_option_read_count(member, is_from ? "from" : "size", 0, agg->name, &count, err))
        return false;
    return inner_hits_read_option(arena, member, inner, &known, err) &&
           (known || error_set(err, ERR_PARSING, "Unknown key for a %s in [%.*s]: [%.*s].",
                               json_token_name(member), STR_ARG(agg->name), STR_ARG(member->key)));
}

static bool top_hits_parse(Agg *agg, Arena *arena, const Json *body, Error *err)
{
    InnerHits *inner = &((TopHitsAgg *)agg)->inner;
    *inner = inner_hits_defaults();
    JSON_FOR_EACH(member, body) {
        if (!read_option(agg, arena, member, err))
            return false;
    }
    agg->needs_scores = inner_hits_are_scored(inner);
    ((TopHitsAgg *)agg)->explains =
        json_get(body, "explain") && str_is(json_get(body, "explain")->text, "true");
    return inner_hits_finish(inner, err);
}

static bool check_window(const Agg *agg, const ShardContext *shard, Error *err)
{
    int64_t limit = setting_int(&setting_max_inner_result_window, shard->settings);
    size_t wanted = window_of_hits(inner_of(agg));
    return (int64_t)wanted <= limit ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Top hits result window is too large, the top hits aggregator [%.*s]'s from + "
                     "size must be less than or equal to: [%" PRId64 "] but was [%zu]. This limit "
                     "can be set by changing the [%s] index level setting.",
                     STR_ARG(agg->name), limit, wanted, setting_max_inner_result_window.name);
}

static bool top_hits_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    TopHitsBound *bound = (TopHitsBound *)base;
    const InnerHits *inner = inner_of(base->agg);
    const AggSearch *search = &base->plan->search;
    size_t size = window_of_hits(inner);
    if (search->rescorers && search->rescorers->len && size && sort_is_relevance(inner->sort) &&
        shard->level.len == 0)
        bound->rescorers = search->rescorers;
    if (shard->level.len && ((const TopHitsAgg *)base->agg)->explains)
        return agg_option_unsupported("top_hits", "[explain] under a [nested] aggregation", err);
    if (!check_window(base->agg, shard, err) ||
        (bound->rescorers && !rescorers_widen(bound->rescorers, shard, &size, err)))
        return false;
    bound->best.shard = shard;
    bound->best.origin = bound;
    bound->best.size = (uint32_t)size;
    bound->best.tracks_max_score = inner->track_scores && !sort_is_relevance(inner->sort);
    bound->best.sort = sort_bind(inner->sort, shard, err);
    bound->options = inner->fetch;
    if (search->fetch)
        fetch_options_inherit(&bound->options, search->fetch, shard->arena);
    FetchScope scope = {.shard = shard, .query = search->query, .options = &bound->options};
    if (shard->level.len) {
        scope.root_query = search->query;
        scope.query = query_match_all();
    }
    return bound->best.sort && fetch_bind(&scope, bound->best.sort, &bound->fetch, err);
}

static bool top_hits_finish(const BoundAgg *base, AggFinish *finish, AggSlots slots, void **result,
                            Error *err)
{
    const TopHitsBound *bound = (const TopHitsBound *)base;
    const InnerHits *inner = inner_of(base->agg);
    if (!best_finish(base, finish, slots, result, err))
        return false;
    BestHits *best = *result;
    if (!best || !bound->rescorers)
        return true;
    if (!rescorers_apply(bound->rescorers, bound->best.shard, inner->sort, best->hits, err))
        return false;
    best->hits.len = MIN(best->hits.len, window_of_hits(inner));
    return true;
}

static bool top_hits_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                           void **result, Error *err)
{
    const InnerHits *inner = inner_of(agg);
    return best_merge(inner->sort, window_of_hits(inner), parts, count, arena, result, err);
}

static HitWriter *writer_for(const Agg *agg, AggRender *render)
{
    HitWriter **writer = arena_local(render->arena, agg, sizeof(HitWriter *));
    if (!*writer) {
        *writer = hit_writer_create(&inner_of(agg)->fetch, render->arena);
        hit_writer_set_total_as_int(*writer, render->options->total_as_int);
    }
    return *writer;
}

static float shown_score(const InnerHits *inner, const Hit *hit)
{
    return sort_is_relevance(inner->sort) || inner->track_scores ? hit->score : NAN;
}

static TopHitsBound *origin_of(const Hit *hit)
{
    return (TopHitsBound *)*best_hit_origin(hit);
}

static Str *fetched_members(const Agg *agg, const Hit *hit)
{
    return &best_hit_extras(inner_of(agg)->sort, hit)->term;
}

static void transfer_document(const Agg *agg, Hit *hit, Transfer *t)
{
    const TopHitsBound *origin = origin_of(hit);
    if (!origin) {
        transfer_fetched_hit(t, NULL, NULL, hit, fetched_members(agg, hit));
        return;
    }
    void **exporter = agg_transfer_memo(t, agg);
    if (!*exporter)
        *exporter =
            hit_exporter_create(&inner_of(agg)->fetch, ((AggTransfer *)t)->total_as_int, t->arena);
    Hit shown = *hit;
    shown.score = shown_score(inner_of(agg), hit);
    transfer_fetched_hit(t, *exporter, &origin->fetch, &shown, NULL);
}

static void top_hits_transfer(const Agg *agg, void **result, Transfer *t)
{
    const InnerHits *inner = inner_of(agg);
    best_transfer(agg, inner->sort, window_of_hits(inner), 1, result, transfer_document, t);
}

/* `writer` is only for a hit with an origin. */
static bool write_hit(const Agg *agg, Hit hit, HitWriter *writer, JsonWriter *out, Error *err)
{
    if (origin_of(&hit)) {
        hit.score = shown_score(inner_of(agg), &hit);
        return hit_write_object(writer, &origin_of(&hit)->fetch, &hit, out, err);
    }
    json_begin_object(out);
    json_raw(out, *fetched_members(agg, &hit));
    json_end_object(out);
    return true;
}

static bool render_hit(const Agg *agg, Hit hit, AggRender *render, Error *err)
{
    const InnerHits *inner = inner_of(agg);
    LateHits *late = render->options->late_hits;
    if (!late || !origin_of(&hit) || !late_hits_are_due(render->out))
        return write_hit(agg, hit, writer_for(agg, render), render->out, err);
    hit.score = shown_score(inner, &hit);
    late_hits_add(late, &inner->fetch, &origin_of(&hit)->fetch, &hit, inner->sort.len, render->out);
    return true;
}

static bool top_hits_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    const InnerHits *inner = inner_of(agg);
    BestHits best = result ? *(const BestHits *)result : (BestHits){.max_score = NAN};
    bool by_score = sort_is_relevance(inner->sort);
    hits_open((HitsHead){.total = best.total,
                         .total_as_int = render->options->total_as_int,
                         .max_score =
                             by_score && best.hits.len ? best.hits.items->score : best.max_score},
              render->out);
    for (size_t i = (size_t)inner->from; i < best.hits.len; i++) {
        if (!render_hit(agg, best.hits.items[i], render, err))
            return false;
    }
    json_end_array(render->out);
    json_end_object(render->out);
    return true;
}

static bool refuse_path(const Agg *agg, Str key, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "path not supported for [%.*s]: [%.*s]. Supported paths are numbers in "
                     "[_sort], [_score] and [_source.FIELD]",
                     STR_ARG(agg->name), STR_ARG(key));
}

/* A dot may be part of a name. */
static const Json *find_member(const Json *object, Str path)
{
    const Json *found = json_get_str(object, path);
    for (size_t at = 0; object && !found && at < path.len; at++) {
        if (path.ptr[at] == '.')
            found =
                find_member(json_get_str(object, str_slice(path, 0, at)), str_skip(path, at + 1));
    }
    return found;
}

/* Reads the hit as the reply shows it. */
static bool read_property(const Agg *agg, const Hit *hit, Str key, double *value, Error *err)
{
    TopHitsBound *origin = origin_of(hit);
    if (origin && !origin->writer)
        origin->writer = hit_writer_create(&origin->options, origin->best.shard->arena);
    Arena *scratch = arena_create(origin ? arena_budget(origin->best.shard->arena) : NULL);
    JsonWriter out = {0};
    const Json *shown = write_hit(agg, *hit, origin ? origin->writer : NULL, &out, err)
                            ? json_parse(scratch, buf_str(&out.buf), err)
                            : NULL;
    const Json *found = find_member(shown, str_is(key, "_sort") ? STR("sort") : key);
    if (found && str_is(key, "_sort"))
        found = agg_option_first_item(found);
    bool ok =
        shown && ((found && json_read_double(found, value, err)) || refuse_path(agg, key, err));
    buf_free(&out.buf);
    arena_free(scratch);
    return ok;
}

static bool top_hits_property(const Agg *agg, const void *result, Str key, double *value,
                              Error *err)
{
    const InnerHits *inner = inner_of(agg);
    const BestHits *best = result;
    if (inner->size != 1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "property paths for top_hits [%.*s] require configuring it with size to 1",
                         STR_ARG(agg->name));
    if (!str_is(key, "_sort") && !str_is(key, "_score") && !str_starts_with(key, STR("_source.")))
        return refuse_path(agg, key, err);
    *value = NAN;
    if (!best || best->hits.len <= (size_t)inner->from)
        return true;
    const Hit *hit = &best->hits.items[inner->from];
    if (!str_is(key, "_score"))
        return read_property(agg, hit, key, value, err);
    *value = shown_score(inner, hit);
    return true;
}

const AggType top_hits_agg_type = {
    .name = "top_hits",
    .agg_size = sizeof(TopHitsAgg),
    .bound_size = sizeof(TopHitsBound),
    .collector_size = sizeof(BestCollector),
    .parse = top_hits_parse,
    .bind = top_hits_bind,
    .enter = best_enter,
    .collect = best_collect,
    .spans = &best_spans,
    .finish = top_hits_finish,
    .merge = top_hits_merge,
    .transfer = top_hits_transfer,
    .render = top_hits_render,
    .property = top_hits_property,
};
