/* What an aggregation type implements. Each stage has a struct, which a type extends by making it
 * the first member of its own:
 *
 *   Agg        parsed; constant
 *   BoundAgg   bound to one shard; constant
 *   Collector  one run's state, in flat arrays indexed by owner
 *   result     plain data for one owner, which refers to no segment; NULL when there is nothing
 *
 * An owner is a bucket of the parent's collector, or 0 at the top. One bucket of the reply may be
 * spread over many owners, in several runs and segments. `finish` is told of them all, and only for
 * the buckets that the parent keeps. */
#pragma once
#include "agg/aggs.h"
#include "agg/options.h"
#include "agg/values/reader.h"

typedef struct AggType AggType;
typedef struct Agg Agg;
typedef struct SpanStages SpanStages;
typedef struct SpanState SpanState;
typedef struct PipelineScope PipelineScope;
typedef struct Shown Shown;
typedef struct DocWeights DocWeights;

typedef struct AggList {
    Agg **items;
    size_t len;
} AggList;

struct Agg {
    const AggType *type;
    Str name;
    const Json *meta;
    const Agg *parent;
    AggList children;
    /* Its fields, if it has several. Each is bound and given a collector as an aggregation is, but
     * only the whole uses them. */
    AggList parts;
    PipelineScope
        *scope;  /* NULL unless pipelines read its buckets. They are not among `children`. */
    uint32_t id; /* Its place in Aggs.all. */
    ValuesSpec values;
    /* Set by parse: some of its buckets may be left out of the reply. */
    bool drops_buckets;
    /* Set by parse: it also collects keys that it never finishes. */
    bool has_hard_bounds;
    /* Set by parse: it also reads documents that the query does not match. */
    bool looks_past_matches;
    /* Set by parse: it reads AggRun.scores. */
    bool needs_scores;
    /* Under a random_sampler, its probability; otherwise 0. */
    double sampled_share;
};

struct Aggs {
    AggList top;
    PipelineScope *scope;
    VEC(Agg *) all; /* Parents before their children. */
};

/* What rendering needs to know from a shard's mapping. Of several shards, the first that knows most
 * decides. */
typedef struct AggShape {
    enum { SHAPE_UNMAPPED, SHAPE_ASSUMED, SHAPE_MAPPED } knowledge;
    uint32_t shard; /* Its position in the search. */
    ValueFormat format;
    const double *limits; /* Bounds in the request, as this mapping reads them. */
    size_t limit_count;
} AggShape;

struct AggPartial {
    AggShape *shapes; /* By id. */
    void **results;   /* Of the top-level aggregations. */
};

typedef struct BoundAgg {
    const Agg *agg;
    const AggPlan *plan;
    ValuesSource source;
    AggShape shape;
} BoundAgg;

/* An aggregation with `alter_plan` and all below it have a plan of their own, and so runs. */
struct AggPlan {
    const Aggs *aggs;
    const ShardContext *shard;
    int64_t max_buckets;
    BoundAgg **bound; /* By id. */
    AggSearch search;
    AggList top; /* Those that a run gives its documents. */
    const AggPlan
        *outer; /* Set if its runs are parts of that plan's, and not made by themselves. */
};

typedef struct Collector {
    const Agg *agg;
    const BoundAgg *bound;
    AggRun *run;
    Arena *arena;
    ValuesReader values;
    SpanState *span_state; /* Made on first use. */
    bool takes_spans;      /* Of one at the top: in this segment it gets no batches. */
    uint32_t repeated_doc; /* See agg_check_repeats. */
    uint64_t repeated_values;
} Collector;

struct AggRun {
    const AggPlan *plan;
    const AggRun *outer; /* That of the plan's `outer`, whose collectors it shares. */
    Arena *arena;
    Collector **collectors;     /* By id. */
    const ViewSegment *segment; /* NULL outside one. */
    const SeriesTable *series;  /* The segment's, unless it must be scanned in full. */
    uint64_t series_visited;    /* By aggregations that skipped within batches. */
    uint32_t segment_index;
    bool is_weighted; /* Some documents of this segment count as several; see values/weights.h. */
    DocWeights *weights;
    uint32_t expected_docs; /* In this segment; at least those seen so far. */
    uint32_t seen_docs;
    uint32_t calls;
    int64_t deadline_nanos;
    bool timed_out;
    const WindowBits *window_docs; /* All that the query matches in the present window. */
    /* Of those documents, by offset. NULL unless some aggregation `needs_scores`. An aggregation
     * that gives its children other documents sets theirs meanwhile. */
    const float *scores;
};

