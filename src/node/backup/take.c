#include "node/backup/take.h"
#include "base/clock.h"
#include "base/log.h"
#include "cluster/names.h"
#include "http/s3/s3.h"
#include "node/backup/borrow.h"
#include "node/backup/repository/records.h"
#include "node/backup/state.h"
#include "node/backup/sweep.h"
#include "node/backup/upload.h"
#include "node/change.h"
#include "node/version.h"
#include "json/compose.h"

typedef struct ShardPlace {
    size_t index, number;
} ShardPlace;

typedef struct IndexProgress {
    int64_t mapping_version;
    bool is_named; /* By the request, without a wildcard. */
    bool is_deleted;
} IndexProgress;

struct Taking {
    Run *run;
    Arena *arena;
    Backup backup; /* What a summary has of it changes under the lock of the node's backups. */
    bool allows_partial, is_clone;
    Loan *loans;
    IndexProgress *progress; /* For each index, and under that lock. */
    VEC(Str) write_indices;  /* For each stream. */
    VEC(ShardPlace) shards;
};

static Taking *taking_create(Node *node, Str repository, Str name, Error *err)
{
    Run *run = backup_name_check(repository, name, err)
                   ? run_create(node, RUN_SNAPSHOT, repository, name, err)
                   : NULL;
    if (!run)
        return NULL;
    Taking *taking = arena_new(run->task.arena, Taking);
    *taking = (Taking){run, run->task.arena,
                       .backup = {run->snapshot, str_from(run->id), cluster_uuid(node->cluster),
                                  STR(API_VERSION), .start_millis = clock_epoch_millis()}};
    return taking;
}

/* The repository is asked second, since a run writes its summary before it leaves. */
static bool reserve_name(Taking *taking, Error *err)
{
    Run *run = taking->run;
    Records records;
    pthread_mutex_lock(&run->node->backups->lock);
    run->progress = &taking->backup;
    pthread_mutex_unlock(&run->node->backups->lock);
    if (!repository_check_writable(&run->repository, err) ||
        !run_enter(run, taking->backup.policy, err) ||
        !records_list(&run->repository, taking->arena, &records, err))
        return false;
    VEC_FOR_EACH(record, &records)
        if (record_is_called(record, run->snapshot))
            return error_set(err, ERR_SNAPSHOT_NAME_IN_USE,
                             "[%.*s:%.*s] Invalid snapshot name, snapshot with the same name "
                             "already exists",
                             STR_ARG(run->repository.name), STR_ARG(run->snapshot));
    return true;
}

static Taking *conclude_beginning(Taking *taking, bool is_planned, Error *err)
{
    if (is_planned && reserve_name(taking, err))
        return taking;
    run_free(taking->run);
    return NULL;
}

static Str encode_metadata(const Json *given, Str policy, Arena *arena)
{
    if (!given && !policy.len)
        return STR_NONE;
    JsonWriter out = {0};
    json_begin_object(&out);
    if (policy.len)
        json_put_string(&out, "policy", policy);
    if (given)
        JSON_FOR_EACH(member, given)
            if (!policy.len || !json_key_is(member, "policy")) {
                json_key_str(&out, member->key);
                json_value(&out, member);
            }
    json_end_object(&out);
    return buf_move_to_arena(&out.buf, arena);
}

static void add_index(Taking *taking, const IndexMeta *meta, StrList patterns)
{
    Arena *arena = taking->arena;
    size_t at = taking->backup.indices.len, count = (size_t)meta->shard_count;
    JsonWriter text = {0};
    index_meta_encode(meta, &text);
    vec_push(arena, &taking->backup.indices,
             (SavedIndex){meta->name, meta->uuid, buf_move_to_arena(&text.buf, arena),
                          .shards = {arena_array(arena, SavedShard, count), count, count}});
    taking->progress[at].mapping_version = meta->mapping_version;
    VEC_FOR_EACH(pattern, &patterns)
        taking->progress[at].is_named |= str_equals(*pattern, meta->name);
    for (size_t number = 0; number < count; number++)
        vec_push(arena, &taking->shards, (ShardPlace){at, number});
}

