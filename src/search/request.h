/* A search as its body states it. It knows no index, and is constant once parsed. */
#pragma once
#include "agg/aggs.h"
#include "fetch/hit_writer.h"
#include "query/lookup.h"
#include "query/query.h"

enum { TOTAL_UNTRACKED = -1 };
#define TOTAL_EXACT INT64_MAX

typedef struct SearchRequest {
    const Query *query;
    const Aggs *aggs; /* NULL for none. */
    int from, size;
    Sort sort;
    const Json *search_after;
    int64_t count_up_to; /* Or TOTAL_UNTRACKED, or TOTAL_EXACT. */
    bool count_given;
    bool track_scores;
    int64_t timeout_millis; /* Negative for none. */
    FetchOptions fetch;
    LookupList lookups; /* Of all its queries. */
} SearchRequest;

/* `overrides` (NULL for none) holds what the URL said, in the form of a body, and wins. The request
 * points into both. */
bool search_request_parse(Arena *arena, const Json *body, const Json *overrides,
                          SearchRequest *request, Error *err);

extern const Setting setting_max_result_window;
