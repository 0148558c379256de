#include "node/backup/borrow.h"
#include "node/backup/repository/files.h"
#include "node/backup/repository/records.h"
#include <stdlib.h>

static int compare_latest_first(const void *a, const void *b)
{
    return COMPARE(((const Backup *)b)->start_millis, ((const Backup *)a)->start_millis);
}

/* A lender that cannot be read costs only the upload. */
static bool borrow_from(Run *run, const Backup *summary, const Backup *backup, Loan *loans,
                        Error *err)
{
    Backup lender = {0};
    for (size_t i = 0; i < backup->indices.len; i++) {
        Str name = backup->indices.items[i].name;
        if (loans[i].index || !backup_index(summary, name))
            continue;
        if (!lender.uuid.len &&
            !record_read(&run->repository, (Record){RECORD_CONTENTS, .run = summary->uuid},
                         run->task.arena, &lender, err))
            return err->kind == ERR_NOT_FOUND || record_is_unreadable(err);
        loans[i] = (Loan){lender.uuid, (SavedIndex *)backup_index(&lender, name)};
    }
    return true;
}

bool loans_find(Run *run, const Backup *backup, Loan *loans, Error *err)
{
    Arena *scratch = arena_create_child(run->task.arena);
    Records records;
    BackupList earlier = {0};
    bool ok = records_list(&run->repository, scratch, &records, err) &&
              records_read_summaries(&run->repository, records, scratch, &earlier, err);
    if (earlier.len)
        qsort(earlier.items, earlier.len, sizeof(Backup), compare_latest_first);
    VEC_FOR_EACH(summary, &earlier)
        if (ok && summary->state != BACKUP_FAILED)
            ok = borrow_from(run, summary, backup, loans, err);
    arena_free(scratch);
    return ok;
}

/* A lender that has failed after all keeps its summary, but not its contents. */
static void drop_lost(Loan *loan, const StrMap *lenders, const Blobs *listing, Arena *scratch)
{
    Str contents = arena_format(scratch, "%.*s." CONTENTS_FILE BLOB_SUFFIX, STR_ARG(loan->lender));
    if (!str_map_get(lenders, loan->lender) || !listing_find(listing, contents)) {
        loan->index = NULL;
        return;
    }
    VEC_FOR_EACH(shard, &loan->index->shards) {
        size_t kept = 0;
        VEC_FOR_EACH(file, &shard->files)
            if (stored_file_seems_sound(file, listing))
                shard->files.items[kept++] = *file;
        shard->files.len = kept;
    }
}

static bool confirm(const Repository *repository, Loan *loans, size_t count, Arena *scratch,
                    Error *err)
{
    Records records;
    Blobs listing;
    StrMap lenders = {0};
    if (!records_list(repository, scratch, &records, err) ||
        !repository_list(repository, FOLDER_DATA, scratch, &listing, err))
        return false;
    VEC_FOR_EACH(record, &records)
        if (record->kind == RECORD_SUMMARY)
            str_map_put(scratch, &lenders, record->run, record);
    for (size_t i = 0; i < count; i++)
        if (loans[i].index)
            drop_lost(&loans[i], &lenders, &listing, scratch);
    return true;
}

bool loans_claim(Run *run, const Backup *backup, Loan *loans, Error *err)
{
    Arena *scratch = arena_create_child(run->task.arena);
    Claim claim = {backup->cluster, .start_millis = backup->start_millis};
    for (size_t i = 0; i < backup->indices.len; i++)
        for (size_t number = 0; loans[i].index && number < loans[i].index->shards.len; number++)
            VEC_FOR_EACH(file, &loans[i].index->shards.items[number].files)
                vec_push(scratch, &claim.blobs, file->blob);
    bool ok =
        record_write(&run->repository, (Record){RECORD_CLAIM, .run = backup->uuid}, &claim, err) &&
        (!claim.blobs.len || confirm(&run->repository, loans, backup->indices.len, scratch, err));
    arena_free(scratch);
    return ok;
}
