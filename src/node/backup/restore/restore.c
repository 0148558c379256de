#include "node/backup/restore/restore.h"
#include "base/cpu.h"
#include "base/log.h"
#include "cluster/allocation/allocation.h"
#include "http/s3/s3.h"
#include "node/backup/repository/records.h"
#include "node/backup/restore/plan.h"
#include "node/backup/restore/staging.h"
#include "node/change.h"
#include "node/tasks/results.h"
#include "json/compose.h"

/* Well below what etcd takes in one request. */
enum { COMMIT_BYTES = 256 << 10, ROUTE_BYTES = 400 };

typedef struct PlacedShard {
    const RestoredIndex *index;
    RouteEdit edit;
    Staging staging;
} PlacedShard;

struct Restoring {
    Run *run;
    Arena *arena;
    Backup backup;
    RestorePlan plan;
    VEC(PlacedShard) shards; /* In the order of the plan's indices. */
};

static bool place_shard(Restoring *restoring, const RestoredIndex *index, RouteEdit edit,
                        Error *err)
{
    ShardRoute *draft = route_draft(edit.route, restoring->arena);
    Copy *primary = route_primary(draft);
    if (!primary)
        return error_set(err, ERR_SNAPSHOT_RESTORE,
                         "no node may take shard [%.*s][%d]; see its allocation filters, which "
                         "[ignore_index_settings] can drop, and the disk watermarks",
                         STR_ARG(index->name), edit.number);
    primary->id = draft->primary = draft->index_uuid;
    primary->in_sync = true;
    edit.route = draft;
    vec_push(restoring->arena, &restoring->shards,
             (PlacedShard){index,
                           edit,
                           {primary->node, index->meta->uuid, edit.number,
                            index->saved->shards.items[edit.number].files}});
    return true;
}

static const ClusterState *state_after(const Restoring *restoring, const ClusterState *state,
                                       Arena *arena, DefinitionEdits *definitions, Error *err)
{
    const ClusterState *next = restore_apply(&restoring->plan, state, arena, definitions, err);
    return next && change_check_shard_limit(restoring->run->node, state, next, err) ? next : NULL;
}

static bool plan(Restoring *restoring, const BackupRequest *request, Error *err)
{
    Run *run = restoring->run;
    Arena *arena = restoring->arena;
    const ClusterState *state = cluster_state(run->node->cluster, arena), *next;
    DefinitionEdits unused;
    if (!records_read_backup(&run->repository, run->snapshot, arena, &restoring->backup, err) ||
        !restore_plan(&restoring->backup, request, state, &run->task, &restoring->plan, err) ||
        !(next = state_after(restoring, state, arena, &unused, err)))
        return false;
    Settings settings = node_settings_now(run->node, arena);
    RouteEdits routes = allocation_place_new(next, &settings, arena);
    const RestoredIndex *index = restoring->plan.indices.items;
    VEC_FOR_EACH(edit, &routes) {
        index += !str_equals(index->name, edit->index);
        if (!place_shard(restoring, index, *edit, err))
            return false;
    }
    return true;
}

Restoring *restore_begin(Node *node, Str repository, Str name, const BackupRequest *request,
                         Error *err)
{
    Run *run = run_create(node, RUN_RESTORE, repository, name, err);
    if (!run)
        return NULL;
    Restoring *restoring = arena_new(run->task.arena, Restoring);
    *restoring = (Restoring){run, .arena = run->task.arena};
    if (plan(restoring, request, err) && run_enter(run, STR_NONE, err))
        return restoring;
    run_free(run);
    return NULL;
}

static bool fill_shard(void *context, size_t at, Arena *scratch, Error *err)
{
    const Restoring *restoring = context;
    const PlacedShard *shard = &restoring->shards.items[at];
    arena_reset(scratch);
    return staging_fill(restoring->run, &shard->staging, scratch, err) ||
           error_locate(err, shard->index->saved->name, shard->edit.number);
}

static bool keep_shard(void *context, size_t at, Arena *scratch, Error *err)
{
    const Restoring *restoring = context;
    arena_reset(scratch);
    return staging_keep(restoring->run, &restoring->shards.items[at].staging, scratch, err);
}

