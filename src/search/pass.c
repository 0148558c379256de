#include "search/pass.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/cpu_load.h"
#include "query/explain/explain.h"
#include "query/match/workspace.h"
#include "query/types/type.h"
#include "search/piece.h"
#include "segment/level.h"
#include <math.h>

/* Work is measured in documents that are aggregated. A piece must repay waking a thread. */
enum {
    PIECE_MIN_WORK = 48 * 1024,
    SLOW_SHARD_WORK = 6 * 1024, /* Another shard is then worth a helper. */
    LONG_SEARCH_WORK = 32 * PIECE_MIN_WORK,
    PARALLEL_MIN_DOCS = 32 * 1024,
    SCAN_DOCS_PER_WORK = 8,
    RANKED_DOCS_PER_WORK = 2,
    NESTED_DOCS_PER_WORK = 2,
    UNORDERED_WORK_PER_DOC = 2,
};

static bool bind(const Pass *pass, ShardPlan *plan, Error *err)
{
    const SearchRequest *request = pass->request;
    const ShardContext *context = pass->context;
    bool scored = pass->top.size > 0 && (request->track_scores || sort_uses_score(request->sort));
    *plan = (ShardPlan){.context = context,
                        .top = pass->top,
                        .count_up_to = pass->count_up_to,
                        .deadline_nanos = pass->deadline_nanos};
    plan->scores_for_aggs = pass->aggs && aggs_need_scores(pass->aggs);
    plan->weight = query_bind(pass->query, context, scored || plan->scores_for_aggs, err);
    if (!plan->weight)
        return false;
    TopSpec *top = &plan->top;
    top->fixed_score = NAN;
    top->scored = scored && !weight_constant_score(plan->weight, &top->fixed_score);
    plan->order = top_order(top);
    plan->track_max_score =
        top->scored && request->track_scores && !sort_is_relevance(request->sort);
    AggSearch search = {pass->asked, &request->fetch, &request->rescorers};
    return !pass->aggs ||
           (plan->aggs = aggs_bind(pass->aggs, context, search, pass->max_buckets, err));
}

/* The shard's segments as whole slices, with the work that each is expected to take. */
typedef struct Survey {
    Slice *slices;
    uint64_t *work;
    size_t len;
    uint64_t total_work;
    int64_t known_matches;
    Arena *arena; /* Of its matchers, and of the first piece. */
} Survey;

/* The bounds of nested values know nothing of the sort's filter, and seldom prune. */
static bool ranks_every_match(const ShardPlan *plan)
{
    return plan->top.size &&
           (plan->order == TOP_UNORDERED ||
            (plan->order == TOP_BY_BOUNDS && plan->top.plan->sort.items[0].nested));
}

static uint64_t expected_work(const ShardPlan *plan, const Slice *slice)
{
    uint64_t matches = MIN(slice->matcher->cost, slice->segment->doc_count);
    uint64_t scan = slice_series_filter(slice) ? 0 : slice->segment->doc_count / SCAN_DOCS_PER_WORK;
    uint64_t joining = slice->matcher->workspace->joined_docs / NESTED_DOCS_PER_WORK;
    if (ranks_every_match(plan))
        return MAX(matches * UNORDERED_WORK_PER_DOC, scan) + joining;
    if ((plan->aggs && !slice->summarized) || plan->track_max_score)
        return MAX(matches, scan) + joining;
    uint64_t ranking = plan->top.scored ? matches / RANKED_DOCS_PER_WORK : 0;
    bool scans_it_all = !slice->counted && plan->count_up_to >= (int64_t)matches;
    return ranking + joining + (scans_it_all && matches > scan / SCAN_DOCS_PER_WORK ? scan : 0);
}

/* Sums depend on the cuts. Hits do not, so a short search is not cut for cores that are taken. */
static size_t count_pieces(const ShardPlan *plan, const Survey *survey)
{
    size_t count = MAX(MIN(survey->total_work / PIECE_MIN_WORK, cpu_slot_count()), 1);
    if (count == 1 || plan->aggs || survey->total_work >= LONG_SEARCH_WORK)
        return count;
    CpuLoad load = cpu_load();
    return MIN(count, (size_t)MAX(load.slots - load.busy, 0) + 1);
}

