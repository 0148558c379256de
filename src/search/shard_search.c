#include "search/shard_search.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "query/matcher.h"
#include "search/piece.h"
#include <inttypes.h>
#include <math.h>

/* Work is measured in documents that are aggregated. A piece must repay waking a thread. */
enum {
    PIECE_MIN_WORK = 48 * 1024,
    PARALLEL_MIN_DOCS = 32 * 1024,
    SCAN_DOCS_PER_WORK = 8,
    RANKED_DOCS_PER_WORK = 2
};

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

static bool bind_top(const SearchScope *scope, SearchShard *shard, bool scored, ShardPlan *plan,
                     Error *err)
{
    const SearchRequest *request = scope->request;
    TopSpec *top = &plan->top;
    const SortPlan *sort = sort_bind(request->sort, &shard->context, err);
    FetchScope fetch = {&shard->context, request->query, &request->fetch};
    if (!sort || !fetch_bind(&fetch, sort, &shard->fetch, err))
        return false;
    *top = (TopSpec){.plan = sort, .shard = shard->position, .after_doc = INT64_MAX};
    top->size = request->size ? (size_t)request->from + (size_t)request->size : 0;
    top->scored = scored && !weight_constant_score(plan->weight, &top->fixed_score);
    if (!scored)
        top->fixed_score = NAN;
    if (scope->after) {
        top->after = scope->after->values;
        if (shard->position >= scope->after->shard)
            top->after_doc =
                shard->position == scope->after->shard ? (int64_t)scope->after->doc : -1;
    } else if (request->search_after && !(top->after = sort_read_values(sort, request->search_after,
                                                                        &shard->context, err))) {
        return false;
    }
    plan->order = top_order(top);
    plan->track_max_score =
        top->scored && request->track_scores && !sort_is_relevance(request->sort);
    return true;
}

static bool bind(const SearchScope *scope, SearchShard *shard, ShardPlan *plan, Error *err)
{
    const SearchRequest *request = scope->request;
    const ShardContext *context = &shard->context;
    bool scored = request->size > 0 && (request->track_scores || sort_uses_score(request->sort));
    *plan = (ShardPlan){.context = context, .count_up_to = request->count_up_to};
    if (request->timeout_millis >= 0 && request->timeout_millis < INT32_MAX)
        plan->deadline_nanos =
            context->task->start_nanos + request->timeout_millis * NANOS_PER_MILLI;
    return check_window(scope, context, err) &&
           (plan->weight = query_bind(request->query, context, scored, err)) &&
           bind_top(scope, shard, scored, plan, err) &&
           (!request->aggs ||
            (plan->aggs = aggs_bind(request->aggs, context, scope->max_buckets, err)));
}

/* The shard's segments as whole slices, with the work that each is expected to take. */
typedef struct Survey {
    Slice *slices;
    uint64_t *work;
    size_t len;
    uint64_t total_work;
    int64_t known_matches;
} Survey;

static uint64_t expected_work(const ShardPlan *plan, const Slice *slice)
{
    uint64_t matches = MIN(slice->matcher->cost, slice->segment->doc_count);
    uint64_t scan = slice->segment->doc_count / SCAN_DOCS_PER_WORK;
    if ((plan->aggs && !slice->summarized) || plan->track_max_score)
        return MAX(matches, scan);
    uint64_t ranking = plan->top.scored ? matches / RANKED_DOCS_PER_WORK : 0;
    bool scans_it_all = !slice->counted && plan->count_up_to >= (int64_t)matches;
    return ranking + (scans_it_all && matches > scan / SCAN_DOCS_PER_WORK ? scan : 0);
}

