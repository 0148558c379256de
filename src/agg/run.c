/* Binds aggregations to a shard and feeds them its documents. */
#include "agg/series/spans.h"
#include "agg/values/weights.h"
#include "base/breaker.h"
#include "base/clock.h"

static const AggPlan *plan_of(const Agg *agg, const AggPlan *search, Error *err)
{
    const AggPlan *outer = agg->parent ? search->bound[agg->parent->id]->plan : search;
    if (!agg->type->alter_plan)
        return outer;
    AggPlan *plan = arena_copy(outer->shard->arena, outer, sizeof *outer);
    plan->outer = outer;
    return agg->type->alter_plan(agg, plan, err) ? plan : NULL;
}

static BoundAgg *bind_agg(const Agg *agg, const AggPlan *plan, Error *err)
{
    const AggType *type = agg->type;
    plan = plan_of(agg, plan, err);
    if (!plan)
        return NULL;
    const ShardContext *shard = plan->shard;
    BoundAgg *bound = arena_alloc(shard->arena, MAX(type->bound_size, sizeof *bound));
    ValuesSource *source = &bound->source;
    bound->agg = agg;
    bound->plan = plan;
    if (type->values != VALUES_NONE &&
        !values_source_bind(source, &agg->values, type->values, type->name, shard, err))
        return NULL;
    bound->shape.format = source->format;
    if (source->field || source->has_missing)
        bound->shape.knowledge = source->field ? SHAPE_MAPPED : SHAPE_ASSUMED;
    if (type->bind && !type->bind(bound, shard, err))
        return NULL;
    return task_check(shard->task, err) ? bound : NULL;
}

const AggPlan *aggs_bind(const Aggs *aggs, const ShardContext *shard, AggSearch search,
                         int64_t max_buckets, Error *err)
{
    if (!weights_check(aggs, shard->view, err))
        return NULL;
    AggPlan *plan = arena_new(shard->arena, AggPlan);
    *plan = (AggPlan){.aggs = aggs,
                      .shard = shard,
                      .max_buckets = max_buckets,
                      .bound = arena_array(shard->arena, BoundAgg *, aggs->all.len),
                      .search = search,
                      .top = aggs->top};
    for (size_t id = 0; id < aggs->all.len; id++) {
        plan->bound[id] = bind_agg(aggs->all.items[id], plan, err);
        if (!plan->bound[id])
            return NULL;
    }
    return plan;
}

static AggRun *create_empty_run(const AggPlan *plan, Arena *arena)
{
    AggRun *run = arena_new(arena, AggRun);
    run->plan = plan;
    run->arena = arena;
    run->collectors = arena_array(arena, Collector *, plan->aggs->all.len);
    return run;
}

static void add_collector(AggRun *run, const BoundAgg *bound)
{
    const Agg *agg = bound->agg;
    Collector *collector =
        arena_alloc(run->arena, MAX(agg->type->collector_size, sizeof *collector));
    collector->agg = agg;
    collector->bound = bound;
    collector->run = run;
    collector->arena = run->arena;
    collector->values.source = &bound->source;
    collector->values.arena = run->arena;
    run->collectors[agg->id] = collector;
}

/* The run that `bound` collects in, as part of `whole`. NULL if it is no part of that. */
static AggRun *run_of(AggRun *whole, const BoundAgg *bound)
{
    const Agg *parent = bound->agg->parent;
    if (parent && !whole->collectors[parent->id])
        return NULL;
    AggRun *outer = parent ? whole->collectors[parent->id]->run : whole;
    if (bound->plan == outer->plan)
        return outer;
    if (bound->plan->outer != outer->plan)
        return NULL;
    AggRun inner = {.plan = bound->plan,
                    .outer = outer,
                    .arena = whole->arena,
                    .collectors = whole->collectors};
    return arena_copy(whole->arena, &inner, sizeof inner);
}

