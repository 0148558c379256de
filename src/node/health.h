/* The state of shards, added up. */
#pragma once
#include "cluster/copy_status.h"
#include "node/index/indices.h"

typedef enum HealthStatus { HEALTH_GREEN, HEALTH_YELLOW, HEALTH_RED } HealthStatus;

/* Counts of copies. Starts zeroed. */
typedef struct Health {
    HealthStatus status;
    int64_t active, active_primaries, relocating, initializing;
    int64_t unassigned, unassigned_primaries, delayed;
    int64_t handovers; /* Primaries that are about to pass to another copy. */
} Health;

/* Stands for every shard of an index. */
enum { ALL_SHARDS = -1 };

void health_add(Health *health, Index *index, int shard, Arena *arena);
/* Red too while the store is halted. */
Health health_of_cluster(Node *node, IndexList indices, Arena *arena);
double health_active_percent(const Health *health);
const char *health_status_name(HealthStatus status);

typedef struct StoreTrouble {
    const char *status; /* `unreachable` or `halted`; NULL if all is well. */
    const char *reason;
    bool is_halted;
} StoreTrouble;

StoreTrouble node_store_trouble(Node *node);

enum { HEALTH_WAIT_MILLIS = 30000 };

typedef struct HealthWait {
    Node *node;
    int64_t until_millis, seen_revision;
} HealthWait;

HealthWait health_wait_begin(Node *node, int64_t timeout_millis);
/* Returns when it is worth looking again. False once the time is up, or the node is leaving. */
bool health_wait_more(HealthWait *wait);
