#include "shard/replica/copies.h"
#include "shard/state.h"

int64_t shard_position(Shard *shard, History *history)
{
    shard_lock(shard);
    int64_t position = shard->max_seq_no;
    if (history)
        *history = shard->history;
    shard_unlock(shard);
    return position;
}

int64_t shard_flushed_position(Shard *shard)
{
    shard_lock(shard);
    int64_t position = shard->flushed_seq_no;
    shard_unlock(shard);
    return position;
}

void shard_lead(Shard *shard, int64_t term)
{
    shard_lock(shard);
    shard->primary_term = term;
    shard->new_point_seq_no = shard->max_seq_no + 1;
    shard_unlock(shard);
}

bool shard_follow(Shard *shard, const Mapping *mapping, Str run, Error *err)
{
    return shard_apply_run(shard, mapping, run, WRITE_FOLLOWED, err);
}

Checkpoints shard_checkpoints(Shard *shard)
{
    shard_lock(shard);
    Checkpoints checkpoints = shard->checkpoints;
    shard_unlock(shard);
    return checkpoints;
}

void shard_set_checkpoints(Shard *shard, Checkpoints checkpoints)
{
    shard_lock(shard);
    Checkpoints before = shard->checkpoints;
    shard->checkpoints = checkpoints;
    if (shard->flushing && checkpoints.global > before.global)
        pthread_cond_broadcast(&shard->changed);
    if (shard->first_log_generation < shard->manifest_log_generation &&
        (checkpoints.wanted > before.wanted || checkpoints.needed > before.needed))
        shard_schedule(shard, CHORE_FLUSH, QUIET_MILLIS);
    shard_unlock(shard);
}
