/* One node's attempt at a job, from its claim to the record of how it ended.
 *
 * Another node takes a job only once the session that claimed it has left the members. An attempt
 * checks every few milliseconds that its lease cannot have run out and that the record still bears
 * its claim, so a node that was paused stops. Its counters stay in memory, as the status of its
 * task, and reach the record with a checkpoint now and then. */
#pragma once
#include "node/node.h"

#define SYNC_TASK_ACTION "connector/sync"

typedef struct Attempt Attempt;

/* Whether the job is there for this node to claim, now or at `*from_millis` since the epoch. */
bool job_is_claimable(const Node *node, const Json *job, const Members *members,
                      int64_t *from_millis);
/* Sets `attempt` to NULL if the job is taken, or was ended instead. */
bool attempt_claim(Node *node, Str job_id, Attempt **attempt, Error *err);
/* Call without a CPU slot. */
void attempt_run(Attempt *attempt);
void attempt_free(Attempt *attempt);

/* These are safe from any thread. */

/* As it was claimed. */
const Json *attempt_job(const Attempt *attempt);
/* Cancels its task if it must not go on, and says so. */
bool attempt_check_stop(Attempt *attempt);
/* It ends soon, and leaves the job to be resumed. */
void attempt_suspend(Attempt *attempt);
