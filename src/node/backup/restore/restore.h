/* Restoring a snapshot. Each shard is fetched and verified on the node that gets its primary, and
 * no index appears before all are there. All without a CPU slot. */
#pragma once
#include "base/vec.h"
#include "node/backup/request.h"
#include "node/node.h"

typedef struct Restoring Restoring;

typedef struct Restored {
    VEC(Str) indices;
    int64_t shards, empty_shards; /* The second counts those that a partial snapshot lacked. */
} Restored;

/* Checks the request, which it does not keep. One of the two ways to finish must follow. NULL on
 * failure. */
Restoring *restore_begin(Node *node, Str repository, Str name, const BackupRequest *request,
                         Error *err);
bool restore_finish(Restoring *restoring, Arena *arena, Restored *restored, Error *err);
void restore_finish_in_background(Restoring *restoring);
