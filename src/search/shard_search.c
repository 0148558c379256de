#include "search/shard_search.h"
#include "base/clock.h"
#include "query/combine.h"
#include "query/matcher.h"
#include "query/shard_identity.h"
#include "search/look_ahead.h"
#include "shard/narrow.h"
#include <inttypes.h>

static bool check_window(const SearchScope *scope, const ShardContext *context, Error *err)
{
    int64_t wanted = (int64_t)scope->request->from + scope->request->size;
    int64_t limit = setting_int(&setting_max_result_window, context->settings);
    if (wanted <= limit)
        return true;
    if (scope->scrolling)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Batch size is too large, size must be less than or equal to: [%" PRId64
                         "] but was [%" PRId64
                         "]. Scroll batch sizes cost as much memory as result windows so they are "
                         "controlled by the [%s] index level setting.",
                         limit, wanted, setting_max_result_window.name);
    return error_set(
        err, ERR_ILLEGAL_ARGUMENT,
        "Result window is too large, from + size must be less than or equal to: [%" PRId64
        "] but was [%" PRId64
        "]. See the scroll api for a more efficient way to request large data sets. This limit can "
        "be set by changing the [%s] index level setting.",
        limit, wanted, setting_max_result_window.name);
}

static bool bind_top(const SearchScope *scope, const Query *query, SearchShard *shard, TopSpec *top,
                     Error *err)
{
    const SearchRequest *request = scope->request;
    const ShardContext *context = &shard->context;
    const SortPlan *sort = sort_bind(request->sort, context, err);
    FetchScope fetch = {.shard = context,
                        .query = query,
                        .options = &request->fetch,
                        .post_filter = request->post_filter};
    VEC_FOR_EACH(rescorer, &request->rescorers)
        if (rescorer->query)
            vec_push(context->arena, &fetch.rescorers, rescorer->query);
    *top = (TopSpec){.plan = sort,
                     .size = search_window(request),
                     .shard = context->position,
                     .after_doc = INT64_MAX};
    if (!sort ||
        (request->collapse && !(top->group = collapse_bind(request->collapse, context, err))) ||
        !fetch_bind(&fetch, sort, &shard->fetch, err) ||
        (top->size && !rescorers_widen(&request->rescorers, context, &top->size, err)))
        return false;
    if (scope->after) {
        top->after = scope->after->values;
        uint32_t place = context_place(context);
        if (place >= scope->after->shard)
            top->after_doc = place == scope->after->shard ? (int64_t)scope->after->doc : -1;
    } else if (request->search_after) {
        top->after = sort_read_values(sort, request->search_after, context, err);
        return top->after != NULL;
    }
    return true;
}

/* Sets `doc` to the match that has `before` others ahead of it in the segment, or else takes the
 * segment's matches off `before`. */
static bool find_match(const Weight *weight, const ShardContext *context,
                       const ViewSegment *segment, uint32_t *before, uint32_t *doc, Error *err)
{
    Matcher *matcher = weight_matcher(weight, segment, context->arena, err);
    if (!matcher)
        return false;
    for (uint32_t window = matcher_next_window(matcher, 0); window != NO_WINDOW;
         window = matcher_next_window(matcher, window + 1)) {
        WindowBits docs;
        uint16_t offsets[WINDOW_OFFSETS_MAX];
        view_live_window(segment, window, &docs);
        matcher_match(matcher, window, &docs);
        if (!task_check(context->task, err))
            return false;
        uint32_t count = window_list(&docs, offsets);
        if (count > *before) {
            *doc = segment->base + window_base(window) + offsets[*before];
            break;
        }
        *before -= count;
    }
    return true;
}

/* For `terminate_after`: hides the documents from the first match too many on. */
static bool hide_after(const Query *query, uint32_t limit, ShardContext *context, bool *hid,
                       Error *err)
{
    const Weight *weight = query_bind(query, context, false, err);
    uint32_t end = NO_DOC;
    for (size_t i = 0; weight && end == NO_DOC && i < context->view->len; i++)
        if (!find_match(weight, context, &context->view->items[i], &limit, &end, err))
            return false;
    *hid = end != NO_DOC;
    const View *view =
        *hid ? view_narrow_to_range(context->view, 0, end, context->arena, err) : context->view;
    if (view)
        context->view = view;
    return weight && view;
}

