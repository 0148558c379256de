/* The state and the figures of shards, added up. */
#pragma once
#include "node/indices.h"

typedef enum HealthStatus { HEALTH_GREEN, HEALTH_YELLOW, HEALTH_RED } HealthStatus;

/* Starts zeroed. A single node holds no replicas, so they count as unassigned. */
typedef struct Health {
    HealthStatus status;
    int64_t active, unassigned, unassigned_primaries;
} Health;

/* Stands for every shard of an index. */
enum { ALL_SHARDS = -1 };

void health_add(Health *health, Index *index, int shard, Arena *arena);
double health_active_percent(const Health *health);
const char *health_status_name(HealthStatus status);

/* Adds nothing for a failed shard. */
void shard_stats_add(ShardStats *total, Index *index, int shard);
