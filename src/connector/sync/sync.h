/* One sync: makes an index equal to a source. It knows nothing of how jobs are kept. */
#pragma once
#include "connector/source.h"
#include "node/node.h"

typedef enum SyncType { SYNC_FULL, SYNC_INCREMENTAL, SYNC_ACCESS_CONTROL, SYNC_SHALLOW } SyncType;

typedef struct SyncCounts {
    int64_t added, changed, skipped, deleted, failed;
    int64_t excluded; /* By a rule, or dropped by a pipeline. */
    int64_t bytes;    /* Of what was indexed. */
} SyncCounts;

typedef struct SyncPlan {
    Str connector_id, job_id;
    Str index; /* The connector's, for an access-control sync too. */
    const SourceType *source;
    const Json *values, *advanced_rules; /* As in a SourceSetup. */
    const Json *rules;                   /* The active basic rules, or NULL. */
    const Json *pipeline;                /* The connector's `pipeline`, or NULL. */
    StrList change_fields;
    bool never_skips;  /* The connector has turned skipping off. */
    bool shares_index; /* With another connector, whose documents are then left alone. */
    SyncType type;
    bool force, dry_run, confirm_deletes;
    Str cursor;     /* JSON from the last sync that gave one, or empty. */
    Str checkpoint; /* From `report` in an earlier attempt at this job, or empty. */

    /* Called about twice a second, and before the first delete, never from two threads at once and
     * with no CPU slot. Failing stops the sync: the job was cancelled, or is another node's. */
    bool (*report)(void *context, const SyncCounts *counts, Str checkpoint, Error *err);
    void *context;
} SyncPlan;

typedef struct SyncOutcome {
    SyncCounts counts; /* After a failure too. */
    int64_t total;     /* Documents in the index. */
    Str cursor; /* To keep in place of the old one, even after a failure, unless its `ptr` is NULL.
                 */
} SyncOutcome;

/* Call without a CPU slot. The outcome is in the task's arena. A failure of status 429 or 503 is
 * worth another attempt. Failed documents do not fail a sync. */
bool sync_run(Node *node, const SyncPlan *plan, Task *task, SyncOutcome *outcome, Error *err);
