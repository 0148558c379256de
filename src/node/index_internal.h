/* The life cycle of an Index, for the node's list of them. */
#pragma once
#include "node/index.h"
#include "node/node.h"

typedef struct IndexShard {
    Shard *shard;
    Error *failure; /* Why there is no shard. */
    SearchStats searches;
} IndexShard;

struct Index {
    Node *node;
    _Atomic uint32_t references;
    _Atomic bool deleted; /* Its files go with its last reference. */
    Str name;
    SourceCodec *codec;
    pthread_mutex_t meta_lock;
    IndexMeta *meta;
    int shard_count;
    IndexShard shards[];
};

bool index_create_files(const Node *node, const IndexMeta *meta, Error *err);
/* Removes a deleted index's files, and then its tombstone. */
void index_remove_files(Node *node, Str uuid);

/* A shard that cannot be opened is logged, and fails the requests that need it. */
Index *index_open(Node *node, const IndexMeta *meta);
void index_release(Index *index);
void index_set_meta(Index *index, const IndexMeta *meta);
void index_interrupt(Index *index);
