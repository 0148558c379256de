/* The node's open indices, and the changes to their number. */
#pragma once
#include "cluster/resolve.h"
#include "node/index.h"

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

/* `settings` come from index_settings_parse, and `mappings` may be NULL. */
bool node_create_index(Node *node, Str name, const Settings *settings, const Json *mappings,
                       Error *err);
bool node_delete_index(Index *index, Error *err);

bool node_open_indices(Node *node, Error *err);
void node_interrupt_indices(Node *node);
void node_close_indices(Node *node);
