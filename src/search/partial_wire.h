/* A partial result between nodes or clusters. Both ends have parsed the same request; the receiver
 * needs no view, plan or mapping, and may merge what it decodes with any other partials, in any
 * order, or encode it again.
 *
 *   partial = u64 size, totals, sort kinds, hits, failures, profiles, suggestions, aggregations
 *
 * The search's own hits travel unfetched: their sort values (then the collapse key), score, shard
 * and document. The documents of `top_hits` and of completions travel fetched, so a decoded partial
 * renders its aggregations and suggestions by itself. Their `_index` is the `index_name` of the
 * sender's ShardContext, whose `position` must count through its cluster's part of the search. */
#pragma once
#include "codec/wire.h"
#include "search/partial.h"

/* Appends to `out`. The shards' views must still be held. `total_as_int` is the reply's, for inner
 * hits of the documents that are fetched now. */
bool search_partial_encode(const SearchRequest *request, const SearchPartial *partial,
                           bool total_as_int, Task *task, Buf *out, Error *err);
/* Moves `in`, which is untrusted, past one partial. The result lives in `arena` alone. The shard of
 * each hit is below `shard_count`; its holder must check its document before fetching it. */
bool search_partial_decode(const SearchRequest *request, uint32_t shard_count, WireReader *in,
                           Arena *arena, SearchPartial *partial, Error *err);
/* The same for another cluster's: wherever it names a shard's position, that becomes its place. */
bool search_partial_decode_placed(const SearchRequest *request, ShardPlaces places, WireReader *in,
                                  Arena *arena, SearchPartial *partial, Error *err);
/* The partial of each inner search of each of that many groups. */
bool group_lists_encode(const SearchRequest *outer, const SearchPartial *lists, size_t groups,
                        Task *task, Arena *arena, Buf *out, Error *err);

void transfer_failures(Transfer *t, ShardFailures *failures, size_t shard_count);
