/* Runs snapshot policies. A due time is marked as served under the cluster's lock before its run
 * starts, so two nodes that both think that they lead still run it once. A run that ends with no
 * outcome, for a crash or a stop, is started again. All without a CPU slot. */
#pragma once
#include "node/backup/run.h"

/* For the leader. Starts what is due, and returns when to come back, or INT64_MAX. */
int64_t schedule_serve(Node *node, const ClusterState *state);
/* Starts a snapshot now, whose name is in `arena`. Its policy's retention follows it. */
bool schedule_execute(Node *node, Str id, Arena *arena, Str *name, Error *err);
/* Deletes what has expired under each policy. A failure does not hold up the others. */
bool schedule_apply_retention(Node *node, Task *task, Error *err);
/* Of a run whose node has gone. */
void schedule_note_interruption(Node *node, const RunEntry *entry);