static void add_whole_streams(Taking *taking, const ClusterState *state)
{
    DataStreams streams = cluster_state_streams(state);
    VEC_FOR_EACH(stream, &streams) {
        bool is_whole = true;
        VEC_FOR_EACH(index, &(*stream)->indices)
            is_whole &= backup_index(&taking->backup, (*index)->name) != NULL;
        if (!is_whole)
            continue;
        JsonWriter text = {0};
        stream_encode(*stream, &text);
        vec_push(taking->arena, &taking->write_indices, stream_write_index(*stream)->name);
        vec_push(taking->arena, &taking->backup.streams,
                 (SavedDefinition){str_from(definition_kind_prefix(DEFINITION_DATA_STREAM)),
                                   (*stream)->name, buf_move_to_arena(&text.buf, taking->arena)});
    }
}

static void add_global_state(Taking *taking, const ClusterState *state)
{
    taking->backup.has_global_state = true;
    VEC_FOR_EACH(global, &global_kinds)
        VEC_FOR_EACH(definition, state->definitions[global->kind])
            vec_push(taking->arena, &taking->backup.definitions,
                     (SavedDefinition){str_from(definition_kind_prefix(global->kind)),
                                       (*definition)->name, (*definition)->body->text});
}

static bool plan(Taking *taking, const BackupRequest *request, Error *err)
{
    Arena *arena = taking->arena;
    const ClusterState *state = cluster_state(taking->run->node->cluster, arena);
    IndexMetaList indices = {0};
    if (!resolve_indices(state, request->indices, request->options, arena, &indices, err))
        return false;
    taking->loans = arena_array(arena, Loan, indices.len);
    taking->progress = arena_array(arena, IndexProgress, indices.len);
    VEC_FOR_EACH(meta, &indices)
        add_index(taking, *meta, request->indices);
    add_whole_streams(taking, state);
    if (request->global_state)
        add_global_state(taking, state);
    return true;
}

Taking *backup_begin(Node *node, Str repository, Str name, const BackupRequest *request, Str policy,
                     Error *err)
{
    Taking *taking = taking_create(node, repository, name, err);
    if (!taking)
        return NULL;
    taking->allows_partial = request->partial;
    taking->backup.policy = arena_copy_str(taking->arena, policy);
    taking->backup.metadata = encode_metadata(request->metadata, policy, taking->arena);
    return conclude_beginning(taking, plan(taking, request, err), err);
}

static bool plan_clone(Taking *taking, Str name, StrList patterns, Error *err)
{
    Arena *arena = taking->arena;
    Backup source;
    if (!records_read_backup(&taking->run->repository, name, arena, &source, err))
        return false;
    VEC_FOR_EACH(pattern, &patterns)
        if (pattern_is_name(*pattern) && !backup_index(&source, *pattern))
            return error_index_not_found(err, *pattern);
    taking->loans = arena_array(arena, Loan, source.indices.len);
    taking->progress = arena_array(arena, IndexProgress, source.indices.len);
    VEC_FOR_EACH(index, &source.indices) {
        if (!names_select(patterns, index->name))
            continue;
        SavedIndex own = *index;
        own.shards.items = arena_array(arena, SavedShard, own.shards.len);
        taking->loans[taking->backup.indices.len] = (Loan){source.uuid, index};
        for (size_t number = 0; number < own.shards.len; number++)
            vec_push(arena, &taking->shards, (ShardPlace){taking->backup.indices.len, number});
        vec_push(arena, &taking->backup.indices, own);
    }
    return taking->backup.indices.len ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[indices] matches no index of snapshot [%.*s]",
                     STR_ARG(name));
}

Taking *backup_begin_clone(Node *node, Str repository, Str name, Str source, StrList indices,
                           Error *err)
{
    Taking *taking = taking_create(node, repository, name, err);
    if (!taking)
        return NULL;
    taking->is_clone = true;
    return conclude_beginning(taking, plan_clone(taking, source, indices, err), err);
}

