/* Queries on a nested level. They are bound to a context whose view has that level's segments, and
 * know nothing else of nesting. */
#pragma once
#include "mapping/nested.h"
#include "query/query.h"

/* The same shard at the level of `object`, which must be below the level of `shard`. */
const ShardContext *context_at_level(const ShardContext *shard, const NestedObject *object,
                                     Error *err);

/* The same segment as `segment` of `from`, in the view of `to`. */
static inline const ViewSegment *
context_segment_at(const ShardContext *to, const ShardContext *from, const ViewSegment *segment)
{
    return &to->view->items[segment - from->view->items];
}

/* A nested query that asks for inner hits. */
typedef struct InnerHitsClause {
    Str path;
    const Query *query; /* What its objects must match. */
    const Json *definition;
    bool ignore_unmapped;
    const struct InnerHitsClause *next;
} InnerHitsClause;

/* The outermost ones in a whole query or in that of a clause, the last first. NULL for none. */
const InnerHitsClause *query_inner_hits(const Query *query);
