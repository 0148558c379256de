/* What the parts of a job share. */
#pragma once
#include "base/map.h"
#include "node/by_query/job.h"
#include "node/search/holder/holder.h"
#include "node/tasks/registry.h"
#include "security/loans.h"
#include <pthread.h>

typedef struct Progress {
    int64_t total, updated, created, deleted, batches, version_conflicts, noops;
    int64_t throttled_nanos;
} Progress;

typedef struct Slice {
    Job *job;
    int number;
    Task task; /* Its arena holds `last`. */
    ListedTask listed;
    Snapshot snapshot;
    Hit last;     /* Read so far, if `seen` is not 0. */
    int64_t seen; /* Hits. */
    bool counted;
    /* Under the job's lock. */
    bool done;
    Progress progress;
} Slice;

struct Job {
    Node *node;
    Task task;
    ListedTask listed;
    JobSpec spec;
    Str description;
    Arena *views; /* Holds the snapshots, and goes as soon as the last batch is read. */
    Snapshot snapshot;
    Loans loans; /* On the snapshot's indices. */
    SearchOrder order;
    Feed *feed; /* In place of those two, for a remote. */
    const Script *script;
    VEC(Slice) slices;
    _Atomic int64_t allowance; /* Writes that `max_docs` still permits. */

    pthread_mutex_t lock; /* For what follows, and for the task's arena during a round. */
    double per_second;
    int64_t round_nanos, round_docs; /* The start of the last round, and the hits that it took. */
    int64_t due_nanos;               /* Of the next round. */
    int64_t throttled_nanos;
    StrMap written;      /* By the name of an index. */
    JsonWriter failures; /* The elements of an array. */
    int failure_status;  /* 0 while there is none. */
    bool timed_out;
};

/* Reads, transforms and writes the slice's next batch. */
bool slice_step(Slice *slice, Error *err);
/* Whether the job, or this slice of it, was cancelled or the node is stopping. */
bool slice_is_stopped(const Slice *slice);

/* These take the job's lock. */
void job_write_status(void *subject, JsonWriter *out);
void slice_write_status(void *subject, JsonWriter *out);
/* A direct reply leaves out the counts that its kind of job cannot have. */
void job_write_response(Job *job, bool direct, JsonWriter *out);

/* With the job's lock held. `id` has a NULL `ptr` for a failure to read. */
void job_note_failure(Job *job, Str index, Str id, const Error *failure);
Progress job_progress(const Job *job);