/* At most WINDOW_DOCS rows, and at least one. A collector may get several batches of one window. */
typedef struct AggBatch {
    DocBatch docs;
    /* Row i belongs to first_owner + owners[i], or to first_owner if `owners` is NULL. */
    uint32_t first_owner;
    uint32_t owner_span; /* Above every owners[i]; 1 without them. */
    const uint32_t *owners;
    const uint32_t *owner_rows; /* Optional: how many rows each of the span has. */
} AggBatch;

static inline size_t agg_batch_owner_end(const AggBatch *batch)
{
    return (size_t)batch->first_owner + batch->owner_span;
}

/* The owner of value `i`, counted from first_owner. `rows` is as in ColumnValues. */
static inline uint32_t agg_batch_owner(const AggBatch *batch, const uint32_t *rows, uint32_t i)
{
    return batch->owners ? batch->owners[rows ? rows[i] : i] : 0;
}

typedef struct AggSlot {
    uint32_t run;
    uint32_t owner;
} AggSlot;

/* The owners that make up one bucket, in a fixed order. */
typedef struct AggSlots {
    const AggSlot *items;
    size_t len;
} AggSlots;

/* A bucket whose children are being finished. */
typedef struct OpenBucket {
    const Agg *agg;
    int64_t key; /* In its table. */
    const struct OpenBucket *outer;
} OpenBucket;

typedef struct AggFinish {
    const AggPlan *plan;
    AggRun *const *runs;
    size_t run_count;
    Arena *arena;   /* For results, which may be only on trial. */
    Arena *lasting; /* For memos. */
    void **memos;   /* By id: what a type works out once for all its owners. */
    int64_t certain_buckets;
    const OpenBucket *open_bucket; /* The innermost. */
} AggFinish;

static inline void *agg_slot_collector(const AggFinish *finish, const Agg *agg, AggSlot slot)
{
    return finish->runs[slot.run]->collectors[agg->id];
}

typedef struct AggRender {
    const AggRenderOptions *options;
    const AggShape *shapes; /* By id. */
    JsonWriter *out;
    Arena *arena;
    Buf text; /* Scratch. */
    int64_t buckets;
    Shown *shown; /* Notes the buckets being written, if pipelines read them. */
} AggRender;

typedef enum AggFamily { AGG_METRIC, AGG_SINGLE_BUCKET, AGG_MULTI_BUCKET, AGG_PIPELINE } AggFamily;

struct AggType {
    const char *name;
    AggFamily family;
    ValuesUse values;
    bool keys_are_values; /* So indices must agree on whether the field holds terms. */
    unsigned variant;     /* Tells apart types that share their functions. */
    /* Of the type's own structs; 0 for the plain ones. */
    size_t agg_size, bound_size, collector_size;

    /* Optional, if only `field` and its companions are taken. The children are already parsed. */
    bool (*parse)(Agg *agg, Arena *arena, const Json *body, Error *err);
    /* Optional, for one that reads other documents than its parent's: alters a copy of that plan.
     */
    bool (*alter_plan)(const Agg *agg, AggPlan *plan, Error *err);
    /* Optional. */
    bool (*bind)(BoundAgg *bound, const ShardContext *shard, Error *err);

    /* Both optional: around each segment. */
    bool (*enter)(Collector *collector, Error *err);
    bool (*leave)(Collector *collector, Error *err);
    bool (*collect)(Collector *collector, const AggBatch *batch, Error *err);
    /* Both optional: takes a whole segment for owner 0 without visiting its documents. */
    bool (*can_summarize)(const BoundAgg *bound, const ViewSegment *segment);
    bool (*summarize)(Collector *collector, Error *err);
    /* Optional: takes stretches of a time series in place of batches (series/spans.h). */
    const SpanStages *spans;