/* A narrowed view may hide long runs of windows at either end. */
static Slice live_part(const ViewSegment *segment)
{
    Slice slice = {.segment = segment, .end = window_count(segment->doc_count)};
    while (segment->live && slice.from < slice.end && window_is_empty(&segment->live[slice.from]))
        slice.from++;
    while (segment->live && slice.from < slice.end &&
           window_is_empty(&segment->live[slice.end - 1]))
        slice.end--;
    return slice;
}

static bool has_nested_objects(const ViewSegment *segment)
{
    size_t levels;
    segment_levels(segment->segment, &levels);
    return levels > 0 && !segment_series(segment->segment);
}

static bool survey_segment(const ShardPlan *plan, const ViewSegment *segment, Survey *survey,
                           Error *err)
{
    Slice slice = live_part(segment);
    if (slice.from == slice.end)
        return true;
    uint32_t matches = 0;
    slice.counted =
        plan->count_up_to == TOTAL_UNTRACKED || weight_count(plan->weight, segment, &matches);
    if (slice.counted && plan->count_up_to != TOTAL_UNTRACKED) {
        survey->known_matches += matches;
        if (matches == 0)
            return true;
    }
    /* A search that can stop early makes its matchers only as it gets to them. */
    bool may_be_long = plan->aggs || plan->top.scored || ranks_every_match(plan) ||
                       (!slice.counted && has_nested_objects(segment)) ||
                       (!slice.counted && plan->count_up_to > PARALLEL_MIN_DOCS);
    uint64_t work = 0;
    if (may_be_long) {
        slice.matcher = weight_matcher(plan->weight, segment, survey->arena, err);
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

/* A common word alone may have more matches than the total is to count. */
static void skip_needless_count(const ShardPlan *plan, Survey *survey)
{
    int64_t fewest = survey->known_matches;
    for (const Slice *slice = survey->slices; slice < survey->slices + survey->len; slice++) {
        int64_t deleted = slice->segment->doc_count - slice->segment->live_count;
        if (!slice->counted && slice->matcher)
            fewest += MAX(slice->matcher->fewest - deleted, 0);
    }
    if (fewest <= plan->count_up_to)
        return;
    survey->known_matches = fewest;
    for (size_t i = 0; i < survey->len; i++)
        survey->slices[i].counted = true;
}

/* Deals the slices out in order, cutting one wherever a piece has its share. The cuts depend only
 * on the data, so floating-point sums come out the same in every run. */
static void deal(const Survey *survey, Piece *pieces, size_t count)
{
    uint64_t share = survey->total_work / MAX(count, 1U) + 1, dealt = 0;
    size_t current = 0;
    for (size_t i = 0; i < survey->len; i++) {
        Slice rest = survey->slices[i];
        uint32_t first = rest.from, windows = rest.end - first;
        uint64_t work = survey->work[i];
        while (rest.from < rest.end) {
            bool fits = work == 0 || dealt + work <= share * (current + 1);
            Slice slice = rest;
            slice.end = fits ? rest.end
                             : first + (uint32_t)((share * (current + 1) - dealt) * windows / work);
            slice.opens_segment = slice.from == first;
            /* The survey's matchers live in its arena, which only the first piece may use.
             */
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
    /* Children that are collected late may run out of time too. */
    for (size_t i = 0; i < count; i++)
        result->timed_out |= agg_run_timed_out(runs[i]);
    return result->aggs != NULL;
}

static void describe(const ShardPlan *plan, const Survey *survey, const Piece *pieces, size_t count,
                     PassProfile *profile)
{
    static const char *const rankings[] = {[TOP_BY_DOC] = "first_matches",
                                           [TOP_BY_SCORE] = "block_max_score",
                                           [TOP_BY_BOUNDS] = "best_blocks_first",
                                           [TOP_UNORDERED] = "scan"};
    bool counts = false, aggregates = false;
    for (size_t i = 0; i < survey->len; i++) {
        counts |= !survey->slices[i].counted;
        aggregates |= !survey->slices[i].summarized;
    }
    profile->ranking = plan->top.size ? rankings[plan->order] : "none";
    profile->counting = counts ? "scan" : profile->counting;
    profile->aggregating = !plan->aggs ? "none" : aggregates ? "scan" : "statistics";
    profile->pieces = count;
    profile->segments_read = survey->len;
    VEC_FOR_EACH(segment, plan->context->view) {
        profile->segments++;
        profile->windows += window_count(segment->doc_count);
        profile->docs += segment->doc_count;
        const SeriesTable *series = segment_series(segment->segment);
        profile->series += series ? series->count : 0;
    }
    for (size_t i = 0; i < count; i++) {
        work_count_add(&profile->read, pieces[i].work);
        if (pieces[i].aggs && pieces[i].work.series == 0)
            profile->read.series += agg_run_series_visited(pieces[i].aggs);
    }
    if (profile->read.slices_by_series)
        profile->aggregating = "series";
    if (counts && profile->read.series && profile->read.windows == 0)
        profile->counting = "series";
}

/* Hits are held until their client has read them, and what ranked them need not be. */
static void keep_only_hits(const SearchRequest *request, const Piece *pieces, size_t count,
                           HitList *hits, Arena *arena)
{
    hits->items = arena_copy(arena, hits->items, hits->len * sizeof(Hit));
    VEC_FOR_EACH(hit, hits)
        *hit = hit_copy(hit, search_value_count(request), arena);
    for (size_t i = 0; i < count; i++)
        arena_free(pieces[i].arena);
}

static bool execute(const Pass *pass, ShardPlan *plan, SearchPartial *result, PassProfile *profile,
                    Error *err)
{
    const SearchRequest *request = pass->request;
    Arena *arena = plan->context->arena;
    const View *view = plan->context->view;
    bool sheds_pieces =
        !plan->aggs && (pass->is_one_of_many || plan->top.size >= SEARCH_LONG_PAGE_HITS);
    Survey survey = {.arena = sheds_pieces ? arena_create_child(arena) : arena,
                     .slices = arena_array(arena, Slice, view->len),
                     .work = arena_array(arena, uint64_t, view->len)};
    for (size_t i = 0; i < view->len; i++)
        if (!survey_segment(plan, &view->items[i], &survey, err))
            return false;
    skip_needless_count(plan, &survey);
    plan->count_up_to -= survey.known_matches;
    if (survey.total_work >= SLOW_SHARD_WORK)
        cpu_expect_slow();

    size_t count = count_pieces(plan, &survey);
    Progress progress = {.floor = -INFINITY};
    Piece *pieces = arena_array(arena, Piece, count);
    SearchPartial *parts = arena_array(arena, SearchPartial, count);
    for (size_t i = 0; i < count; i++) {
        parts[i] = search_partial_empty();
        pieces[i] = (Piece){.plan = plan,
                            .progress = count > 1 ? &progress : NULL,
                            .arena = i ? arena_create_child(arena) : survey.arena,
                            .result = &parts[i]};
    }
    deal(&survey, pieces, count);
    if (!cpu_parallel(count, run_piece, pieces, err) ||
        !search_partials_merge(request, parts, count, plan->top.size, arena, result, err))
        return false;
    if (profile)
        describe(plan, &survey, pieces, count, profile);
    if (sheds_pieces)
        keep_only_hits(request, pieces, count, &result->hits, arena);
    result->total += survey.known_matches;
    return !plan->aggs || finish_aggs(plan, pieces, count, result, err);
}

bool pass_run(const Pass *pass, SearchPartial *result, Error *err)
{
    const SearchRequest *request = pass->request;
    PassProfile profile = {
        .query_type = pass->query->type->name,
        .counting = pass->count_up_to == TOTAL_UNTRACKED ? "none" : "statistics",
    };
    int64_t start = pass->profile ? clock_nanos() : 0;
    ShardPlan plan;
    if (!bind(pass, &plan, err))
        return false;
    profile.bind_nanos = pass->profile ? clock_nanos() - start : 0;
    if (!execute(pass, &plan, result, pass->profile ? &profile : NULL, err))
        return false;
    if (result->hits.len && !plan.track_max_score &&
        (request->track_scores || sort_is_relevance(request->sort)))
        result->max_score = result->hits.items[0].score;
    if (pass->profile) {
        profile.run_nanos = clock_nanos() - start - profile.bind_nanos;
        profile.query = weight_description(plan.weight, plan.top.scored, pass->context->arena);
        vec_push(pass->context->arena, &pass->profile->passes, profile);
    }
    return true;
}
