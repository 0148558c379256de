/* An index as this node has it: its current metadata and routes, and the copies that are here. */
#pragma once
#include "base/random.h"
#include "cluster/index_meta.h"
#include "cluster/shard_route.h"
#include "node/search/stats.h"
#include "shard/shard.h"

typedef struct Node Node;
typedef struct Index Index;

/* The files of a deleted index go with its last reference. Here and below, a result "held by" an
 * arena stays valid until that arena is freed. */

/* The index of exactly this name, held by `arena`. Otherwise ERR_INDEX_NOT_FOUND. */
Index *node_index(Node *node, Str name, Arena *arena, Error *err);

Str index_name(const Index *index);
int index_shard_count(const Index *index);
/* These are as of now, and held by `arena`. */
const IndexMeta *index_meta(Index *index, Arena *arena);
const ShardRoute *index_route(Index *index, int number, Arena *arena);

/* This node's copy of a shard, if it is in sync; otherwise NULL, with the cause. The copy cannot be
 * closed until `holder` is freed, so that must not wait for a client, nor outlast the index. To
 * write, or to read the latest writes, see node/copy/primary.h. */
Shard *index_shard(Index *index, int number, Arena *holder, Error *err);
/* The same, even while it is recovering. */
Shard *index_open_shard(Index *index, int number, Arena *holder, Error *err);
/* What searches see of that copy, held by `arena`. It does not keep the copy open. */
const View *index_view(Index *index, int number, Arena *arena, Error *err);

/* Merges the new fields of a document, a `mappings` object, and commits them durably. They were
 * derived from the mapping at `version`, so if that has changed meanwhile, nothing is done and the
 * document must be parsed again. */
bool index_extend_mapping(Index *index, const Json *update, int64_t version, Error *err);

/* Refuses if the index is closed or blocked. Otherwise a write is under way until `arena` is freed.
 */
bool index_begin_write(Index *index, Arena *arena, Error *err);
/* If the index refuses writes, waits for those that this node let in earlier. */
void index_await_writes(Index *index);

/* How this node's copy of a shard came to serve. */
typedef struct ShardOpening {
    bool was_new;
    char source[UUID_LEN + 1];         /* The node that it recovered from; empty for none. */
    int64_t start_millis, stop_millis; /* Since 1970. The second is 0 until it has recovered. */
    int64_t files, reused_files, copied_files;
    int64_t bytes, reused_bytes, copied_bytes;
    int64_t operations;
} ShardOpening;

ShardOpening index_shard_opening(Index *index, int number);
SearchStats *index_search_stats(Index *index, int number);
