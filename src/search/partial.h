/* What part of a search found. The same value goes from a piece of a shard up to the whole search,
 * and one function merges it at every level. Its hits are ranked but not fetched. */
#pragma once
#include "search/profile.h"
#include "search/request.h"

typedef VEC(const Error *) ShardFailures;

/* From this size on, it pays to free what ranking a page leaves behind. */
enum { SEARCH_LONG_PAGE_HITS = 1000 };

typedef struct SearchPartial {
    /* Exact up to the request's count_up_to. Above that, only known to be above. */
    int64_t total;
    float max_score; /* NaN for none. */
    bool timed_out, terminated_early;
    HitList hits; /* The best from + size. */
    SortKinds sort_kinds;
    AggPartial *aggs;        /* NULL for none. */
    SuggestPartial *suggest; /* NULL for none. */
    uint32_t shards;
    ShardFailures failures; /* One for each shard that gave nothing. */
    ShardProfiles profiles;
} SearchPartial;

/* By number, by the name of the index, and last by the alias of its cluster, none first. */
int shard_order(int left, Str left_index, int right, Str right_index);

SearchPartial search_partial_empty(void);
SearchPartial search_partial_of_failure(const Error *failure, Arena *arena);
/* Merges `parts`, keeps the best `size` hits, and uses them up. Their order and grouping change
 * only the last bits of floating sums. */
bool search_partials_merge(const SearchRequest *request, SearchPartial *parts, size_t count,
                           size_t size, Arena *arena, SearchPartial *merged, Error *err);
