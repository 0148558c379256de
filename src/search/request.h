/* A search as its body states it. It knows no index, and is constant once parsed. */
#pragma once
#include "agg/aggs.h"
#include "collect/rescore.h"
#include "fetch/hit_writer.h"
#include "query/lookup.h"
#include "search/collapse.h"
#include "search/relevance.h"
#include "search/slicing.h"
#include "suggest/suggest.h"

enum { TOTAL_UNTRACKED = -1 };
#define TOTAL_EXACT INT64_MAX

typedef struct PointInTime {
    Str id; /* Its `ptr` is NULL for none. */
    int64_t keep_alive_millis;
} PointInTime;

typedef struct SearchRequest {
    const Json *body, *overrides; /* That it was parsed from. */
    const Query *query;
    const Query *post_filter; /* NULL for none. */
    /* The query as written, unless the answer also depends on documents that it does not match. */
    const Json *routable_query;
    const Aggs *aggs;          /* NULL for none. */
    const Suggesters *suggest; /* NULL for none. */
    int from, size;
    Sort sort;
    const Json *search_after;
    const Collapse *collapse; /* NULL for none. */
    Rescorers rescorers;
    IndexBoosts index_boosts;
    Slicing slicing;
    PointInTime point_in_time;
    float min_score;
    int terminate_after; /* 0 for never. */
    bool sort_given;
    bool profile;
    int64_t count_up_to; /* Or TOTAL_UNTRACKED, or TOTAL_EXACT. */
    bool count_given;
    bool total_as_int; /* Also within hits. Set by the caller. */
    bool track_scores;
    int64_t timeout_millis; /* Negative for none. */
    FetchOptions fetch;
    StrList stat_groups;
    LookupList lookups; /* Of all its queries. */
} SearchRequest;

/* The hits that must be ranked for its page. */
static inline size_t search_window(const SearchRequest *request)
{
    return request->size ? (size_t)request->from + (size_t)request->size : 0;
}

/* Of each ranked hit: those of its sort, and then its group. */
static inline size_t search_value_count(const SearchRequest *request)
{
    return request->sort.len + (request->collapse != NULL);
}

/* The searches within the group of each hit. */
static inline size_t search_group_searches(const SearchRequest *request)
{
    return request->collapse ? request->collapse->inner_hits.len : 0;
}

/* `overrides` (NULL for none) holds what the URL said, in the form of a body, and wins. The request
 * points into both. */
bool search_request_parse(Arena *arena, const Json *body, const Json *overrides,
                          SearchRequest *request, Error *err);
