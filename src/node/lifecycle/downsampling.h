/* Replacing a backing index by a downsampled one. The source is blocked, the target is built beside
 * the stream, and one commit swaps them. Until then the source is whole and is the one searched. */
#pragma once
#include "base/task.h"
#include "node/lifecycle/schedule.h"

/* The latest round that is due and coarser than the index, or NULL. */
const DownsamplingRound *due_round(const IndexMeta *meta, const Schedule *schedule,
                                   int64_t now_millis);
bool downsample_backing_index(Node *node, const IndexMeta *source, const Schedule *schedule,
                              const DownsamplingRound *round, Task *task, Error *err);
