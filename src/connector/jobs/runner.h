/* The thread that claims jobs for this node and, on the leader, serves the schedules. With nothing
 * to run or to wait for, it wakes only when the metadata changes. */
#pragma once
#include "node/node.h"

typedef struct JobRunner JobRunner;

JobRunner *job_runner_start(Node *node);
/* Before node_interrupt: gives running jobs a moment to record where they are. */
void job_runner_suspend(JobRunner *runner);
/* After node_interrupt. */
void job_runner_stop(JobRunner *runner);
