/* An open index on this node: its shards and its current metadata. */
#pragma once
#include "cluster/index_meta.h"
#include "node/search_stats.h"
#include "shard/shard.h"

typedef struct Node Node;
typedef struct Index Index;

/* A reference keeps the shards open; the files of a deleted index go with the last one. Here and
 * below, a result "held by" an arena stays valid until that arena is freed. */

/* The index of exactly this name, held by `arena`. Otherwise ERR_INDEX_NOT_FOUND. */
Index *node_index(Node *node, Str name, Arena *arena, Error *err);

Str index_name(const Index *index);
int index_shard_count(const Index *index);
/* NULL, with the cause, for a shard that could not be opened. */
Shard *index_shard(Index *index, int number, Error *err);
/* The metadata as of now, held by `arena`. */
const IndexMeta *index_meta(Index *index, Arena *arena);
/* Merges the new fields of a document, a `mappings` object, and commits them durably. They were
 * derived from the mapping at `version`, so if that has changed meanwhile, nothing is done and the
 * document must be parsed again. */
bool index_extend_mapping(Index *index, const Json *update, int64_t version, Error *err);

/* Refuses if the index is closed or blocked. Otherwise a write is under way until `arena` is freed.
 */
bool index_begin_write(Index *index, Arena *arena, Error *err);
/* If the index refuses writes, waits for those that it let in earlier. */
void index_await_writes(Index *index);

/* How a shard was opened in this run. */
typedef struct ShardOpening {
    bool was_new;
    int64_t start_millis, stop_millis; /* Since 1970. */
} ShardOpening;

ShardOpening index_shard_opening(const Index *index, int number);
SearchStats *index_search_stats(Index *index, int number);
