/* Index expressions, such as `logs-*,-logs-old`, to indices. */
#pragma once
#include "base/vec.h"
#include "cluster/state.h"

typedef struct IndicesOptions {
    bool ignore_unavailable;
    bool allow_no_indices;
    bool expand_open, expand_closed, expand_hidden;
} IndicesOptions;

#define INDICES_OPTIONS_DEFAULT ((IndicesOptions){.allow_no_indices = true, .expand_open = true})

/* The values of `expand_wildcards`. */
bool indices_options_expand(IndicesOptions *options, StrList states, Error *err);

typedef VEC(const IndexMeta *) IndexMetaList;

/* No expression means all indices. The result is sorted by name, and belongs to `state`. */
bool resolve_indices(const ClusterState *state, StrList expressions, IndicesOptions options,
                     Arena *arena, IndexMetaList *indices, Error *err);
bool expression_is_wildcard(Str expression);
/* Returns false. */
bool error_index_not_found(Error *err, Str name);
