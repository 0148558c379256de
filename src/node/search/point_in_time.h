/* A point in time: a snapshot that any number of searches share. */
#pragma once
#include "node/search/pins.h"

/* Leaves out the shards in which `index_filter` (NULL for none) can match nothing. The pin is held
 * by the task. */
const Pin *point_in_time_open(Node *node, const SearchTarget *target, const Query *index_filter,
                              int64_t keep_alive_millis, Task *task, Error *err);
/* The snapshot is held by `arena`. */
bool point_in_time_use(Node *node, const PointInTime *point, Arena *arena, Snapshot *snapshot,
                       Error *err);
