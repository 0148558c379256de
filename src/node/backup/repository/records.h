/* Finding, reading and writing a repository's records. All without a CPU slot. */
#pragma once
#include "node/backup/repository/format.h"
#include "node/backup/repository/repository.h"

enum { BACKUP_NAME_MAX = 200 };

#define BLOB_SUFFIX ".blob"
#define CONTENTS_FILE "contents"

/* Where a record is. */
typedef struct Record {
    RecordKind kind;
    Str run;
    Str name; /* Of the backup; not for a claim. */
} Record;

typedef VEC(Record) Records;

/* False for a name in FOLDER_SNAPSHOTS that is no summary's or claim's. */
bool record_parse_name(Str blob, Record *record);
/* The summaries and claims, in a fixed order. */
bool records_list(const Repository *repository, Arena *arena, Records *records, Error *err);
/* Whether it is the summary of the backup with this name or id. */
bool record_is_called(const Record *record, Str name);

/* ERR_NOT_FOUND if it is absent, and ERR_CORRUPT or ERR_NEWER_FORMAT if it cannot be used. */
bool record_read(const Repository *repository, Record record, Arena *arena, void *subject,
                 Error *err);
bool record_is_unreadable(const Error *err);
bool record_write(const Repository *repository, Record record, const void *subject, Error *err);
bool record_exists(const Repository *repository, Record record, bool *exists, Error *err);
bool record_remove(const Repository *repository, Record record, Error *err);

/* Appends the summaries among `records`, but for those that have gone. A damaged one stands as a
 * failed backup. */
bool records_read_summaries(const Repository *repository, Records records, Arena *arena,
                            BackupList *backups, Error *err);
/* The contents of the one backup with this name or id, which must not have failed. */
bool records_read_backup(const Repository *repository, Str name, Arena *arena, Backup *backup,
                         Error *err);

bool backup_name_check(Str repository, Str name, Error *err);
bool error_backup_missing(Error *err, Str repository, Str name);
