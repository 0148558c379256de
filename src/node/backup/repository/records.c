#include "node/backup/repository/records.h"
#include "base/memory.h"
#include "cluster/names.h"
#include "http/s3/s3.h"

#define SUMMARY_SUFFIX ".snapshot"
#define CLAIM_SUFFIX ".claim"

static BlobFolder folder_of(Record record)
{
    return record.kind == RECORD_CONTENTS ? FOLDER_DATA : FOLDER_SNAPSHOTS;
}

static char *name_of(Record record)
{
    if (record.kind == RECORD_SUMMARY)
        return memory_format("%.*s.%.*s" SUMMARY_SUFFIX, STR_ARG(record.run), STR_ARG(record.name));
    return memory_format("%.*s%s", STR_ARG(record.run),
                         record.kind == RECORD_CLAIM ? CLAIM_SUFFIX
                                                     : "." CONTENTS_FILE BLOB_SUFFIX);
}

bool record_parse_name(Str blob, Record *record)
{
    if (blob.len <= UUID_LEN || blob.ptr[UUID_LEN] != '.' ||
        !text_is_id(str_slice(blob, 0, UUID_LEN)))
        return false;
    Str rest = str_skip(blob, UUID_LEN), suffix = STR(SUMMARY_SUFFIX);
    *record = (Record){RECORD_CLAIM, .run = str_slice(blob, 0, UUID_LEN)};
    if (rest.len <= suffix.len + 1 || !str_ends_with(rest, suffix))
        return str_is(rest, CLAIM_SUFFIX);
    record->kind = RECORD_SUMMARY;
    record->name = str_slice(rest, 1, rest.len - suffix.len);
    return true;
}

bool records_list(const Repository *repository, Arena *arena, Records *records, Error *err)
{
    Blobs blobs;
    *records = (Records){0};
    if (!repository_list(repository, FOLDER_SNAPSHOTS, arena, &blobs, err))
        return false;
    VEC_FOR_EACH(blob, &blobs) {
        Record record;
        if (record_parse_name(blob->name, &record))
            vec_push(arena, records, record);
    }
    return true;
}

bool record_is_called(const Record *record, Str name)
{
    return record->kind == RECORD_SUMMARY &&
           (str_equals(record->name, name) || str_equals(record->run, name));
}

typedef struct Gathering {
    Task *task;
    Buf bytes;
} Gathering;

static bool gather(void *context, Str data, Error *err)
{
    Gathering *gathering = context;
    buf_append_str(&gathering->bytes, data);
    return task_check(gathering->task, err);
}

static bool decode(Record record, Str bytes, Arena *arena, void *subject, Error *err)
{
    return record_decode(record.kind, bytes, arena, subject, err) &&
           (record.kind == RECORD_CLAIM || str_equals(((Backup *)subject)->uuid, record.run) ||
            error_set(err, ERR_CORRUPT, "belongs to another snapshot"));
}

bool record_read(const Repository *repository, Record record, Arena *arena, void *subject,
                 Error *err)
{
    Gathering gathering = {repository->task, {.budget = &repository->task->budget}};
    char *name = name_of(record);
    bool ok =
        repository_get(repository, folder_of(record), str_from(name), gather, &gathering, err) &&
        decode(record, buf_str(&gathering.bytes), arena, subject, err);
    if (!ok && (err->kind == ERR_CORRUPT || err->kind == ERR_NOT_FOUND)) {
        ErrorKind kind = err->kind;
        error_blob_damaged(repository, folder_of(record), str_from(name),
                           kind == ERR_CORRUPT ? err->reason : "is missing", err);
        err->kind = kind;
    } else if (!ok && err->kind == ERR_NEWER_FORMAT) {
        error_set(err, ERR_NEWER_FORMAT, "[%s] in repository [%.*s] cannot be read: %s", name,
                  STR_ARG(repository->name), err->reason);
    }
    free(name);
    buf_free(&gathering.bytes);
    return ok;
}

bool record_is_unreadable(const Error *err)
{
    return err->kind == ERR_CORRUPT || err->kind == ERR_NEWER_FORMAT;
}

