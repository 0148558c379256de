/* An index as the thread's caller may see it. Hidden fields are unmapped and hidden documents look
 * deleted, so whatever reads through a veil needs to know of neither. */
#pragma once
#include "base/task.h"
#include "cluster/index_meta.h"
#include "security/caller.h"
#include "shard/get.h"
#include "shard/view.h"

typedef struct Node Node;

/* Serves one thread. */
typedef struct Veil {
    const IndexMeta *meta; /* With the masked mapping. */
    const IndexMeta *whole;
    bool hides_documents; /* By a query, or because the caller may read none. */

    /* Private. */
    Node *node;
    const Caller *caller;
    Task *task;
    bool reads_nothing;
    Arena *arena;
    ReadLimits limits;
    /* Each layer of the limits has a veil, whose queries see what the ones before it show. */
    ReadLimits layer;
    const IndexMeta *queried;
    Str queried_key;
    struct Veil *next;
    struct RoleFilter *filter; /* Made when first needed. */
} Veil;

/* What it gives is held by `arena`, as `meta` must be. `task` may be NULL. */
Veil veil_of(Node *node, const IndexMeta *meta, Task *task, Arena *arena);
bool veil_hides_any(const Veil *veil);
/* The metadata was read after the view. NULL on failure. */
const View *veil_view(Veil *veil, const View *view, Error *err);
/* Makes the live document that `reader` has just found a missing one, if it is hidden. The metadata
 * was read after the document. */
bool veil_document(Veil *veil, const DocReader *reader, Str id, StoredDoc *doc, Error *err);
/* Refuses an `action`, such as "an update", that cannot be done with a part of the index. */
bool veil_forbid(const Veil *veil, const char *action, Error *err);

/* The same, only if fields are hidden, for one who has no more than the state at hand. */
bool veil_forbid_with_hidden_fields(const ClusterState *state, Str index, const char *action,
                                    Arena *arena, Error *err);
/* For describing an index. */
const Mapping *visible_mapping(Node *node, const IndexMeta *meta, Arena *arena);

/* The bytes that the cache of masks and matches may hold. */
size_t veil_cache_limit(const Node *node);