static bool clone_shard(const SavedShard *lent, SavedShard *saved, Error *err)
{
    if (!lent || lent->stage != SAVE_DONE || (int64_t)lent->files.len != lent->total.files)
        return error_set(err, ERR_REPOSITORY, "the source snapshot does not have the shard whole");
    *saved = (SavedShard){SAVE_DONE, .total = lent->total, .files = lent->files};
    return true;
}

/* The shard's node may have heard of a deletion before this one. */
static bool is_deleted(Node *node, Str index)
{
    Change change = change_begin(node);
    bool is_absent = !cluster_state_index(change.state, index);
    change_end(&change);
    return is_absent;
}

static bool save_shard(void *context, size_t at, Arena *arena, Error *err)
{
    Taking *taking = context;
    pthread_mutex_t *lock = &taking->run->node->backups->lock;
    ShardPlace place = taking->shards.items[at];
    SavedIndex *index = &taking->backup.indices.items[place.index];
    SavedShard *shard = &index->shards.items[place.number];
    IndexProgress *progress = &taking->progress[place.index];
    const SavedIndex *loan = taking->loans[place.index].index;
    const SavedShard *lent =
        loan && place.number < loan->shards.len ? &loan->shards.items[place.number] : NULL;
    Upload upload = {{index->name, index->uuid, (int)place.number},
                     !taking->allows_partial,
                     .borrowed = lent ? lent->files : (StoredFiles){0}};
    int64_t start_millis = clock_epoch_millis();
    pthread_mutex_lock(lock);
    *shard = (SavedShard){SAVE_STARTED, .start_millis = start_millis};
    upload.mapping_version = progress->mapping_version;
    pthread_mutex_unlock(lock);

    bool ok = taking->is_clone ? clone_shard(lent, &upload.saved, err)
                               : upload_shard(taking->run, &upload, arena, err);
    if (!ok)
        upload.saved =
            (SavedShard){SAVE_FAILED, .failure = arena_copy_str(arena, str_from(err->reason))};
    bool is_left_out = !ok && !taking->is_clone && !progress->is_named &&
                       is_deleted(taking->run->node, index->name);
    upload.saved.start_millis = start_millis;
    upload.saved.millis = MAX(clock_epoch_millis() - start_millis, 0);
    pthread_mutex_lock(lock);
    *shard = upload.saved;
    progress->is_deleted |= is_left_out;
    if (ok && upload.meta.len && upload.mapping_version > progress->mapping_version) {
        progress->mapping_version = upload.mapping_version;
        index->meta = upload.meta;
    }
    pthread_mutex_unlock(lock);
    if (!task_check(&taking->run->task, err))
        return false;
    return ok || is_left_out || taking->allows_partial ||
           error_set(err, ERR_REPOSITORY, "shard [%.*s][%zu] could not be saved: %.*s",
                     STR_ARG(index->name), place.number, STR_ARG(upload.saved.failure));
}

static bool check_claim(const Run *run, Error *err)
{
    bool exists;
    return record_exists(&run->repository, (Record){RECORD_CLAIM, .run = str_from(run->id)},
                         &exists, err) &&
           (exists || error_set(err, ERR_REPOSITORY,
                                "the snapshot was taken for dead, and its blobs were cleaned up"));
}

/* Retention may delete an index at any time, which must not fail the snapshot of all others. A
 * stream has gone if its write index has. */
static void leave_out_deleted(const Taking *taking, Backup *result)
{
    memset(&result->indices, 0, sizeof result->indices);
    result->streams = (SavedDefinitions){0};
    for (size_t i = 0; i < taking->backup.indices.len; i++)
        if (!taking->progress[i].is_deleted)
            vec_push(taking->arena, &result->indices, taking->backup.indices.items[i]);
    for (size_t i = 0; i < taking->backup.streams.len; i++)
        if (backup_index(result, taking->write_indices.items[i]))
            vec_push(taking->arena, &result->streams, taking->backup.streams.items[i]);
}

