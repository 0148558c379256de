/* The node's indices, by their names. */
#pragma once
#include "cluster/resolve.h"
#include "node/index/index.h"

typedef VEC(Index *) IndexList;

/* Sorted by name, and held by `arena`. */
bool node_resolve(Node *node, StrList expressions, IndicesOptions options, Arena *arena,
                  IndexList *indices, Error *err);

typedef struct ScopedIndex {
    Index *index;
    IndexScope scope; /* Its alias filters and routing values. */
} ScopedIndex;

typedef VEC(ScopedIndex) ScopedIndices;

/* The same for a search: see resolve_scopes. Refuses an index whose reads are blocked. */
bool node_resolve_search(Node *node, StrList expressions, StrList routing, IndicesOptions options,
                         Arena *arena, ScopedIndices *indices, Error *err);

typedef struct SingleIndex {
    Index *index;
    const Alias *alias; /* That led to it, or NULL. */
} SingleIndex;

/* The index for one document, held by `arena`: see resolve_single. `name` may hold date math. */
bool node_resolve_single(Node *node, Str name, Access access, bool may_create, Arena *arena,
                         SingleIndex *single, Error *err);

void node_interrupt_indices(Node *node);
void node_close_indices(Node *node);
