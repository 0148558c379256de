#include "node/health.h"

static Shard *working_shard(Index *index, int number, Arena *holder)
{
    Error ignored;
    Shard *shard = index_shard(index, number, holder, &ignored);
    return shard && shard_check(shard, &ignored) ? shard : NULL;
}

void health_add(Health *health, Index *index, int shard, Arena *arena)
{
    int replicas = index_meta(index, arena)->replica_count;
    int end = shard == ALL_SHARDS ? index_shard_count(index) : shard + 1;
    for (int number = MAX(shard, 0); number < end; number++) {
        Arena *holder = arena_create(NULL);
        bool active = working_shard(index, number, holder) != NULL;
        arena_free(holder);
        HealthStatus status = !active ? HEALTH_RED : replicas ? HEALTH_YELLOW : HEALTH_GREEN;
        health->status = MAX(health->status, status);
        health->active += active;
        health->unassigned += replicas + !active;
        health->unassigned_primaries += !active;
    }
}

double health_active_percent(const Health *health)
{
    int64_t copies = health->active + health->unassigned;
    return copies ? 100.0 * (double)health->active / (double)copies : 100.0;
}

const char *health_status_name(HealthStatus status)
{
    return (const char *const[]){"green", "yellow", "red"}[status];
}

void shard_stats_add(ShardStats *total, Index *index, int shard)
{
    int end = shard == ALL_SHARDS ? index_shard_count(index) : shard + 1;
    for (int number = MAX(shard, 0); number < end; number++) {
        Arena *holder = arena_create(NULL);
        Shard *working = working_shard(index, number, holder);
        ShardStats own = working ? shard_stats(working) : (ShardStats){0};
        arena_free(holder);
        for (size_t i = 0; i < sizeof own / sizeof(int64_t); i++)
            ((int64_t *)total)[i] += ((const int64_t *)&own)[i];
    }
}
