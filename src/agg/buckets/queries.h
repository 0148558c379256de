/* Fixed buckets that are the matches of queries, and perhaps one more for the documents that match
 * none of them. */
#pragma once
#include "agg/buckets/fixed.h"
#include "agg/series/buckets.h"
#include "query/matcher.h"

typedef struct QueriesAgg {
    Agg base;
    VEC(const Query *) queries;
    bool has_other;
} QueriesAgg;

typedef struct BoundQueries {
    BoundAgg base;
    const Weight **weights;
} BoundQueries;

typedef struct QueriesCollector {
    FixedCollector fixed;
    Matcher **matchers;
    Arena *matcher_arena;
} QueriesCollector;

bool queries_add(QueriesAgg *agg, Arena *arena, const Json *query, Error *err);
/* Adds an array's queries, or an object's in the order of their `names`, which get a spare place.
 */
bool queries_add_all(QueriesAgg *agg, Arena *arena, const Json *queries, Str **names, Error *err);

/* Members of an AggType. */
bool queries_bind(BoundAgg *bound, const ShardContext *shard, Error *err);
bool queries_enter(Collector *collector, Error *err);
bool queries_can_summarize(const BoundAgg *bound, const ViewSegment *segment);
bool queries_summarize(Collector *collector, Error *err);

#define QUERIES_STAGES                                                                    \
    .bound_size = sizeof(BoundQueries), .collector_size = sizeof(QueriesCollector),       \
    .bind = queries_bind, .enter = queries_enter, .can_summarize = queries_can_summarize, \
    .summarize = queries_summarize, .spans = &spans_by_query