bool record_write(const Repository *repository, Record record, const void *subject, Error *err)
{
    Buf bytes = {0};
    char *name = name_of(record);
    bool ok = record_encode(record.kind, subject, &bytes, err) &&
              repository_put(repository, folder_of(record), str_from(name), buf_str(&bytes), err);
    free(name);
    buf_free(&bytes);
    return ok;
}

bool record_exists(const Repository *repository, Record record, bool *exists, Error *err)
{
    char *name = name_of(record);
    bool ok = repository_has(repository, folder_of(record), str_from(name), exists, err);
    free(name);
    return ok;
}

bool record_remove(const Repository *repository, Record record, Error *err)
{
    char *name = name_of(record);
    bool ok = repository_remove(repository, folder_of(record), str_from(name), err);
    free(name);
    return ok;
}

typedef struct Reading {
    const Repository *repository;
    const Record *records;
    Backup *backups;
} Reading;

static bool read_summary(void *context, size_t at, Arena *arena, Error *err)
{
    const Reading *reading = context;
    Record record = reading->records[at];
    Backup *backup = &reading->backups[at];
    if (record.kind != RECORD_SUMMARY)
        return true;
    if (!record_read(reading->repository, record, arena, backup, err)) {
        if (!record_is_unreadable(err))
            return err->kind == ERR_NOT_FOUND;
        *backup = (Backup){.uuid = record.run,
                           .state = BACKUP_FAILED,
                           .reason = arena_copy_str(arena, str_from(err->reason))};
    }
    backup->name = record.name;
    return true;
}

bool records_read_summaries(const Repository *repository, Records records, Arena *arena,
                            BackupList *backups, Error *err)
{
    Reading reading = {repository, records.items, arena_array(arena, Backup, records.len)};
    if (!s3_side_by_side(records.len, read_summary, &reading, arena, err))
        return false;
    for (size_t i = 0; i < records.len; i++)
        if (reading.backups[i].uuid.len)
            vec_push(arena, backups, reading.backups[i]);
    return true;
}

static const Record *find_one(const Repository *repository, Str name, Arena *arena, Error *err)
{
    Records records;
    const Record *found = NULL;
    if (!records_list(repository, arena, &records, err))
        return NULL;
    VEC_FOR_EACH(record, &records) {
        if (!record_is_called(record, name))
            continue;
        if (found) {
            error_set(err, ERR_ILLEGAL_ARGUMENT,
                      "two clusters took a snapshot [%.*s] at once; name it by its uuid, [%.*s] or "
                      "[%.*s]",
                      STR_ARG(name), STR_ARG(found->run), STR_ARG(record->run));
            return NULL;
        }
        found = record;
    }
    if (!found)
        error_backup_missing(err, repository->name, name);
    return found;
}

bool records_read_backup(const Repository *repository, Str name, Arena *arena, Backup *backup,
                         Error *err)
{
    const Record *record = find_one(repository, name, arena, err);
    if (!record)
        return false;
    if (!record_read(repository, *record, arena, backup, err))
        return err->kind == ERR_NOT_FOUND && error_backup_missing(err, repository->name, name);
    if (backup->state == BACKUP_FAILED)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s:%.*s] has failed: %.*s",
                         STR_ARG(repository->name), STR_ARG(name), STR_ARG(backup->reason));
    if (record_read(repository, (Record){RECORD_CONTENTS, .run = record->run}, arena, backup, err))
        return true;
    if (err->kind == ERR_NOT_FOUND)
        err->kind = ERR_CORRUPT;
    return false;
}

bool backup_name_check(Str repository, Str name, Error *err)
{
    if (name.len > BACKUP_NAME_MAX)
        error_set(err, ERR_ILLEGAL_ARGUMENT, "it may have at most %d bytes", BACKUP_NAME_MAX);
    else if (index_name_check(name, err))
        return true;
    else
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "it must be in lower case, without blanks or any of \\/*?\"<>|,#: and not start "
                  "with _, - or +");
    return error_wrap(err, ERR_INVALID_SNAPSHOT_NAME, "[%.*s:%.*s] Invalid snapshot name, %s",
                      STR_ARG(repository), STR_ARG(name), err->reason);
}

bool error_backup_missing(Error *err, Str repository, Str name)
{
    return error_set(err, ERR_SNAPSHOT_MISSING, "[%.*s:%.*s] is missing", STR_ARG(repository),
                     STR_ARG(name));
}
