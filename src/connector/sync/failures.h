/* The documents that a connector's syncs could not ingest cleanly, and why. A connector's list is
 * one of its notes, and that of its access-control syncs another. */
#pragma once
#include "base/map.h"
#include "connector/sync/sync.h"

enum { FAILURES_LISTED_MAX = 1000 };

typedef enum FailureStage { STAGE_LIST, STAGE_READ, STAGE_PIPELINE, STAGE_INDEX } FailureStage;

/* For one thread at a time. */
typedef struct Failures {
    Arena *arena;
    StrMap earlier, now; /* The JSON of each, as a Str, by its id. */
    int64_t unlisted;
} Failures;

/* These are called with a CPU slot. */

/* Fills in `earlier`. */
bool sync_failures_load(Failures *failures, Node *node, const SyncPlan *plan, Arena *arena,
                        Error *err);
/* Copies its arguments. Needs no slot. */
void sync_failures_add(Failures *failures, Str job_id, Str id, FailureStage stage, Str reason);
/* A `complete` sync has tried the earlier ones again, so they are dropped. */
bool sync_failures_store(Failures *failures, Node *node, const SyncPlan *plan, bool complete,
                         Error *err);

typedef struct FailureList {
    const Json **items;
    size_t len, capacity;
    int64_t unlisted;
} FailureList;

/* Both of a connector's lists, in `arena`. */
bool sync_failures_read(Node *node, Str connector_id, Arena *arena, FailureList *all, Error *err);
