/* The aggregations of a request, as a search drives them:
 *
 *   parse -> bind to each shard -> collect in parallel runs -> one partial -> merge -> render
 *
 * Aggs and AggPlan are constant and shared. An AggRun belongs to one thread. */
#pragma once
#include "codec/transfer.h"
#include "collect/rescore.h"
#include "fetch/options.h"
#include "query/context.h"
#include "segment/series_clock.h"
#include "json/writer.h"

typedef struct Aggs Aggs;
typedef struct AggPlan AggPlan;
typedef struct AggRun AggRun;
/* Mergeable state. It needs its shards' plans and views, unless it was read from the wire. */
typedef struct AggPartial AggPartial;

/* `json` is the value of `aggs`. The result points into it. */
const Aggs *aggs_parse(Arena *arena, const Json *json, Error *err);
/* Whether documents that the query does not match may change the result. */
bool aggs_look_past_matches(const Aggs *aggs);
bool aggs_need_scores(const Aggs *aggs);

/* What aggregations that show hits take from the search around them. */
typedef struct AggSearch {
    const Query *query;
    const FetchOptions *fetch;
    const Rescorers *rescorers;
} AggSearch;

const AggPlan *aggs_bind(const Aggs *aggs, const ShardContext *shard, AggSearch search,
                         int64_t max_buckets, Error *err);

AggRun *agg_run_create(const AggPlan *plan, Arena *arena, Error *err);
/* Past the deadline a run may drop documents, even within a window, and has then timed out. */
void agg_run_set_deadline(AggRun *run, int64_t deadline_nanos);
bool agg_run_timed_out(const AggRun *run);
/* A run sees segments in the view's order, and within each an ascending range of windows. Two runs
 * may share a segment. `expected_docs` estimates how many documents will follow. */
bool agg_run_enter_segment(AggRun *run, const ViewSegment *segment, uint32_t expected_docs,
                           Error *err);
/* `batch` has its `bits`. `scores` go by offset, and are NULL unless aggs_need_scores. */
bool agg_run_collect(AggRun *run, const DocBatch *batch, const float *scores, Error *err);
/* Whether the plan can take all live documents of this segment from its statistics, such as
 * document frequencies and bounds. If so, and all match, the search calls agg_run_summarize once,
 * after entering the segment, instead of collecting. */
bool agg_plan_can_summarize(const AggPlan *plan, const ViewSegment *segment);
bool agg_run_summarize(AggRun *run, Error *err);

typedef enum SpanUse { SPANS_UNUSED, SPANS_AND_BATCHES, SPANS_SUFFICE } SpanUse;

/* After entering a time-series segment, the search may offer its matches as spans. Aggregations
 * that accept get those, and no batches. */
SpanUse agg_run_offer_spans(AggRun *run);
bool agg_run_collect_spans(AggRun *run, const SeriesSpan *spans, size_t count, Error *err);
uint64_t agg_run_series_visited(const AggRun *run);

/* Joins a shard's runs (there may be none) in order, and cuts buckets to `shard_size`. The result
 * may use the runs' arenas, which last as long as `arena`. */
AggPartial *agg_runs_finish(const AggPlan *plan, AggRun *const *runs, size_t count, Arena *arena,
                            Error *err);
/* Merges partials, which it may use up. Never cuts. */
AggPartial *agg_partials_merge(const Aggs *aggs, AggPartial *const *partials, size_t count,
                               Arena *arena, Error *err);
/* To or from another node. Writing fetches the documents of `top_hits`. */
void agg_partial_transfer(Transfer *t, const Aggs *aggs, AggPartial **partial, bool total_as_int);

typedef struct AggRenderOptions {
    Task *task;
    int64_t max_buckets;
    bool typed_keys;
    bool total_as_int;          /* For lists of hits. */
    struct LateHits *late_hits; /* Optional. Takes the top hits that need not be fetched yet. */
} AggRenderOptions;

/* The finish: prunes to `size`, adds empty buckets, and writes the value of `aggregations`. */
bool aggs_render(const Aggs *aggs, AggPartial *partial, const AggRenderOptions *options,
                 JsonWriter *out, Error *err);
