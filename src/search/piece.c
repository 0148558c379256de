/* A slice is scanned in full for as long as something needs every match: an aggregation, the total
 * or the highest score. The rest of it is only ranked, which passes over most windows. */
#include "search/piece.h"
#include "base/clock.h"
#include "query/matcher.h"
#include <math.h>
#include <stdatomic.h>

bool piece_restart_matcher(Piece *piece, Slice *slice, Error *err)
{
    slice->matcher = weight_matcher(piece->plan->weight, slice->segment, piece->arena, err);
    return slice->matcher != NULL;
}

bool piece_check(Piece *piece, Error *err)
{
    const ShardPlan *plan = piece->plan;
    if (plan->deadline_nanos && clock_nanos() > plan->deadline_nanos)
        piece->result->timed_out = true;
    return context_check(plan->context, err);
}

static uint32_t count_work(Piece *piece, const Slice *slice, uint32_t window,
                           const WindowBits *docs)
{
    uint32_t count = window_population(docs);
    work_count_add(&piece->work, (WorkCount){.windows = 1,
                                             .docs = view_window_docs(slice->segment, window),
                                             .matches = count});
    return count;
}

uint32_t piece_match(Piece *piece, const Slice *slice, uint32_t window, WindowBits *docs)
{
    view_live_window(slice->segment, window, docs);
    matcher_match(slice->matcher, window, docs);
    return count_work(piece, slice, window, docs);
}

static void count_matches(Piece *piece, uint32_t count)
{
    piece->result->total += count;
    if (piece->progress && piece->plan->count_up_to != TOTAL_EXACT &&
        piece->progress->counted <= piece->plan->count_up_to)
        piece->progress->counted += count;
}

static bool still_counts(const Piece *piece)
{
    int64_t limit = piece->plan->count_up_to;
    return piece->result->total <= limit && (!piece->progress || piece->progress->counted <= limit);
}

static float score_floor(const Piece *piece)
{
    float own = top_score_floor(piece->top);
    if (!piece->progress)
        return own;
    /* A tie may go to a document of an earlier piece. */
    float shared = piece->progress->floor,
          offered = own > shared ? nextafterf(own, -INFINITY) : own;
    while (offered > shared &&
           !atomic_compare_exchange_weak(&piece->progress->floor, &shared, offered))
        continue;
    return MAX(own, shared);
}

static bool needs_every_match(const Piece *piece, const Slice *slice)
{
    const ShardPlan *plan = piece->plan;
    return (piece->aggs && !slice->summarized) || plan->track_max_score ||
           (!slice->counted && still_counts(piece));
}

static bool window_competes(const Piece *piece, Slice *slice, uint32_t window)
{
    int64_t bound;
    uint32_t last_window;
    if (piece->plan->order == TOP_BY_SCORE)
        return slice->matcher->type->max_score(slice->matcher, window, &last_window) >
               score_floor(piece);
    return top_bound(piece->top, window, &bound) && top_competes(piece->top, bound, window);
}

static void track_max_score(Piece *piece, const WindowBits *docs, const float *scores)
{
    WINDOW_FOR_EACH(offset, docs)
        piece->result->max_score = fmaxf(piece->result->max_score, scores[offset]);
}

/* Offers a window's matches to the collector. `known` are their scores, if they were computed. */
static void offer(Piece *piece, Slice *slice, uint32_t window, WindowBits *docs, const float *known)
{
    float computed[WINDOW_DOCS];
    const float *scores = known ? known : computed;
    bool prunes = piece->plan->order == TOP_BY_SCORE && !piece->plan->track_max_score;
    if (piece->plan->top.scored && !known)
        matcher_score_above(slice->matcher, window, prunes ? score_floor(piece) : NO_FLOOR, docs,
                            computed);
    if (piece->plan->track_max_score)
        track_max_score(piece, docs, scores);
    if (!window_is_empty(docs))
        top_collect(piece->top, window, docs, piece->plan->top.scored ? scores : NULL);
}

static const float *score_for_aggs(const ShardPlan *plan, Slice *slice, uint32_t window,
                                   const WindowBits *docs, float scores[WINDOW_DOCS])
{
    float constant;
    if (!plan->scores_for_aggs || slice->summarized)
        return NULL;
    if (!weight_constant_score(plan->weight, &constant)) {
        matcher_score(slice->matcher, window, docs, scores);
        return scores;
    }
    for (size_t i = 0; i < WINDOW_DOCS; i++)
        scores[i] = constant;
    return scores;
}

static void keep_for_later(Piece *piece, Slice *slice, uint32_t window, const WindowBits *docs)
{
    if (!slice->scanned)
        slice->scanned = arena_array(piece->arena, const WindowBits *, slice->end - slice->from);
    slice->scanned[window - slice->from] = arena_copy(piece->arena, docs, sizeof *docs);
}

static bool aggregate(Piece *piece, const Slice *slice, uint32_t window, const WindowBits *docs,
                      uint32_t count, const float *scores, Error *err)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    DocBatch batch = {.window = window, .count = count, .offsets = offsets, .bits = docs};
    batch.whole = count == view_window_docs(slice->segment, window);
    if (batch.whole)
        batch.offsets = window_all_offsets;
    else
        window_list(docs, offsets);
    bool ok = agg_run_collect(piece->aggs, &batch, scores, err);
    piece->result->timed_out |= agg_run_timed_out(piece->aggs);
    return ok;
}

