/* A policy that takes snapshots on a schedule, and says how long they are kept. */
#pragma once
#include "codec/date/cron.h"
#include "node/backup/repository/format.h"
#include "node/backup/request.h"

/* A limit of 0 is none. */
typedef struct Retention {
    int64_t expire_millis;
    int min_count, max_count;
} Retention;

typedef struct BackupPolicy {
    Str name, repository; /* The first may hold date math. */
    Cron cron;
    int64_t interval_millis; /* In place of `cron`, unless it is 0. */
    BackupRequest request;
    Retention retention;
} BackupPolicy;

/* The result points into `body`. */
bool backup_policy_read(const Json *body, Arena *arena, BackupPolicy *policy, Error *err);
/* The first due time after `millis`, or INT64_MAX. Intervals count from `origin_millis`. */
int64_t backup_policy_next(const BackupPolicy *policy, int64_t origin_millis, int64_t millis);
/* A new name for one of its snapshots. */
bool backup_policy_name(const BackupPolicy *policy, Arena *arena, Str *name, Error *err);
/* Sets `expired` for each of a policy's finished backups, which are sorted oldest first. */
void retention_judge(Retention retention, BackupList backups, int64_t now_millis, bool *expired);
