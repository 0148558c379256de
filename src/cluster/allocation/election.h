/* Finding a primary for a shard that has none. */
#pragma once
#include "cluster/allocation/layout.h"

/* Promotes an active copy. Only a shard that never had a copy in sync gets an empty one. */
void shard_elect(Layout *layout, ShardLayout *shard);
