/* The best documents of each owner under a sort, which `top_hits` and `top_metrics` share.
 *
 * An owner has 32 bytes and a heap of rows, each a rank for every sort key and then the document.
 * Ranks become sort values only in `finish`, so only for the buckets that the parent keeps. A hit
 * remembers its origin: what its type needs to know of its shard to render it. */
#pragma once
#include "agg/agg.h"
#include "collect/ranker.h"

/* A type's `bind` fills this in. */
typedef struct BestBound {
    BoundAgg base;
    const ShardContext *shard;
    const SortPlan *sort;
    uint32_t size;       /* How many documents an owner keeps. */
    size_t extra_values; /* Room after a hit's sort values, for the type's own. */
    bool tracks_max_score;
    const void *origin; /* Of its hits. */
} BestBound;

typedef struct BestOwner BestOwner;
typedef struct BestRows BestRows;

typedef struct BestCollector {
    Collector base;
    const BestBound *bound;
    uint32_t width;       /* Of a row, in words. */
    bool ranks_are_local; /* Those of terms hold only in their segment. */
    bool has_texts;       /* Some key is a script's string, whose rank is a place in `texts`. */
    Ranker *rankers;
    int64_t (*ranks)[WINDOW_DOCS]; /* Of the present batch, by key. */
    uint32_t first_doc;            /* Of the present segment. */
    VEC(BestOwner) owners;
    VEC(float) max_scores;
    VEC(BestRows *) retired; /* By owner: its rows of earlier segments, if ranks are local. */
    VEC(uint32_t) touched;   /* The owners with rows of this segment, if ranks are local. */
    VEC(Str) texts;
    Arena *batch_texts;
} BestCollector;

/* The result. */
typedef struct BestHits {
    HitList hits;
    int64_t total;
    float max_score; /* NaN unless it is tracked. */
    SortKinds kinds; /* Known if there are hits. */
} BestHits;

bool best_enter(Collector *collector, Error *err);
bool best_collect(Collector *collector, const AggBatch *batch, Error *err);
extern const SpanStages best_spans;
bool best_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                 Error *err);
/* Keeps `size` hits. */
bool best_merge(Sort sort, size_t size, void *const *parts, size_t count, Arena *arena,
                void **result, Error *err);
/* Moves a result with at most `size` hits to or from another node. Each hit has room for
 * `extra_values` when `finish_hit` is called, which moves those and gives it an origin. */
void best_transfer(const Agg *agg, Sort sort, size_t size, size_t extra_values, void **result,
                   void (*finish_hit)(const Agg *agg, Hit *hit, Transfer *t), Transfer *t);

/* Of a hit in a BestHits. */
const void **best_hit_origin(const Hit *hit);

/* The type's own values. */
static inline SortValue *best_hit_extras(Sort sort, const Hit *hit)
{
    return (SortValue *)hit->values + sort.len;
}
