/* `global`: one bucket, of all documents that the request may see, whatever its query. The search's
 * runs leave it out; it makes runs of its own when it is finished. */
#include "agg/buckets/fixed.h"
#include "agg/replay/late.h"
#include "agg/values/weights.h"
#include "base/cpu.h"
#include "query/matcher.h"

enum { PIECE_MIN_WINDOWS = 48 };

/* A piece takes its share of the windows of every segment. */
typedef struct GlobalScan {
    const AggPlan *plan;
    const AggFinish *finish;
    const Weight *filter; /* May be NULL. */
    size_t pieces;
    AggRun **runs;
    int64_t *doc_counts;
    float *scores; /* NULL unless they are needed. */
} GlobalScan;

static bool global_parse(Agg *agg, UNUSED Arena *arena, const Json *body, Error *err)
{
    agg->looks_past_matches = true;
    if (agg->parent)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Aggregation [%.*s] cannot have a global sub-aggregation [%.*s]. Global "
                         "aggregations can only be defined as top level aggregations",
                         STR_ARG(agg->parent->name), STR_ARG(agg->name));
    return body->len == 0 || agg_option_unknown("global", body + 1, err);
}

static bool global_scope(const Agg *agg, AggPlan *plan, UNUSED Error *err)
{
    ShardContext *shard = arena_copy(plan->shard->arena, plan->shard, sizeof *shard);
    shard->root = context_root(plan->shard);
    shard->aggregated = shard->filter;
    plan->shard = shard;
    plan->top = agg->children;
    plan->outer = NULL;
    return true;
}

static bool scan_segment(const GlobalScan *scan, size_t piece, const ViewSegment *segment,
                         Error *err)
{
    AggRun *run = scan->runs[piece];
    bool is_summarized = !scan->filter && !segment_has_weights(segment) &&
                         agg_plan_can_summarize(scan->plan, segment);
    size_t windows = window_count(segment->doc_count);
    bool is_shared = !is_summarized && windows >= PIECE_MIN_WINDOWS;
    if (!is_shared && (size_t)(segment - scan->plan->shard->view->items) % scan->pieces != piece)
        return true;
    if (!agg_run_enter_segment(run, segment, segment->live_count / (is_shared ? scan->pieces : 1),
                               err))
        return false;
    if (is_summarized) {
        scan->doc_counts[piece] += segment->live_count;
        return agg_run_summarize(run, err);
    }
    Matcher *matcher = NULL;
    if (scan->filter && !(matcher = weight_matcher(scan->filter, segment, run->arena, err)))
        return false;
    uint32_t end = (uint32_t)(is_shared ? windows * (piece + 1) / scan->pieces : windows);
    for (uint32_t window = is_shared ? windows * piece / scan->pieces : 0;
         window < end && late_run_has_time(run); window++) {
        WindowBits bits;
        uint16_t offsets[WINDOW_OFFSETS_MAX];
        if (matcher && matcher_next_window(matcher, window) != window)
            continue;
        view_live_window(segment, window, &bits);
        if (matcher)
            matcher_match(matcher, window, &bits);
        uint32_t count = window_list(&bits, offsets);
        DocBatch docs = {window, count, offsets, &bits, count == view_window_docs(segment, window)};
        scan->doc_counts[piece] += weights_total(run, &docs);
        if (!agg_run_collect(run, &docs, scan->scores, err) ||
            !context_check(scan->plan->shard, err))
            return false;
    }
    return true;
}

static bool scan_piece(void *context, size_t piece, Error *err)
{
    const GlobalScan *scan = context;
    const ShardContext *shard = scan->plan->shard;
    scan->runs[piece] = agg_run_create(scan->plan, arena_create_child(shard->arena), err);
    if (!scan->runs[piece])
        return false;
    late_run_begin(scan->runs[piece], scan->finish);
    VEC_FOR_EACH(segment, shard->view) {
        if (segment->live_count > 0 && !scan_segment(scan, piece, segment, err))
            return false;
    }
    return agg_run_leave_segment(scan->runs[piece], err);
}

static bool scan_shard(GlobalScan *scan, Error *err)
{
    const ShardContext *shard = scan->plan->shard;
    size_t windows = 0;
    VEC_FOR_EACH(segment, shard->view)
        windows += window_count(segment->doc_count);
    scan->pieces = MAX(MIN(windows / PIECE_MIN_WINDOWS, cpu_slot_count()), 1);
    scan->runs = arena_array(shard->arena, AggRun *, scan->pieces);
    scan->doc_counts = arena_array(shard->arena, int64_t, scan->pieces);
    if (aggs_need_scores(scan->plan->aggs)) {
        scan->scores = arena_array(shard->arena, float, WINDOW_DOCS);
        for (size_t i = 0; i < WINDOW_DOCS; i++)
            scan->scores[i] = 1;
    }
    return (!shard->filter || (scan->filter = query_bind(shard->filter, shard, false, err))) &&
           cpu_parallel(scan->pieces, scan_piece, scan, err);
}

static bool global_finish(const BoundAgg *bound, AggFinish *finish, UNUSED AggSlots slots,
                          void **result, Error *err)
{
    GlobalScan scan = {.plan = bound->plan, .finish = finish};
    BucketList *list = bucket_list_create(bound->agg, finish, 1, 1, err);
    if (!list || !scan_shard(&scan, err))
        return false;
    Bucket *bucket = &list->items[list->len++];
    *bucket = (Bucket){0};
    AggSlot *own = arena_array(finish->arena, AggSlot, scan.pieces);
    for (size_t piece = 0; piece < scan.pieces; piece++) {
        own[piece].run = (uint32_t)piece;
        bucket->doc_count += scan.doc_counts[piece];
    }
    AggFinish inner = *finish;
    inner.plan = scan.plan;
    inner.runs = scan.runs;
    inner.run_count = scan.pieces;
    bool ok = agg_finish_list(&inner, bound->agg->children, (AggSlots){own, scan.pieces},
                              &bucket->children, err);
    for (size_t piece = 0; piece < scan.pieces; piece++)
        late_run_end(scan.runs[piece], finish);
    finish->certain_buckets = inner.certain_buckets;
    *result = list;
    return ok;
}

const AggType global_agg_type = {
    .name = "global",
    .family = AGG_SINGLE_BUCKET,
    .parse = global_parse,
    .alter_plan = global_scope,
    .finish = global_finish,
    .merge = bucket_list_merge,
    .transfer = placed_buckets_transfer,
    .render = single_bucket_render,
    .metric = single_bucket_metric,
};
