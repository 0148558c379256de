/* The finish of a search: its merged partial as Elasticsearch's reply. Hits are fetched only as the
 * reader pulls them. */
#pragma once
#include "search/clusters.h"
#include "search/failures.h"
#include "search/shard_search.h"

typedef struct ResponseStyle {
    bool total_as_int;
    bool typed_keys;
} ResponseStyle;

/* A search that has ranked its hits. */
typedef struct SearchOutcome {
    const SearchRequest *request;
    SearchPartial partial;
    const Corpus *corpus; /* The shared statistics that it scored with, or NULL. */
    int64_t max_buckets;
    int64_t start_nanos;
    Str scroll_id; /* Empty for none. */
    /* Writes the next hit of the page, from wherever it is. One with lists of inner hits may take
     * several calls, of which the last sets `is_whole`. */
    bool (*write_hit)(void *hits, JsonWriter *out, bool *is_whole, Error *err);
    void *hits;
    /* Optional. Called once the whole reply is written, before the last of it is sent. */
    bool (*deliver)(void *recipient, Error *err);
    void *recipient;
    const ClusterReports *clusters; /* NULL unless other clusters were named. */
} SearchOutcome;

typedef struct SearchResponse SearchResponse;

/* Renders the aggregations, so that their refusals come before the first byte. */
SearchResponse *search_response_create(const SearchOutcome *outcome, ResponseStyle style,
                                       Task *task, Arena *arena, Error *err);
/* Writes the reply's members, inside an object that the caller opens and closes. It pauses once
 * `out` holds `limit` bytes, and goes on at the next call. */
bool search_response_write(SearchResponse *response, JsonWriter *out, size_t limit, bool *done,
                           Error *err);
