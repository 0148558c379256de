/* The life cycle of an Index, for the node's list of them and for node/copy. */
#pragma once
#include "node/copy/local_copy.h"
#include "node/node.h"

struct Index {
    Node *node;
    _Atomic uint32_t references;
    _Atomic bool unlisted; /* The cluster no longer has it. */
    _Atomic bool deleted;  /* Its files go with its last reference. */
    _Atomic uint32_t writers;
    Str name, uuid;
    SourceCodec *codec;
    int shard_count;

    pthread_mutex_t lock;
    pthread_cond_t changed; /* A route, or the state of a copy. */
    IndexMeta *meta;
    RouteTable *routes;
    LocalCopy copies[];
};

/* The list owns a reference to each index, which it takes over and gives back. */
void index_list_add(Node *node, Index *index);
void index_list_remove(Node *node, Index *index);
/* Held by `arena`; NULL when there is none. */
Index *index_list_hold(Node *node, Str name, Arena *arena);
/* The same, but ERR_INDEX_NOT_FOUND unless it has this id. */
Index *index_list_hold_exactly(Node *node, Str name, Str uuid, Arena *arena, Error *err);

/* With no copy open yet. */
Index *index_new(Node *node, const IndexMeta *meta, const RouteTable *routes);
Index *index_retain(Index *index);
void index_release(Index *index);
void index_update(Index *index, const IndexMeta *meta, const RouteTable *routes);
void index_interrupt(Index *index);
