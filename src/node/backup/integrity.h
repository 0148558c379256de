/* Reads every file of a repository's snapshots against its checksums, once each. */
#pragma once
#include "node/backup/repository/format.h"
#include "node/backup/repository/repository.h"

/* A shard that cannot be restored, or without an index, a whole snapshot. */
typedef struct Anomaly {
    Str snapshot, index;
    int shard;
    Str reason;
} Anomaly;

typedef struct Integrity {
    VEC(Anomaly) anomalies; /* The first of `anomaly_count`. */
    int64_t anomaly_count, snapshots;
    FileTally read;
} Integrity;

/* Without a CPU slot. The result is in the task's arena. */
bool repository_check_integrity(const Repository *repository, Integrity *result, Error *err);
