/* One run of a query over a shard, in parallel pieces if it is large. Most searches need one. */
#pragma once
#include "collect/top.h"
#include "search/partial.h"

typedef struct Pass {
    const SearchRequest *request;
    const ShardContext *context;
    const Query *query;
    const Query *asked; /* The query without the filters that were added to it. */
    const Aggs *aggs;   /* NULL for none. */
    int64_t max_buckets;
    bool is_one_of_many; /* It frees its scratch memory at once, for the next shard to use. */
    TopSpec top;         /* Without its scoring, which the query decides. Its size may be 0. */
    int64_t count_up_to;
    int64_t deadline_nanos; /* 0 for none. */
    ShardProfile *profile;  /* NULL for none. */
} Pass;

/* The result lives in the context's arena. */
bool pass_run(const Pass *pass, SearchPartial *result, Error *err);
