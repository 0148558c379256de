/* Restoring a snapshot. Each shard is fetched and verified on the node that gets its primary, and
 * no index appears before all are there. All without a CPU slot. */
#pragma once
#include "node/backup/request.h"
#include "node/node.h"
#include "json/writer.h"

typedef struct Restoring Restoring;

/* Checks the request, which it does not keep. One of the two ways to finish must follow. NULL on
 * failure. */
Restoring *restore_begin(Node *node, Str repository, Str name, const BackupRequest *request,
                         Error *err);
bool restore_finish(Restoring *restoring, JsonWriter *reply, Error *err);
/* Returns the id of the task, under which its outcome is then stored. */
Str restore_finish_in_background(Restoring *restoring, Arena *arena);
