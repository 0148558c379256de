/* The life cycle of an Index, for the node's list of them. */
#pragma once
#include "node/index.h"
#include "node/node.h"

typedef struct IndexShard {
    Shard *shard;
    Error *failure; /* Why there is no shard. */
    ShardOpening opening;
    SearchStats searches;
} IndexShard;

struct Index {
    Node *node;
    _Atomic uint32_t references;
    _Atomic bool deleted; /* Its files go with its last reference. */
    _Atomic uint32_t writers;
    Str name, uuid;
    SourceCodec *codec;
    pthread_mutex_t meta_lock;
    IndexMeta *meta;
    int shard_count;
    IndexShard shards[];
};

/* The list owns a reference to each index, which it takes over and gives back. */
void index_list_add(Node *node, Index *index);
void index_list_remove(Node *node, Index *index);
/* Held by `arena`; NULL when there is none. */
Index *index_list_hold(Node *node, Str name, Arena *arena);

/* Makes an empty index's files, and opens it. NULL on failure. */
Index *index_create(Node *node, const IndexMeta *meta, Error *err);
/* Removes a deleted index's files, and then its tombstone. */
void index_remove_files(Node *node, Str uuid);

/* A shard that cannot be opened is logged, and fails the requests that need it. */
Index *index_open(Node *node, const IndexMeta *meta);
void index_release(Index *index);
void index_set_meta(Index *index, const IndexMeta *meta);
void index_interrupt(Index *index);
