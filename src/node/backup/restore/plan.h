/* What a restore will add to the metadata, and whether that fits a state. */
#pragma once
#include "base/task.h"
#include "node/backup/repository/format.h"
#include "node/backup/request.h"

typedef struct RestoredIndex {
    Str name;
    IndexMeta *meta; /* With a new id. */
    const SavedIndex *saved;
} RestoredIndex;

typedef struct RestoredStream {
    Str name, body;
} RestoredStream;

typedef struct RestorePlan {
    VEC(RestoredIndex) indices; /* Sorted by name. */
    VEC(RestoredStream) streams;
    const SavedDefinitions *global_state; /* NULL to leave the cluster's. */
} RestorePlan;

/* The plan is held by the task's arena, and points into `backup` but not into `request`. */
bool restore_plan(const Backup *backup, const BackupRequest *request, const ClusterState *state,
                  Task *task, RestorePlan *plan, Error *err);
/* The state that the plan makes of `state`, and the definitions that change, both held by `arena`.
 * NULL if something is in the way. */
const ClusterState *restore_apply(const RestorePlan *plan, const ClusterState *state, Arena *arena,
                                  DefinitionEdits *definitions, Error *err);
