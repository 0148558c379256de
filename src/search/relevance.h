/* What makes the scores of different shards comparable: boosts of indices, and shared statistics.
 */
#pragma once
#include "base/vec.h"
#include "query/query.h"

typedef struct IndexBoost {
    Str indices; /* An expression. */
    float boost;
} IndexBoost;

typedef VEC(IndexBoost) IndexBoosts;

bool index_boosts_parse(Arena *arena, const Json *json, IndexBoosts *boosts, Error *err);

struct SearchRequest;

/* The shard's own statistics for all that the request scores, in the context's arena. */
Corpus shard_gather_corpus(const struct SearchRequest *request, ShardContext *context);