static bool check_unbroken(const Restoring *restoring, const ClusterState *state, Error *err)
{
    if (!run_is_live(state, str_from(restoring->run->id)))
        return error_set(err, ERR_NODE_LOST, "this node lost its lease meanwhile");
    VEC_FOR_EACH(shard, &restoring->shards) {
        const Member *member = members_find(state->members, shard->staging.node);
        if (!member || !str_equals(member->session, shard->edit.route->session))
            return error_set(err, ERR_NODE_LOST, "node [%.*s] has left or restarted meanwhile",
                             STR_ARG(shard->staging.node));
    }
    return true;
}

static bool commit_if_full(Change *change, size_t *bytes, size_t more, Error *err)
{
    if ((*bytes += more) < COMMIT_BYTES)
        return true;
    *bytes = 0;
    return change_commit(change, err);
}

static bool publish(const Restoring *restoring, Change *change, Error *err)
{
    DefinitionEdits definitions;
    size_t bytes = 0;
    if (!check_unbroken(restoring, change->state, err) ||
        !state_after(restoring, change->state, change->scratch, &definitions, err))
        return false;
    change->renames = true;
    VEC_FOR_EACH(shard, &restoring->shards) {
        const IndexMeta *meta = shard->index->meta;
        vec_push(change->scratch, &change->placed, shard->edit);
        if (shard->edit.number + 1 < meta->shard_count)
            continue;
        change_put(change, index_meta_retain(meta));
        if (!commit_if_full(change, &bytes,
                            shard->index->saved->meta.len + (size_t)meta->shard_count * ROUTE_BYTES,
                            err))
            return false;
    }
    VEC_FOR_EACH(edit, &definitions) {
        vec_push(change->scratch, &change->streams, *edit);
        if (!commit_if_full(change, &bytes, edit->name.len + edit->body.len, err))
            return false;
    }
    return change_commit(change, err);
}

static bool restore(Restoring *restoring, Error *err)
{
    size_t count = restoring->shards.len;
    if (!s3_side_by_side(count, fill_shard, restoring, restoring->arena, err) ||
        !s3_side_by_side(count, keep_shard, restoring, restoring->arena, err))
        return false;
    Change change = change_begin(restoring->run->node);
    bool ok = publish(restoring, &change, err);
    change_end(&change);
    return ok;
}

static void write_reply(const Restoring *restoring, JsonWriter *out)
{
    int64_t total = (int64_t)restoring->shards.len, empty = 0;
    VEC_FOR_EACH(shard, &restoring->shards)
        empty += shard->staging.files.len == 0;
    json_begin_object(out);
    json_put_object(out, "snapshot");
    json_put_string(out, "snapshot", restoring->run->snapshot);
    json_put_array(out, "indices");
    VEC_FOR_EACH(index, &restoring->plan.indices)
        json_string(out, index->name);
    json_end_array(out);
    json_put_object(out, "shards");
    json_put_int(out, "total", total);
    json_put_int(out, "failed", empty);
    json_put_int(out, "successful", total - empty);
    json_end_object(out);
    json_end_object(out);
    json_end_object(out);
}

static bool conclude(Restoring *restoring, JsonWriter *reply, Error *err)
{
    const Run *run = restoring->run;
    Str repository = run->repository.name;
    if (restore(restoring, err)) {
        log_info("[%.*s:%.*s] snapshot restored", STR_ARG(repository), STR_ARG(run->snapshot));
        write_reply(restoring, reply);
        return true;
    }
    Error cause = *err;
    error_set(err, ERR_SNAPSHOT_RESTORE, "[%.*s:%.*s] restore failed: %s", STR_ARG(repository),
              STR_ARG(run->snapshot), cause.reason);
    error_locate(err, str_from(cause.index), cause.shard);
    log_error("%s", err->reason);
    return false;
}

bool restore_finish(Restoring *restoring, JsonWriter *reply, Error *err)
{
    bool ok = conclude(restoring, reply, err);
    run_free(restoring->run);
    return ok;
}

static void finish_alone(void *subject)
{
    Restoring *restoring = subject;
    Run *run = restoring->run;
    JsonWriter reply = {0};
    Error err;
    bool ok = conclude(restoring, &reply, &err);
    run_leave(run);
    if (!run->node->leaving) {
        cpu_acquire();
        task_result_store(run->node, run->listed.id, buf_str(&reply.buf), ok ? NULL : &err);
        cpu_release();
    }
    buf_free(&reply.buf);
    run_free(run);
}

Str restore_finish_in_background(Restoring *restoring, Arena *arena)
{
    const Run *run = restoring->run;
    Str task = task_id_text(arena, str_from(run->node->id), run->listed.id);
    run_in_background(run->node, finish_alone, restoring);
    return task;
}