/* From a copy, since reports show the run as under way until it has left. */
static bool publish(const Taking *taking, Backup *result, Error *err)
{
    const Run *run = taking->run;
    *result = taking->backup;
    leave_out_deleted(taking, result);
    result->state = backup_count_shards(result, SAVE_FAILED) ? BACKUP_PARTIAL : BACKUP_SUCCESS;
    result->end_millis = clock_epoch_millis();
    return record_write(&run->repository, (Record){RECORD_CONTENTS, .run = result->uuid}, result,
                        err) &&
           check_claim(run, err) &&
           record_write(&run->repository, (Record){RECORD_SUMMARY, result->uuid, result->name},
                        result, err) &&
           check_claim(run, err);
}

/* A failed snapshot stays listed, with its reason, unless it was deleted or cancelled. */
static void clear_up(Taking *taking, const Error *failure)
{
    Run *run = taking->run;
    const Repository *repository = &run->repository;
    Backup failed = taking->backup;
    failed.state = BACKUP_FAILED;
    failed.reason = str_from(failure->reason);
    failed.end_millis = clock_epoch_millis();
    Record summary = {RECORD_SUMMARY, failed.uuid, failed.name};
    Error err;
    FileTally removed;
    bool is_listed =
        failure->kind != ERR_CANCELLED && record_write(repository, summary, &failed, &err);
    is_listed &= run_leave(run);
    if (!(is_listed || record_remove(repository, summary, &err)) ||
        !record_remove(repository, (Record){RECORD_CONTENTS, .run = failed.uuid}, &err) ||
        !record_remove(repository, (Record){RECORD_CLAIM, .run = failed.uuid}, &err) ||
        !repository_sweep(repository, &removed, &err))
        log_warn("[%.*s] unused blobs stay until the next deletion or cleanup: %s",
                 STR_ARG(repository->name), err.reason);
}

static bool take(Taking *taking, Backup *result, Error *err)
{
    Run *run = taking->run;
    return (taking->is_clone || loans_find(run, &taking->backup, taking->loans, err)) &&
           loans_claim(run, &taking->backup, taking->loans, err) &&
           s3_side_by_side(taking->shards.len, save_shard, taking, taking->arena, err) &&
           publish(taking, result, err) &&
           (run_leave(run) || error_set(err, ERR_CANCELLED, "task cancelled"));
}

bool backup_finish(Taking *taking, Arena *arena, Backup *summary, Error *err)
{
    Run *run = taking->run;
    Str repository = run->repository.name;
    Backup result;
    Buf bytes = {0};
    bool ok = take(taking, &result, err);
    if (ok) {
        Error ignored; /* A sweep removes it otherwise. */
        record_remove(&run->repository, (Record){RECORD_CLAIM, .run = result.uuid}, &ignored);
        log_info("[%.*s:%.*s] snapshot taken%s", STR_ARG(repository), STR_ARG(run->snapshot),
                 result.state == BACKUP_PARTIAL ? ", without some shards" : "");
        ok = record_encode(RECORD_SUMMARY, &result, &bytes, err) &&
             record_decode(RECORD_SUMMARY, buf_str(&bytes), arena, summary, err);
    } else {
        Error cause = *err;
        clear_up(taking, &cause);
        error_set(err, ERR_REPOSITORY, "[%.*s:%.*s] snapshot failed: %s", STR_ARG(repository),
                  STR_ARG(run->snapshot),
                  cause.kind == ERR_CANCELLED ? "it was deleted or cancelled, or its node left"
                                              : cause.reason);
        log_warn("%s", err->reason);
    }
    buf_free(&bytes);
    run_free(run);
    return ok;
}

static void finish_alone(void *taking)
{
    Arena *scratch = arena_create(NULL);
    Error logged;
    backup_finish(taking, scratch, &(Backup){0}, &logged);
    arena_free(scratch);
}

void backup_finish_in_background(Taking *taking)
{
    run_in_background(taking->run->node, finish_alone, taking);
}
