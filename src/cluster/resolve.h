/* Index expressions, such as `logs-*,-logs-old,<audit-{now/d}>,an-alias`, to indices. Results
 * belong to the state. */
#pragma once
#include "cluster/groups.h"

typedef struct IndicesOptions {
    bool ignore_unavailable;
    bool allow_no_indices;
    bool expand_open, expand_closed, expand_hidden;
    bool allow_closed;   /* Otherwise a closed index is unavailable. */
    bool ignore_aliases; /* Wildcards pass over aliases and streams; naming one fails. */
    unsigned access;     /* Access bits, which a block may refuse. */
} IndicesOptions;

#define INDICES_OPTIONS_DEFAULT ((IndicesOptions){.allow_no_indices = true, .expand_open = true})
/* For requests about metadata, which closed indices have too. */
#define INDICES_OPTIONS_METADATA(wanted)        \
    ((IndicesOptions){.allow_no_indices = true, \
                      .expand_open = true,      \
                      .expand_closed = true,    \
                      .allow_closed = true,     \
                      .access = (wanted)})

/* The values of `expand_wildcards`. */
bool indices_options_expand(IndicesOptions *options, StrList states, Error *err);

/* No expression means all indices. The result is sorted by name. */
bool resolve_indices(const ClusterState *state, StrList expressions, IndicesOptions options,
                     Arena *arena, IndexMetaList *indices, Error *err);

/* The data streams that are named or matched, sorted by name. An index's name is passed over. */
bool resolve_streams(const ClusterState *state, StrList expressions, IndicesOptions options,
                     Arena *arena, DataStreams *streams, Error *err);

/* The part of an index that a search may see. */
typedef struct IndexScope {
    const IndexMeta *meta;
    /* Queries, of which a document must match at least one. None means every document. */
    VEC(const Json *) filters;
    /* Distinct values, whose shards are the only ones to search. None means every shard. */
    StrList routing;
} IndexScope;

typedef VEC(IndexScope) IndexScopes;

/* The same for a search with the values `routing`, which may be none. An index is left out when
 * its aliases permit none of those values. */
bool resolve_scopes(const ClusterState *state, StrList expressions, StrList routing,
                    IndicesOptions options, Arena *arena, IndexScopes *scopes, Error *err);

/* The one open index that `name` stands for when a document is read (ACCESS_READ) or written
 * (ACCESS_WRITE). The result's `alias` is NULL for an index's own name. */
bool resolve_single(const ClusterState *state, Str name, Access access, GroupMember *target,
                    Error *err);

/* Refuses `alias:index`. */
bool expression_check_local(Str expression, Error *err);
bool expression_is_wildcard(Str expression);
/* Whether the expressions name or match this very name. */
bool expressions_reach(StrList expressions, Str name, bool hidden, IndicesOptions options);
/* These return false. */
bool error_index_not_found(Error *err, Str name);
bool error_index_closed(Error *err, Str name);
bool error_no_write_index(Error *err, Str group);
