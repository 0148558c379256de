#include "node/backup/integrity.h"
#include "http/s3/s3.h"
#include "node/backup/repository/files.h"
#include "node/backup/repository/records.h"

enum { ANOMALIES_MAX = 10000 };

typedef struct UnreadFile {
    const StoredFile *stored;
    Str *fault;
} UnreadFile;

typedef struct Examination {
    const Repository *repository;
    Arena *arena;
    Integrity *result;
    Blobs listing;
    StrMap faults; /* A Str for each file that was met; empty if it is sound. */
    VEC(UnreadFile) unread;
} Examination;

static void report(Examination *work, Anomaly anomaly)
{
    if (work->result->anomaly_count++ >= ANOMALIES_MAX)
        return;
    anomaly.index = arena_copy_str(work->arena, anomaly.index);
    anomaly.reason = arena_copy_str(work->arena, anomaly.reason);
    vec_push(work->arena, &work->result->anomalies, anomaly);
}

static bool read_file(void *context, size_t at, Arena *arena, Error *err)
{
    const Examination *work = context;
    UnreadFile file = work->unread.items[at];
    if (stored_file_verify(work->repository, file.stored, &work->listing, err))
        return true;
    *file.fault = arena_copy_str(arena, str_from(err->reason));
    return err->kind == ERR_CORRUPT;
}

static void list_unread(Examination *work, const StoredFiles *files, Arena *scratch)
{
    VEC_FOR_EACH(file, files) {
        if (str_map_get(&work->faults, file->blob))
            continue;
        Str *fault = arena_new(work->arena, Str);
        str_map_put(work->arena, &work->faults, arena_copy_str(work->arena, file->blob), fault);
        vec_push(scratch, &work->unread, (UnreadFile){file, fault});
        work->result->read.files++;
        work->result->read.bytes += file->size;
    }
}

static bool read_files(Examination *work, const Backup *backup, Arena *scratch, Error *err)
{
    memset(&work->unread, 0, sizeof work->unread);
    VEC_FOR_EACH(index, &backup->indices)
        VEC_FOR_EACH(shard, &index->shards)
            list_unread(work, &shard->files, scratch);
    if (!s3_side_by_side(work->unread.len, read_file, work, scratch, err))
        return false;
    VEC_FOR_EACH(file, &work->unread)
        if (file->fault->len)
            *file->fault = arena_copy_str(work->arena, *file->fault);
    return true;
}

static void report_files(Examination *work, Str snapshot, const SavedIndex *index)
{
    VEC_FOR_EACH(shard, &index->shards)
        VEC_FOR_EACH(file, &shard->files) {
            const Str *fault = str_map_get(&work->faults, file->blob);
            if (fault->len)
                report(work, (Anomaly){snapshot, index->name, (int)(shard - index->shards.items),
                                       *fault});
        }
}

static bool examine(Examination *work, Record summary, Arena *scratch, Error *err)
{
    const Repository *repository = work->repository;
    Record contents = {RECORD_CONTENTS, .run = summary.run};
    Backup backup;
    Str fault = STR_NONE;
    bool is_readable = record_read(repository, summary, scratch, &backup, err);
    if (is_readable && backup.state == BACKUP_FAILED)
        return true;
    if (is_readable && record_read(repository, contents, scratch, &backup, err)) {
        if (!read_files(work, &backup, scratch, err))
            return false;
    } else if (record_is_unreadable(err) || err->kind == ERR_NOT_FOUND) {
        fault = arena_copy_str(scratch, str_from(err->reason));
    } else {
        return false;
    }
    /* The files of one that was deleted meanwhile are rightly gone. */
    bool exists;
    if (!record_exists(repository, summary, &exists, err))
        return false;
    work->result->snapshots += exists;
    if (exists && fault.len)
        report(work, (Anomaly){summary.name, .reason = fault});
    else if (exists)
        VEC_FOR_EACH(index, &backup.indices)
            report_files(work, summary.name, index);
    return true;
}

bool repository_check_integrity(const Repository *repository, Integrity *result, Error *err)
{
    Examination work = {repository, repository->task->arena, .result = result};
    Arena *scratch = arena_create_child(work.arena);
    Records records = {0};
    *result = (Integrity){0};
    bool ok = records_list(repository, work.arena, &records, err) &&
              repository_list(repository, FOLDER_DATA, work.arena, &work.listing, err);
    VEC_FOR_EACH(record, &records) {
        ok = ok && (record->kind != RECORD_SUMMARY || examine(&work, *record, scratch, err));
        arena_reset(scratch);
    }
    arena_free(scratch);
    return ok;
}