AggRun *agg_run_create(const AggPlan *plan, Arena *arena, Error *err)
{
    AggRun *run = create_empty_run(plan, arena);
    for (size_t id = 0; id < plan->aggs->all.len; id++) {
        AggRun *own = run_of(run, plan->bound[id]);
        if (own)
            add_collector(own, plan->bound[id]);
    }
    return task_check(plan->shard->task, err) ? run : NULL;
}

static void add_collectors_under(AggRun *run, const Agg *agg)
{
    add_collector(run, run->plan->bound[agg->id]);
    VEC_FOR_EACH(part, &agg->parts)
        add_collector(run, run->plan->bound[(*part)->id]);
    VEC_FOR_EACH(child, &agg->children)
        add_collectors_under(run_of(run, run->plan->bound[(*child)->id]), *child);
}

AggRun *agg_run_create_under(const BoundAgg *bound, Arena *arena)
{
    AggRun *run = create_empty_run(bound->plan, arena);
    add_collectors_under(run, bound->agg);
    return run;
}

void agg_run_set_deadline(AggRun *run, int64_t deadline_nanos)
{
    run->deadline_nanos = deadline_nanos;
}

bool agg_run_timed_out(const AggRun *run)
{
    return run->timed_out;
}

bool agg_run_leave_segment(AggRun *run, Error *err)
{
    for (size_t id = 0; run->segment && id < run->plan->aggs->all.len; id++) {
        Collector *collector = run->collectors[id];
        if (collector && collector->agg->type->leave &&
            !collector->agg->type->leave(collector, err))
            return false;
    }
    run->segment = NULL;
    return true;
}

/* The same share of its level's documents is expected as of the outer one's. */
static void follow_outer(AggRun *run)
{
    const AggRun *outer = run->outer;
    run->segment_index = outer->segment_index;
    run->segment = &run->plan->shard->view->items[run->segment_index];
    run->expected_docs = (uint32_t)((uint64_t)outer->expected_docs * run->segment->doc_count /
                                    MAX(outer->segment->doc_count, 1U));
    run->seen_docs = 0;
}

bool agg_run_enter_segment(AggRun *run, const ViewSegment *segment, uint32_t expected_docs,
                           Error *err)
{
    if (!agg_run_leave_segment(run, err))
        return false;
    const View *view = run->plan->shard->view;
    while (view->items[run->segment_index].segment != segment->segment)
        run->segment_index++;
    run->segment = segment;
    weights_enter(run);
    run->series = series_to_skip(run->plan->shard, segment);
    run->expected_docs = MIN(expected_docs, segment->live_count);
    run->seen_docs = 0;
    for (size_t id = 0; id < run->plan->aggs->all.len; id++) {
        Collector *collector = run->collectors[id];
        if (!collector)
            continue;
        const AggType *type = collector->agg->type;
        collector->takes_spans = false;
        if (type->alter_plan && collector->run->outer)
            follow_outer(collector->run);
        if (type->values != VALUES_NONE)
            values_enter(&collector->values, collector->run->segment);
        if ((type->enter && !type->enter(collector, err)) ||
            !task_check(run->plan->shard->task, err))
            return false;
    }
    return true;
}

bool agg_collect_list(AggRun *run, AggList list, const AggBatch *batch, Error *err)
{
    enum { CHECK_EVERY = 16 };
    const DocBatch *docs = &batch->docs;
    bool repeats = list.len > 0 && !docs->bits && docs->count > 1 &&
                   docs->offsets[0] == docs->offsets[docs->count - 1];
    for (size_t i = 0; i < list.len && !run->timed_out; i++) {
        const Agg *agg = list.items[i];
        Collector *collector = run->collectors[agg->id];
        if (collector && repeats && !agg_check_repeats(collector, docs, err))
            return false;
        if (collector && !collector->takes_spans && !agg->type->collect(collector, batch, err))
            return false;
        /* The search checks once a window, which nesting can make arbitrarily long. */
        if (++run->calls % CHECK_EVERY != 0)
            continue;
        run->timed_out |= run->deadline_nanos && clock_nanos() > run->deadline_nanos;
        if (!task_check(run->plan->shard->task, err))
            return false;
    }
    return true;
}

