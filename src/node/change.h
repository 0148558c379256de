/* A change to the metadata. One runs at a time in the whole cluster. Edits to indices and data
 * streams are gathered, and then committed as one: readers and the next start see all of them or
 * none. */
#pragma once
#include "base/map.h"
#include "cluster/edit.h"
#include "cluster/stream/stream.h"
#include "node/node.h"

typedef struct Change {
    Node *node;
    bool held_slot; /* A change waits for the disk, so it gives up its CPU slot. */
    Arena *scratch;
    const ClusterState *state; /* Without the edits. */
    StrMap edits;              /* Of IndexEdit, by name. */
    DefinitionEdits streams;   /* And any other definition that must go with the indices. */
    bool renames;              /* Whether an index or an alias is new. */
    bool prepared;     /* The new index has its primaries here already: see index_build_aside. */
    RouteEdits placed; /* Or these are the routes of the new indices, whose primaries have files. */
    VEC(Index *) created;
    bool has_dropped;
} Change;

Change change_begin(Node *node);
/* Forgets what is not committed. Waits until the other nodes know the rest, and new shards serve.
 */
void change_end(Change *change);

/* With the edits so far. NULL when there is none. */
const IndexMeta *change_index(const Change *change, Str name);
/* Takes over `meta`, a new or a changed index. Returns false if it is NULL. */
bool change_put(Change *change, IndexMeta *meta);
/* Puts a copy of `meta`, for the caller to alter. */
IndexMeta *change_copy(Change *change, const IndexMeta *meta);
/* Of an index that this change has put. Copies them. */
void change_set_aliases(Change *change, IndexMeta *meta, const Aliases *aliases);
bool change_merge_mapping(Change *change, const IndexMeta *meta, const Json *update, Error *err);
void change_drop(Change *change, const IndexMeta *meta);
/* Each once in a commit. The stream is read at once. */
void change_put_stream(Change *change, const DataStream *stream);
void change_drop_stream(Change *change, Str name);

/* More edits may follow. */
bool change_commit(Change *change, Error *err);
/* One of a commit's checks, for work that takes long or several commits. */
bool change_check_shard_limit(Node *node, const ClusterState *state, const ClusterState *next,
                              Error *err);
