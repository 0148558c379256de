/* A point in time: a snapshot that any number of searches share, on any node. */
#pragma once
#include "node/search/snapshot.h"

/* Leaves out the shards in which `index_filter` (NULL for none) can match nothing. The snapshot is
 * held by the task, and its grip has the id. */
bool point_in_time_open(Node *node, const SearchTarget *target, const WrittenQuery *index_filter,
                        int64_t keep_alive_millis, Task *task, Snapshot *snapshot, Error *err);
/* The snapshot is held by `arena`. */
bool point_in_time_use(Node *node, const PointInTime *point, Arena *arena, Snapshot *snapshot,
                       Error *err);