static bool collect_top(AggRun *run, AggList list, const DocBatch *docs, Error *err)
{
    run->window_docs = docs->bits;
    run->seen_docs += docs->count;
    run->expected_docs = MAX(run->expected_docs, run->seen_docs);
    AggBatch batch = {.docs = *docs, .owner_span = 1};
    return docs->count == 0 || agg_collect_list(run, list, &batch, err) ||
           breaker_blame(err, AGG_MEMORY_LABEL);
}

bool agg_run_collect(AggRun *run, const DocBatch *batch, const float *scores, Error *err)
{
    run->scores = scores;
    return collect_top(run, run->plan->top, batch, err);
}

SpanUse agg_run_offer_spans(AggRun *run)
{
    bool some = false, all = true;
    VEC_FOR_EACH(agg, &run->plan->top) {
        Collector *collector = run->collectors[(*agg)->id];
        if (!collector)
            continue;
        collector->takes_spans = spans_accepted(run, *agg);
        some |= collector->takes_spans;
        all &= collector->takes_spans;
    }
    return all ? SPANS_SUFFICE : some ? SPANS_AND_BATCHES : SPANS_UNUSED;
}

bool agg_run_collect_spans(AggRun *run, const SeriesSpan *spans, size_t count, Error *err)
{
    VEC_FOR_EACH(agg, &run->plan->top) {
        const Collector *collector = run->collectors[(*agg)->id];
        if (collector && collector->takes_spans &&
            !spans_collect_list(run, (AggList){agg, 1}, (AggSpans){spans, count, 1}, err))
            return false;
    }
    return true;
}

uint64_t agg_run_series_visited(const AggRun *run)
{
    return run->series_visited;
}

static bool can_summarize(const BoundAgg *bound, const ViewSegment *segment)
{
    const AggType *type = bound->agg->type;
    return type->can_summarize && (type->family == AGG_METRIC || !segment_has_weights(segment)) &&
           type->can_summarize(bound, segment);
}

bool agg_plan_can_summarize(const AggPlan *plan, const ViewSegment *segment)
{
    VEC_FOR_EACH(agg, &plan->top) {
        const BoundAgg *bound = plan->bound[(*agg)->id];
        bool runs_apart = bound->plan != plan && !bound->plan->outer;
        if (!runs_apart && !can_summarize(bound, segment))
            return false;
    }
    return true;
}

bool agg_run_summarize(AggRun *run, Error *err)
{
    VEC_FOR_EACH(agg, &run->plan->top) {
        Collector *collector = run->collectors[(*agg)->id];
        if ((collector && !(*agg)->type->summarize(collector, err)) ||
            !task_check(run->plan->shard->task, err))
            return false;
    }
    return true;
}

static bool collect_live_docs(AggRun *run, AggList list, Error *err)
{
    const ViewSegment *segment = run->segment;
    WindowBits bits;
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    for (uint32_t window = 0; window < window_count(segment->doc_count); window++) {
        view_live_window(segment, window, &bits);
        uint32_t count = window_list(&bits, offsets);
        DocBatch docs = {window, count, offsets, &bits, count == view_window_docs(segment, window)};
        if (!collect_top(run, list, &docs, err))
            return false;
    }
    return true;
}

AggRun *agg_run_over_view(const BoundAgg *bound, const View *view, Arena *arena, Error *err)
{
    const AggPlan *plan = bound->plan;
    uint32_t id = bound->agg->id;
    AggRun *run = create_empty_run(plan, arena);
    add_collector(run, bound);
    for (const ViewSegment *segment = view->items; segment < view->items + view->len; segment++) {
        if (!agg_run_enter_segment(run, segment, segment->live_count, err))
            return NULL;
        run->is_weighted = false;
        bool ok = can_summarize(bound, segment)
                      ? bound->agg->type->summarize(run->collectors[id], err)
                      : collect_live_docs(run, (AggList){&plan->aggs->all.items[id], 1}, err);
        if (!ok)
            return NULL;
    }
    return agg_run_leave_segment(run, err) ? run : NULL;
}
