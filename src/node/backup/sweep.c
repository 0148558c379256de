#include "node/backup/sweep.h"
#include "base/clock.h"
#include "http/s3/s3.h"
#include "node/backup/repository/records.h"
#include "node/backup/run.h"
#include "node/change.h"

enum { ROUNDS_MAX = 20, FOREIGN_CLAIM_MILLIS = 7 * 24 * 60 * 60 * 1000 };

typedef struct Garbage {
    BlobFolder folder;
    Blob blob;
} Garbage;

typedef struct Sweep {
    const Repository *repository;
    Arena *arena;
    const ClusterState *state; /* Caught up after the latest listing. */
    Records listed;
    VEC(Garbage) garbage;

    pthread_mutex_t lock;
    Arena *names;
    StrMap kept;         /* `RUN` for all of a run's blobs, and `RUN.FILE` for one file's. */
    StrMap read[2];      /* The runs whose summaries, and whose claims, have been read. */
    bool has_missed;     /* A record went before it could be read. */
    Error missed_reason; /* In case that it stays listed. */
} Sweep;

/* With the lock held. */
static void add_name(Sweep *sweep, StrMap *map, Str name)
{
    if (!str_map_get(map, name))
        str_map_put(sweep->names, map, arena_copy_str(sweep->names, name), sweep);
}

static bool read_backup(Sweep *sweep, Record record, Arena *scratch, Error *err)
{
    Backup backup;
    Record contents = {RECORD_CONTENTS, .run = record.run};
    if (!record_read(sweep->repository, contents, scratch, &backup, err)) {
        Error cause = *err;
        if (cause.kind != ERR_NOT_FOUND ||
            !record_read(sweep->repository, record, scratch, &backup, err))
            return false;
        *err = cause;
        return backup.state == BACKUP_FAILED;
    }
    pthread_mutex_lock(&sweep->lock);
    add_name(sweep, &sweep->kept,
             arena_format(scratch, "%.*s." CONTENTS_FILE, STR_ARG(record.run)));
    VEC_FOR_EACH(index, &backup.indices)
        VEC_FOR_EACH(shard, &index->shards)
            VEC_FOR_EACH(file, &shard->files)
                add_name(sweep, &sweep->kept, file->blob);
    pthread_mutex_unlock(&sweep->lock);
    return true;
}

static bool seems_dead(const Sweep *sweep, Str run, const Claim *claim)
{
    if (str_equals(claim->cluster, cluster_uuid(sweep->repository->node->cluster)))
        return !run_is_live(sweep->state, run);
    return clock_epoch_millis() - claim->start_millis > FOREIGN_CLAIM_MILLIS;
}

static bool read_claim(Sweep *sweep, Record record, Arena *scratch, Error *err)
{
    Claim claim;
    bool is_sound = record_read(sweep->repository, record, scratch, &claim, err);
    if (!is_sound && err->kind != ERR_CORRUPT)
        return false;
    if (!is_sound || seems_dead(sweep, record.run, &claim))
        return record_remove(sweep->repository, record, err);
    pthread_mutex_lock(&sweep->lock);
    add_name(sweep, &sweep->kept, record.run);
    VEC_FOR_EACH(blob, &claim.blobs)
        add_name(sweep, &sweep->kept, *blob);
    pthread_mutex_unlock(&sweep->lock);
    return true;
}

static bool read_listed(void *context, size_t at, Arena *scratch, Error *err)
{
    Sweep *sweep = context;
    Record record = sweep->listed.items[at];
    bool is_claim = record.kind == RECORD_CLAIM;
    pthread_mutex_lock(&sweep->lock);
    bool is_known = str_map_get(&sweep->read[is_claim], record.run) != NULL;
    pthread_mutex_unlock(&sweep->lock);
    bool ok = is_known || (is_claim ? read_claim : read_backup)(sweep, record, scratch, err);
    arena_reset(scratch);
    pthread_mutex_lock(&sweep->lock);
    if (ok) {
        add_name(sweep, &sweep->read[is_claim], record.run);
    } else if (err->kind == ERR_NOT_FOUND) {
        sweep->has_missed = true;
        sweep->missed_reason = *err;
    }
    pthread_mutex_unlock(&sweep->lock);
    return ok || err->kind == ERR_NOT_FOUND;
}

