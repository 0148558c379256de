/* Runs a search on one shard. */
#pragma once
#include "search/partial.h"

/* What a search is given besides its request. */
typedef struct SearchScope {
    const SearchRequest *request;
    int64_t max_buckets;
    bool refuses_expensive;
    Str node_id;
    StrMap index_boosts;  /* Floats, by the name of an index. */
    const Corpus *corpus; /* The statistics of all shards, or NULL. */
    bool scrolling;
    const Hit *after; /* Where a scroll stands, or NULL. */
} SearchScope;

typedef struct SearchShard {
    ShardContext context;
    FetchPlan fetch; /* Set by shard_search. Its `sort` is NULL if the shard failed. */
    bool is_one_of_many;
    struct LookAhead *ahead; /* Of a scroll, or NULL. */
} SearchShard;

/* The result lives in the context's arena. */
bool shard_search(const SearchScope *scope, SearchShard *shard, SearchPartial *result, Error *err);
/* Only sets `fetch`, for hits that the same search has ranked earlier on the same view. */
bool shard_bind(const SearchScope *scope, SearchShard *shard, Error *err);
