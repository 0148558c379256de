/* What the reports on shards share. */
#pragma once
#include "node/health.h"
#include "rest/call.h"

/* The member `_shards`, over all copies of these indices. */
void put_shard_counts(RestCall *call, IndexList indices);
/* The member `routing` of a working shard. */
void put_shard_routing(RestCall *call);
