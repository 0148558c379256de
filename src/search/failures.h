/* How a reply shows the shards that failed. */
#pragma once
#include "search/partial.h"

void search_put_failure_list(JsonWriter *out, const char *key, ShardFailures failures);
/* Opens the member `_shards`, and writes its counts. */
void search_open_shards(JsonWriter *out, uint32_t shards, size_t failed);
/* The member `_shards`. */
void search_put_shards(JsonWriter *out, const SearchPartial *partial);
/* The member `error` for a search that its shard failures end. Returns the HTTP status. */
int search_put_failure(JsonWriter *out, const SearchPartial *partial);
