/* What the aggregations with a bucket for each value share: counting values, and finishing with
 * keys that hold for the whole shard. Such a key is a number, or the rank of a term. */
#pragma once
#include "agg/buckets/list.h"
#include "agg/buckets/term_ranks.h"

/* Members of an AggType whose collector is a BucketTable. */
bool term_keys_enter(Collector *collector, Error *err);
bool term_keys_collect(Collector *collector, const AggBatch *batch, Error *err);
bool term_keys_can_summarize(const BoundAgg *bound, const ViewSegment *segment);
bool term_keys_summarize(Collector *collector, Error *err);

typedef struct TermKeys {
    const BoundAgg *bound;
    bool has_terms, is_filtered;
    BoundTermFilter filter;
    TermRanks ranks;
    /* With a `view`: its documents by key. */
    KeyCounts in_view;
} TermKeys;

typedef struct TermKeysSpec {
    const TermFilter *filter; /* May be NULL. */
    TermContest contest;
    const View *view; /* Optional: documents whose values get keys too, matching or not. */
} TermKeysSpec;

/* The aggregation's memo, which the first call makes. */
TermKeys *term_keys_of(const BoundAgg *bound, AggFinish *finish, TermKeysSpec spec, Error *err);
/* As key_counts_join. Terms that the filter refuses are left out, but numbers are not. */
bool term_keys_count(const TermKeys *keys, const AggFinish *finish, AggSlots slots, size_t lookups,
                     Arena *arena, KeyCounts *counts, Error *err);

static inline bool term_keys_accept(const TermKeys *keys, int64_t key)
{
    return !keys->is_filtered || keys->has_terms || term_filter_accepts_key(&keys->filter, key);
}

BucketKeys term_keys_kind(const TermKeys *keys);
/* Appends the key's bucket, with its children if it is `counted` there. */
Bucket *term_keys_add(TermKeys *keys, BucketList *list, int64_t key, const KeyCounts *counted,
                      AggFinish *finish, Error *err);
/* Writes `key`, and `key_as_string` where it has one. */
void term_keys_render(const Agg *agg, const BucketList *list, const Bucket *bucket,
                      AggRender *render);
/* Refuses a floating-point field. */
bool term_keys_check_whole(const BoundAgg *bound, Error *err);
