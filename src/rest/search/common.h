/* What the search handlers share. */
#pragma once
#include "node/search/paging/closing.h"
#include "node/search/search.h"
#include "rest/call.h"

/* Those that stand for a `query_string` query. */
#define QUERY_PARAMS "q df analyzer analyze_wildcard default_operator lenient"
#define STYLE_PARAMS "typed_keys rest_total_hits_as_int"
/* They cannot change a result. All but the last are ignored. */
#define SEARCH_HINT_PARAMS                                                                   \
    "request_cache batched_reduce_size max_concurrent_shard_requests pre_filter_shard_size " \
    "ccs_minimize_roundtrips"

#define COUNT_PARAMS \
    "routing preference terminate_after stats " QUERY_PARAMS " " REST_INDICES_PARAMS
#define SUGGEST_PARAMS "suggest_field suggest_text suggest_mode suggest_size "
#define SEARCH_PARAMS                                                                      \
    SUGGEST_PARAMS                                                                         \
    SEARCH_HINT_PARAMS                                                                     \
    " scroll from size sort track_total_hits track_scores version "                        \
    "seq_no_primary_term timeout explain include_named_queries_score "                     \
    "stored_fields docvalue_fields search_type allow_partial_search_results " STYLE_PARAMS \
    " " REST_SOURCE_PARAMS " " COUNT_PARAMS

/* What the URL says of a search, in the form of a body. `overrides` is NULL if it says nothing. */
bool search_params_read(RestCall *call, const Json **overrides, Error *err);
bool search_style_read(const RestCall *call, ResponseStyle *style, Error *err);
/* With `rest_total_hits_as_int`, the total must be exact or absent. */
bool search_style_apply(ResponseStyle style, SearchRequest *request, Error *err);

bool search_target_read(const RestCall *call, SearchTarget *target, Error *err);
/* The value may be absent. */
bool search_type_read(Str search_type, SearchTarget *target, Error *err);
/* For a body that may hold nothing but `query`. */
bool search_query_read(RestCall *call, const Json *body, SearchRequest *request, Error *err);

/* Counts the matches of the call's query exactly. */
bool search_count(RestCall *call, SearchOutcome *outcome, Error *err);
/* Whether the outcome's shard failures make the whole search fail. */
bool search_has_failed(const SearchOutcome *outcome, bool allow_partial);
/* Refuses one that ran out of time, unless partial results are allowed. */
bool search_check_time(const SearchOutcome *outcome, bool allow_partial, Error *err);
/* Writes a whole error body for such an outcome, and returns its status. */
int search_write_failure(const SearchOutcome *outcome, JsonWriter *out);
/* Makes the outcome the call's reply. */
bool search_reply(RestCall *call, const SearchOutcome *outcome, ResponseStyle style,
                  bool allow_partial, Error *err);
/* The reply to closing scrolls or a point in time. Returns true. */
bool search_reply_freed(RestCall *call, Freed freed, bool found);
