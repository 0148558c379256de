/* What the handlers of snapshots share. */
#pragma once
#include "base/cpu.h"
#include "node/backup/repository/format.h"
#include "rest/call.h"

/* Defines the handler `name`, which gives up its CPU slot, since it mostly waits for a repository.
 * Its body follows. */
#define WAITING_HANDLER(name)                                 \
    static bool name##_unslotted(RestCall *call, Error *err); \
    static bool name(RestCall *call, Error *err)              \
    {                                                         \
        bool held = cpu_pause();                              \
        bool ok = name##_unslotted(call, err);                \
        cpu_resume(held);                                     \
        return ok;                                            \
    }                                                         \
    static bool name##_unslotted(RestCall *call, Error *err)

typedef struct FoundBackup {
    Str repository;
    const Backup *backup;
} FoundBackup;

typedef VEC(FoundBackup) FoundBackups;

/* Those that `patterns` select in the repositories that the path names, each oldest first. Applies
 * `ignore_unavailable`. */
bool rest_find_backups(RestCall *call, StrList patterns, FoundBackups *found, Error *err);

/* By BackupState, and NULL-terminated. */
extern const char *const backup_state_names[];

/* Until now, for one under way. */
int64_t backup_millis(const Backup *backup);

typedef struct BackupDetail {
    bool verbose, index_names, index_details, repository, human;
} BackupDetail;

void rest_write_backup(RestCall *call, FoundBackup found, BackupDetail detail);
void rest_write_backup_status(RestCall *call, FoundBackup found);