/* Aggregations see what a post filter drops, and so have a pass of their own. */
static bool run_passes(Pass hits, const Query *unfiltered, SearchPartial *result, Error *err)
{
    if (!hits.aggs || hits.query == unfiltered)
        return pass_run(&hits, result, err);
    Pass aggs = hits;
    aggs.query = unfiltered;
    aggs.top.size = 0;
    aggs.count_up_to = TOTAL_UNTRACKED;
    hits.aggs = NULL;
    SearchPartial aggregated;
    if (!pass_run(&aggs, &aggregated, err) || !pass_run(&hits, result, err))
        return false;
    result->aggs = aggregated.aggs;
    result->timed_out |= aggregated.timed_out;
    return true;
}

/* Also sets the context's `aggregated`. */
static Pass plan_pass(const SearchScope *scope, SearchShard *shard)
{
    const SearchRequest *request = scope->request;
    ShardContext *context = &shard->context;
    context->node_id = scope->node_id;
    context->corpus = scope->corpus;
    const float *boost =
        str_map_get(&scope->index_boosts, index_without_cluster(context->index_name));
    const Query *own =
        boost ? query_boosted(context->arena, request->query, *boost) : request->query;
    const Query *query = query_filtered(
        context->arena, query_with_min_score(context->arena, own, request->min_score),
        context->filter);
    context->aggregated = query;
    return (Pass){.request = request,
                  .context = context,
                  .query = query_filtered(context->arena, query, request->post_filter),
                  .asked = own,
                  .aggs = request->aggs,
                  .max_buckets = scope->max_buckets,
                  .count_up_to = request->count_up_to};
}

static bool bind_hits(const SearchScope *scope, SearchShard *shard, Pass *pass, bool *terminated,
                      Error *err)
{
    uint32_t limit = (uint32_t)scope->request->terminate_after;
    return (!limit || hide_after(pass->query, limit, &shard->context, terminated, err)) &&
           bind_top(scope, pass->asked, shard, &pass->top, err);
}

bool shard_bind(const SearchScope *scope, SearchShard *shard, Error *err)
{
    Pass pass = plan_pass(scope, shard);
    bool terminated;
    return bind_hits(scope, shard, &pass, &terminated, err) ||
           error_locate(err, shard->context.index_name, shard->context.shard);
}

static bool search(const SearchScope *scope, SearchShard *shard, ShardProfile *profile,
                   SearchPartial *result, Error *err)
{
    const SearchRequest *request = scope->request;
    ShardContext *context = &shard->context;
    Pass pass = plan_pass(scope, shard);
    const Query *unfiltered = context->aggregated;
    pass.profile = profile;
    pass.is_one_of_many = shard->is_one_of_many;
    if (request->timeout_millis >= 0 && request->timeout_millis < INT32_MAX)
        pass.deadline_nanos = clock_nanos() + request->timeout_millis * NANOS_PER_MILLI;
    bool terminated = false, looks_ahead = shard->ahead && scope->after && !profile;
    SuggestPartial *suggested = NULL;
    if (request->suggest && !scope->after &&
        !(suggested = suggesters_run(request->suggest, context, &shard->fetch, err)))
        return false;
    if (!check_window(scope, context, err) || !bind_hits(scope, shard, &pass, &terminated, err) ||
        !(looks_ahead ? look_ahead_run(shard->ahead, &pass, scope->after, result, err)
                      : run_passes(pass, unfiltered, result, err)))
        return false;
    result->terminated_early = terminated;
    result->suggest = suggested;
    result->sort_kinds = sort_plan_kinds(pass.top.plan);
    if (request->rescorers.len == 0 || result->hits.len == 0)
        return true;
    if (!rescorers_apply(&request->rescorers, context, request->sort, result->hits, err))
        return false;
    result->hits.len = MIN(result->hits.len, search_window(request));
    result->max_score = result->hits.items[0].score;
    return true;
}

static bool check_segments(const View *view, Error *err)
{
    for (size_t i = 0; i < view->len; i++)
        if (!segment_check(view->items[i].segment, err))
            return false;
    return true;
}

bool shard_search(const SearchScope *scope, SearchShard *shard, SearchPartial *result, Error *err)
{
    const ShardContext *context = &shard->context;
    ShardProfile *profile =
        scope->request->profile ? arena_new(context->arena, ShardProfile) : NULL;
    if (profile)
        *profile = (ShardProfile){
            scope->node_id, context->index_name, context->shard, -clock_nanos(), {0}};
    bool ok = search(scope, shard, profile, result, err) && context_check(context, err);
    if (!check_segments(context->view, err) || !ok)
        return error_locate(err, context->index_name, context->shard);
    result->shards = 1;
    if (profile) {
        profile->nanos += clock_nanos();
        vec_push(context->arena, &result->profiles, profile);
    }
    return true;
}