static bool scan_window(Piece *piece, Slice *slice, uint32_t window, Error *err)
{
    const ShardPlan *plan = piece->plan;
    bool ranks_now = piece->top && plan->order != TOP_BY_BOUNDS &&
                     (plan->track_max_score || window_competes(piece, slice, window));
    WindowBits docs;
    uint32_t count = piece_match(piece, slice, window, &docs);
    if (count == 0)
        return true;
    if (!slice->counted)
        count_matches(piece, count);
    float room[WINDOW_DOCS];
    const float *scores = score_for_aggs(plan, slice, window, &docs, room);
    if (piece->aggs && !slice->summarized &&
        !aggregate(piece, slice, window, &docs, count, scores, err))
        return false;
    if (ranks_now)
        offer(piece, slice, window, &docs, scores);
    else if (piece->top && plan->order == TOP_BY_BOUNDS)
        keep_for_later(piece, slice, window, &docs);
    return true;
}

static bool scan(Piece *piece, Slice *slice, Error *err)
{
    uint32_t window = slice->from;
    while (window < slice->end && !piece->result->timed_out && needs_every_match(piece, slice)) {
        if (!slice->matcher && !piece_restart_matcher(piece, slice, err))
            return false;
        window = matcher_next_window(slice->matcher, window);
        if (window < slice->end &&
            !(piece_check(piece, err) && scan_window(piece, slice, window++, err)))
            return false;
    }
    slice->scanned_end = MIN(window, slice->end);
    return true;
}

static bool rank_by_score(Piece *piece, Slice *slice, Error *err)
{
    for (uint32_t window = slice->scanned_end; window < slice->end && !piece->result->timed_out;
         window++) {
        float floor = score_floor(piece);
        window = matcher_next_window_above(slice->matcher, window, slice->end, floor);
        if (window >= slice->end)
            break;
        if (!piece_check(piece, err))
            return false;
        WindowBits docs;
        float scores[WINDOW_DOCS];
        view_live_window(slice->segment, window, &docs);
        matcher_match_above(slice->matcher, window, floor, &docs, scores);
        if (count_work(piece, slice, window, &docs))
            top_collect(piece->top, window, &docs, scores);
    }
    return true;
}

static bool rank_in_order(Piece *piece, Slice *slice, Error *err)
{
    for (uint32_t window = slice->scanned_end; window < slice->end && !piece->result->timed_out;
         window++) {
        int64_t bound;
        if (!top_bound(piece->top, window, &bound))
            continue;
        if (!top_competes(piece->top, bound, window)) {
            if (piece->plan->order == TOP_BY_DOC)
                break;
            continue;
        }
        window = matcher_next_window(slice->matcher, window);
        if (window >= slice->end)
            break;
        if (!piece_check(piece, err))
            return false;
        WindowBits docs;
        if (piece_match(piece, slice, window, &docs))
            offer(piece, slice, window, &docs, NULL);
    }
    return true;
}

static bool rank_rest(Piece *piece, Slice *slice, Error *err)
{
    int64_t bound;
    if (slice->scanned_end == slice->end || !top_bound(piece->top, NO_WINDOW, &bound) ||
        !top_competes(piece->top, bound, 0))
        return true;
    if (!slice->matcher && !piece_restart_matcher(piece, slice, err))
        return false;
    return piece->plan->order == TOP_BY_SCORE ? rank_by_score(piece, slice, err)
                                              : rank_in_order(piece, slice, err);
}

static bool enter_aggs(Piece *piece, Slice *slice, Error *err)
{
    if (!slice->matcher && !piece_restart_matcher(piece, slice, err))
        return false;
    uint64_t expected = (uint64_t)slice->matcher->cost * (slice->end - slice->from) /
                        window_count(slice->segment->doc_count);
    return agg_run_enter_segment(piece->aggs, slice->segment, (uint32_t)expected, err) &&
           (!slice->summarized || !slice->opens_segment || agg_run_summarize(piece->aggs, err));
}

bool piece_run(Piece *piece, Error *err)
{
    const ShardPlan *plan = piece->plan;
    if (plan->top.size)
        piece->top = top_create(&plan->top, piece->arena);
    if (plan->aggs && !(piece->aggs = agg_run_create(plan->aggs, piece->arena, err)))
        return false;
    if (piece->aggs)
        agg_run_set_deadline(piece->aggs, plan->deadline_nanos);
    bool ranks_in_order = piece->top && plan->order != TOP_BY_BOUNDS;
    VEC_FOR_EACH(slice, &piece->slices) {
        if (ranks_in_order)
            top_enter_segment(piece->top, slice->segment);
        if ((piece->aggs && !enter_aggs(piece, slice, err)) ||
            !piece_walk_series(piece, slice, err) || !scan(piece, slice, err) ||
            (ranks_in_order && !rank_rest(piece, slice, err)))
            return false;
    }
    if (piece->top && !ranks_in_order && !piece_rank_by_bounds(piece, err))
        return false;
    if (piece->top)
        piece->result->hits = top_finish(piece->top);
    return true;
}
