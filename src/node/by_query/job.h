/* Update by query, delete by query and reindex: a search on one snapshot, whose hits become writes.
 *
 * A job goes in rounds. In each, every slice reads, transforms and writes one batch, side by side
 * on the CPU's helpers; so slices need no threads, and only running batches hold memory. */
#pragma once
#include "node/by_query/remote/feed.h"
#include "node/search/snapshot.h"
#include "node/write/bulk.h"
#include "script/script.h"

typedef enum JobKind { JOB_UPDATE, JOB_DELETE, JOB_REINDEX } JobKind;

enum { SLICES_AUTO = 0, ALL_DOCS = -1 };

/* Where a reindex writes. */
typedef struct Destination {
    Str index;
    bool only_creates, require_alias;
    ConditionKind version_type;
    bool sets_routing; /* To `routing`, which may be empty. Otherwise a document keeps its own. */
    Str routing;
} Destination;

/* All that it points to, but for `target`, must live in the job's arena. */
typedef struct JobSpec {
    JobKind kind;
    SearchTarget target;
    SearchRequest search; /* Its `size` is that of a batch. */
    RemoteSource *remote; /* NULL unless a reindex reads another server. */
    Str pipeline;
    Destination destination;
    const ScriptSpec *script; /* NULL for none. */
    int64_t max_docs;         /* Of successful writes, or ALL_DOCS. */
    int slices;
    double per_second; /* Infinite for no throttle. */
    bool proceeds_on_conflict;
    bool refreshes;
    int required_copies;
    int64_t timeout_millis;
    Str opaque_id;
} JobSpec;

typedef struct Job Job;

Job *job_create(Node *node);
Arena *job_arena(Job *job);
void job_free(Job *job);

/* Takes the snapshot, compiles the script and lists the task. */
bool job_open(Job *job, const JobSpec *spec, Error *err);
/* Runs it to its end, and writes the reply, whose HTTP status is that of its worst failure. */
bool job_run(Job *job, JsonWriter *out, int *status, Error *err);
/* Runs it in the background, where it stores its result and frees itself. `id` is its task's. */
bool job_detach(Job *job, int64_t *id, Error *err);
