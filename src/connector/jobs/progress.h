/* Jobs as they stand this moment: the record, with the counters that the running node has. */
#pragma once
#include "connector/jobs/job.h"

/* Writes each as an object. A job whose node does not answer shows its last checkpoint. */
void jobs_write(Node *node, JobList jobs, Arena *arena, JsonWriter *out);
/* The job once it has finished or the time has run out, held by the task's arena. NULL on failure.
 */
const Json *job_await(Node *node, Str id, int64_t timeout_millis, Task *task, Error *err);