/* A run enters the metadata before it writes its claim, but this node may not know yet. */
static void catch_up(Sweep *sweep)
{
    Node *node = sweep->repository->node;
    bool has_claim = false;
    VEC_FOR_EACH(record, &sweep->listed)
        has_claim |= record->kind == RECORD_CLAIM;
    if (has_claim) {
        Change change = change_begin(node);
        change_end(&change);
    }
    sweep->state = cluster_state(node->cluster, sweep->arena);
}

static bool are_same(Records a, Records b)
{
    bool same = a.len == b.len;
    for (size_t i = 0; same && i < a.len; i++)
        same = a.items[i].kind == b.items[i].kind && str_equals(a.items[i].run, b.items[i].run);
    return same;
}

static bool find_named(Sweep *sweep, Error *err)
{
    if (!records_list(sweep->repository, sweep->arena, &sweep->listed, err))
        return false;
    for (int round = 0; round < ROUNDS_MAX; round++) {
        Records before = sweep->listed;
        sweep->has_missed = false;
        catch_up(sweep);
        if (!s3_side_by_side(before.len, read_listed, sweep, sweep->arena, err) ||
            !records_list(sweep->repository, sweep->arena, &sweep->listed, err))
            return false;
        if (are_same(before, sweep->listed))
            return !sweep->has_missed ||
                   error_set(err, ERR_CORRUPT, "%s", sweep->missed_reason.reason);
    }
    return error_set(err, ERR_CONCURRENT_SNAPSHOT,
                     "[%.*s] changes too often to be cleaned up now; try again",
                     STR_ARG(sweep->repository->name));
}

/* Only what a run could have written, since the folder may hold other people's files too. */
static bool is_garbage(const Sweep *sweep, BlobFolder folder, Str name)
{
    Str suffix = STR(BLOB_LEFTOVER_SUFFIX),
        run = str_slice(name, 0, MIN(name.len, (size_t)UUID_LEN));
    bool is_leftover = str_ends_with(name, suffix);
    name.len -= is_leftover ? suffix.len : 0;
    if (!text_is_id(run) || name.len <= UUID_LEN || name.ptr[UUID_LEN] != '.' ||
        str_map_get(&sweep->kept, run))
        return false;
    if (folder == FOLDER_SNAPSHOTS)
        return is_leftover && record_parse_name(name, &(Record){0}) &&
               !run_is_live(sweep->state, run);
    size_t dot = str_find(str_skip(name, UUID_LEN + 1), '.');
    return str_ends_with(name, STR(BLOB_SUFFIX)) && dot != STR_NOT_FOUND &&
           !str_map_get(&sweep->kept, str_slice(name, 0, UUID_LEN + 1 + dot));
}

static bool remove_garbage(void *context, size_t at, Arena *arena UNUSED, Error *err)
{
    const Sweep *sweep = context;
    const Garbage *garbage = &sweep->garbage.items[at];
    return repository_remove(sweep->repository, garbage->folder, garbage->blob.name, err);
}

static bool run_sweep(Sweep *sweep, FileTally *removed, Error *err)
{
    Blobs blobs[FOLDER_COUNT];
    for (int folder = 0; folder < FOLDER_COUNT; folder++)
        if (!repository_list(sweep->repository, (BlobFolder)folder, sweep->arena, &blobs[folder],
                             err))
            return false;
    if (!find_named(sweep, err))
        return false;
    for (int folder = 0; folder < FOLDER_COUNT; folder++)
        VEC_FOR_EACH(blob, &blobs[folder])
            if (is_garbage(sweep, (BlobFolder)folder, blob->name)) {
                vec_push(sweep->arena, &sweep->garbage, (Garbage){(BlobFolder)folder, *blob});
                removed->files++;
                removed->bytes += blob->size;
            }
    return s3_side_by_side(sweep->garbage.len, remove_garbage, sweep, sweep->arena, err);
}

bool repository_sweep(const Repository *repository, FileTally *removed, Error *err)
{
    Sweep sweep = {repository, arena_create_child(repository->task->arena),
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    sweep.names = arena_create_child(sweep.arena);
    *removed = (FileTally){0};
    bool ok = repository_check_writable(repository, err) && run_sweep(&sweep, removed, err);
    arena_free(sweep.arena);
    return ok;
}