static bool survey_segment(const ShardPlan *plan, const ViewSegment *segment, Survey *survey,
                           Error *err)
{
    Slice slice = {.segment = segment, .end = window_count(segment->doc_count)};
    uint32_t matches = 0;
    slice.counted =
        plan->count_up_to == TOTAL_UNTRACKED || weight_count(plan->weight, segment, &matches);
    if (slice.counted && plan->count_up_to != TOTAL_UNTRACKED) {
        survey->known_matches += matches;
        if (matches == 0)
            return true;
    }
    /* A search that can stop early makes its matchers only as it gets to them. */
    bool may_be_long =
        plan->aggs || plan->top.scored || (!slice.counted && plan->count_up_to > PARALLEL_MIN_DOCS);
    uint64_t work = 0;
    if (may_be_long) {
        slice.matcher = weight_matcher(plan->weight, segment, plan->context->arena, err);
        if (!slice.matcher)
            return false;
        if (slice.matcher->extent == MATCHES_NONE)
            return true;
        slice.summarized = plan->aggs && slice.matcher->extent == MATCHES_ALL &&
                           agg_plan_can_summarize(plan->aggs, segment);
        work = expected_work(plan, &slice);
    }
    survey->total_work += work;
    survey->work[survey->len] = work;
    survey->slices[survey->len++] = slice;
    return true;
}

/* Deals the slices out in order, cutting one wherever a piece has its share. The cuts depend only
 * on the data, so floating-point sums come out the same in every run. */
static void deal(const Survey *survey, Piece *pieces, size_t count)
{
    uint64_t share = survey->total_work / count + 1, dealt = 0;
    size_t current = 0;
    for (size_t i = 0; i < survey->len; i++) {
        Slice rest = survey->slices[i];
        uint32_t windows = rest.end;
        uint64_t work = survey->work[i];
        while (rest.from < windows) {
            bool fits = work == 0 || dealt + work <= share * (current + 1);
            Slice slice = rest;
            slice.end =
                fits ? windows : (uint32_t)((share * (current + 1) - dealt) * windows / work);
            /* The survey's matchers live in the arena of the first piece. */
            if (current > 0)
                slice.matcher = NULL;
            if (slice.end > slice.from)
                vec_push(pieces[current].arena, &pieces[current].slices, slice);
            rest.from = slice.end;
            current += !fits;
        }
        dealt += work;
    }
}

static bool run_piece(void *pieces, size_t number, Error *err)
{
    return piece_run((Piece *)pieces + number, err);
}

static bool finish_aggs(const ShardPlan *plan, const Piece *pieces, size_t count,
                        SearchPartial *result, Error *err)
{
    Arena *arena = plan->context->arena;
    AggRun **runs = arena_array(arena, AggRun *, count);
    for (size_t i = 0; i < count; i++)
        runs[i] = pieces[i].aggs;
    result->aggs = agg_runs_finish(plan->aggs, runs, count, arena, err);
    return result->aggs != NULL;
}

static bool execute(const SearchRequest *request, ShardPlan *plan, SearchPartial *result,
                    Error *err)
{
    Arena *arena = plan->context->arena;
    const View *view = plan->context->view;
    Survey survey = {.slices = arena_array(arena, Slice, view->len),
                     .work = arena_array(arena, uint64_t, view->len)};
    for (size_t i = 0; i < view->len; i++)
        if (!survey_segment(plan, &view->items[i], &survey, err))
            return false;
    plan->count_up_to -= survey.known_matches;

    size_t count = MAX(MIN(survey.total_work / PIECE_MIN_WORK, cpu_slot_count()), 1);
    Piece *pieces = arena_array(arena, Piece, count);
    SearchPartial *parts = arena_array(arena, SearchPartial, count);
    for (size_t i = 0; i < count; i++) {
        parts[i] = search_partial_empty();
        pieces[i] = (Piece){
            .plan = plan, .arena = i ? arena_create_child(arena) : arena, .result = &parts[i]};
    }
    deal(&survey, pieces, count);
    if (!cpu_parallel(count, run_piece, pieces, err) ||
        !search_partials_merge(request, parts, count, arena, result, err))
        return false;
    result->total += survey.known_matches;
    return !plan->aggs || finish_aggs(plan, pieces, count, result, err);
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
    const SearchRequest *request = scope->request;
    ShardPlan plan;
    bool ok = bind(scope, shard, &plan, err) && execute(request, &plan, result, err) &&
              context_check(&shard->context, err);
    if (!check_segments(shard->context.view, err) || !ok)
        return error_locate(err, shard->context.index_name, shard->context.shard);
    result->shards = 1;
    if (result->hits.len && !plan.track_max_score &&
        (request->track_scores || sort_is_relevance(request->sort)))
        result->max_score = result->hits.items[0].score;
    return true;
}
