/* What the parts of node/backup share on one node. */
#pragma once
#include "base/errand.h"
#include "node/index/index.h"
#include "node/node.h"

typedef struct Run Run;

/* A shard that a restore has put on this node, and that has not been opened yet. */
typedef struct StagedShard {
    char run[UUID_LEN + 1], uuid[UUID_LEN + 1];
    int number;
    bool is_filling;
    ShardOpening opening;
} StagedShard;

struct Backups {
    Errands errands;
    _Atomic int64_t upload_nanos, download_nanos; /* When a paced block last went. */
    _Atomic int scheduled; /* Runs that this node has started for a due time, and not ended. */

    pthread_mutex_t lock; /* Guards these, and the progress of each run. */
    VEC(Run *) runs;
    VEC(StagedShard *) staged;
};