    /* Takes nothing from the collectors, because it may be asked about the same slots again. */
    bool (*finish)(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                   Error *err);
    /* Of two or more results, none NULL, which it may use up. */
    bool (*merge)(const Agg *agg, void *const *parts, size_t count, Arena *arena, void **result,
                  Error *err);
    /* Moves a result that is not NULL to or from another node (wire.h). What it reads is untrusted,
     * and must be safe to merge with any other result and to render under any shape. */
    void (*transfer)(const Agg *agg, void **result, Transfer *t);
    /* Writes members into an open object. */
    bool (*render)(const Agg *agg, const void *result, AggRender *render, Error *err);
    /* Optional: the prefix under `typed_keys`, if it is not the name. */
    const char *(*typed_name)(const AggShape *shape);

    /* Optional, for ordering: the number that `key`, which may be empty, names. False if it names
     * none, whatever the result. */
    bool (*metric)(const Agg *agg, const void *result, Str key, double *value);
    /* Optional, for pipelines alone: the same, for a type whose numbers a result may lack. */
    bool (*property)(const Agg *agg, const void *result, Str key, double *value, Error *err);
};

/* All but the pipelines. */
const AggType *const *agg_types(size_t *count);
/* NULL if there is none. */
const AggType *agg_type_find(Str name);

/* Reads an option that every aggregation on a field has, and refuses any other. */
static inline bool agg_read_common_option(Agg *agg, const Json *member, Error *err)
{
    return values_spec_read(&agg->values, agg->type->name, member, err);
}

/* For AggType.parse: appends a part, parsed from `body`. */
bool agg_add_part(Agg *whole, const AggType *type, Str name, const Json *body, Arena *arena,
                  Error *err);

/* Whether only single-bucket aggregations are above it. */
bool agg_has_one_parent_bucket(const Agg *agg);
/* For a batch that repeats one document: fails once that has cost the collector too much. */
bool agg_check_repeats(Collector *collector, const DocBatch *docs, Error *err);
/* Whether all its buckets are sure to be in the reply. */
bool agg_shows_all_buckets(const Agg *agg);
/* Fails with ERR_TOO_MANY_BUCKETS if `count` is above `limit`. */
bool agg_check_bucket_count(int64_t count, int64_t limit, Error *err);

/* The stages, for a list of siblings. `results` has one for each, and may be NULL for none. */
bool agg_collect_list(AggRun *run, AggList list, const AggBatch *batch, Error *err);
bool agg_finish_list(AggFinish *finish, AggList list, AggSlots slots, void ***results, Error *err);
bool agg_merge_lists(AggList list, void **const *parts, size_t count, Arena *arena, void ***results,
                     Error *err);
/* To be called inside each bucket, even without children, because pipelines find buckets by it. */
bool agg_render_list(AggRender *render, AggList list, void *const *results, Error *err);

/* A run of one aggregation, apart from the search's, over the live documents of `view`, which is
 * the shard's or a narrowed one. Its children get no documents, and `_doc_count` is not read. */
AggRun *agg_run_over_view(const BoundAgg *bound, const View *view, Arena *arena, Error *err);
/* A run for one aggregation with its parts and all below it. */
AggRun *agg_run_create_under(const BoundAgg *bound, Arena *arena);
/* Ends the run's present segment, if it is in one. */
bool agg_run_leave_segment(AggRun *run, Error *err);

/* Opens the object of a result of `agg`'s type. */
void agg_render_open(AggRender *render, const Agg *agg, Str name, const Json *meta);
/* What a total over a sample stands for. */
static inline double agg_scaled(const Agg *agg, double total)
{
    return agg->sampled_share > 0 ? total / agg->sampled_share : total;
}

static inline int64_t agg_scaled_count(const Agg *agg, int64_t count)
{
    return agg->sampled_share > 0 && count > 0 ? (int64_t)(agg_scaled(agg, (double)count) + 0.5)
                                               : count;
}

/* Counts one more bucket of the reply against the limit. */
bool agg_render_count_bucket(AggRender *render, Error *err);
/* A value's text in the aggregation's format. Valid until the next call. */
Str agg_render_key_text(AggRender *render, const Agg *agg, int64_t key);
Str agg_render_double_text(AggRender *render, const Agg *agg, double value);

static inline bool agg_render_has_text(const AggRender *render, const Agg *agg)
{
    return value_format_has_text(&render->shapes[agg->id].format);
}
