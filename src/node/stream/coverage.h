/* Which index of a time-series stream takes a point, and making one if none does. */
#pragma once
#include "cluster/stream/stream.h"
#include "node/index/index.h"

/* NULL when none covers that instant. */
const IndexMeta *stream_index_at(const DataStream *stream, int64_t millis, TimeSpan *span);

/* How a stream can come to cover an instant. */
typedef struct Coverage {
    bool extends; /* The write index, to `span.end`. Otherwise a past index is made for `span`. */
    TimeSpan span;
} Coverage;

/* For an instant that no index covers. Refuses one in the future, beyond the retention, or in a
 * span that was deleted. */
bool stream_plan_coverage(Node *node, const ClusterState *state, const DataStream *stream,
                          int64_t millis, Arena *arena, Coverage *coverage, Error *err);
/* Plans against the current state, and commits. */
bool node_stream_cover(Node *node, Str name, int64_t millis, Error *err);
