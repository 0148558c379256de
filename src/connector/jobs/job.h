/* The record of a sync job. Its `internal` member holds:
 *
 *   sequence        greater for a newer job
 *   local           Trawl runs it, not an outside service
 *   node, session   who runs it
 *   claim           new for each attempt, and only that attempt may write
 *   checkpoint      with the connector's `epoch` in which it was made
 *   retries, takeovers, retry_at
 *   declined        by session, why that node cannot run it */
#pragma once
#include "connector/record/store.h"
#include "connector/sync/sync.h"

/* In the order of job_status_names. */
typedef enum JobStatus {
    JOB_PENDING,
    JOB_IN_PROGRESS,
    JOB_SUSPENDED,
    JOB_CANCELING,
    JOB_COMPLETED,
    JOB_CANCELED,
    JOB_ERROR,
} JobStatus;

/* By SyncType, ending with NULL. */
extern const char *const job_type_names[];

JobStatus job_status(const Json *job);
SyncType job_type(const Json *job);
Str job_connector_id(const Json *job);
bool job_is_local(const Json *job);

static inline bool job_is_finished(const Json *job)
{
    return job_status(job) >= JOB_COMPLETED;
}

static inline bool job_is_running(const Json *job)
{
    return job_status(job) == JOB_IN_PROGRESS || job_status(job) == JOB_CANCELING;
}

typedef VEC(const Json *) JobList;

/* Oldest first. */
JobList jobs_in_order(const ClusterState *state, bool unfinished_only, Arena *arena);

/* A pending job, with the members of `request`. It is the only one that this commit may add. */
bool job_add(Records *records, const Json *connector, const Json *request, Str id, Error *err);
/* Copies what the job depends on. */
void job_set_connector(Draft *job, const Json *connector);
void job_set_counts(Draft *job, const SyncCounts *counts);
/* With the times that go with it. */
void job_set_status(Draft *job, JobStatus status);
/* A local job's connector learns its status too, and its `cursor` unless that is NULL. */
bool job_save(Records *records, const Draft *job, const Json *cursor, Error *err);
