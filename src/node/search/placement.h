/* Which copy of each shard a request reads, and which it turns to when that fails. */
#pragma once
#include "node/search/snapshot.h"

typedef struct Placement Placement;

/* Whether the node is in no cluster, and so has every shard. */
bool node_is_alone(const Node *node);

/* NULL on a node that is alone. Serves one thread. */
Placement *placement_create(Node *node, const Preference *preference, Task *task, Arena *arena);
/* Sets the shard's view, node or failure, held by `arena`. Fails only for a preference that no copy
 * can meet. */
bool placement_choose(Placement *placement, ShardSnapshot *shard, Arena *arena, Error *err);

/* Whether another copy might do better. */
bool failure_is_of_copy(const Error *failure);
/* Whether the failure is a peer's passing overload, and each shard of its `part` has a copy left to
 * try. Otherwise the request gets the 429, and never a result that lacks those shards. */
bool overload_can_be_avoided(const Snapshot *whole, const Snapshot *part, const Error *failure);
/* Gives up the copy that was chosen for the shard at `position`. The shard moves to another, or
 * else takes `failure`, which is copied. `revision` is that of the shard's route on the node that
 * failed, or 0. */
void snapshot_retreat(Snapshot *snapshot, uint32_t position, const Error *failure, int64_t revision,
                      Arena *arena);
/* The failure of a shard that no node can read. */
void error_no_copy(Error *err, const ShardSnapshot *shard);
