#pragma once
#include "shard/replica/copies.h"

/* Opens a shard as the primary of a new term. */
static inline Shard *open_leading(const ShardConfig *config, Error *err)
{
    Shard *shard = shard_open(config, err);
    History history;
    if (shard) {
        shard_position(shard, &history);
        shard_lead(shard, history_last_term(&history) + 1);
    }
    return shard;
}
