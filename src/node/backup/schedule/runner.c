#include "node/backup/schedule/runner.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "node/backup/catalog.h"
#include "node/backup/schedule/policies.h"
#include "node/backup/state.h"
#include "node/backup/take.h"
#include "json/compose.h"

enum { RETRY_MILLIS = 1000 };

typedef struct Outcome {
    PolicyCount count;
    int64_t amount;
    Str snapshot, details;
    int64_t start_millis;
    int64_t served_millis; /* The mark of the due time that it settles, or 0. */
} Outcome;

static bool add_outcome(StoredPolicy *stored, const ClusterState *state UNUSED, void *context,
                        Arena *scratch)
{
    const Outcome *outcome = context;
    stored->counts[outcome->count] += outcome->amount;
    stored->is_unfinished &= stored->served_millis != outcome->served_millis;
    if (outcome->count != POLICY_TAKEN && outcome->count != POLICY_FAILED)
        return true;
    JsonWriter out = {0};
    Error unused;
    json_begin_object(&out);
    json_put_string(&out, "snapshot_name", outcome->snapshot);
    json_put_int(&out, "start_time", outcome->start_millis);
    json_put_int(&out, "time", clock_epoch_millis());
    if (outcome->details.len)
        json_put_string(&out, "details", outcome->details);
    json_end_object(&out);
    *(outcome->count == POLICY_TAKEN ? &stored->last_success : &stored->last_failure) =
        json_from_writer(scratch, &out, &unused);
    return true;
}

void schedule_note_interruption(Node *node, const RunEntry *entry)
{
    if (entry->policy.len)
        policies_amend(node, entry->policy, add_outcome,
                       &(Outcome){POLICY_FAILED, 1, entry->snapshot,
                                  STR("the node that was taking the snapshot has gone"),
                                  .start_millis = entry->start_millis});
}

/* Another cluster may have a policy of the same name, whose snapshots are not ours to judge. */
static StrList find_expired(Node *node, Str id, Retention retention, BackupList all, Arena *arena)
{
    BackupList own = {0};
    VEC_FOR_EACH(backup, &all)
        if (backup->state != BACKUP_RUNNING && str_equals(backup->policy, id) &&
            str_equals(backup->cluster, cluster_uuid(node->cluster)))
            vec_push(arena, &own, *backup);
    bool *expired = arena_array(arena, bool, own.len);
    retention_judge(retention, own, clock_epoch_millis(), expired);
    StrList names = {arena_array(arena, Str, own.len), 0};
    for (size_t i = 0; i < own.len; i++)
        if (expired[i])
            names.items[names.len++] = own.items[i].name;
    return names;
}

static bool find_policy(Node *node, Str id, Arena *arena, BackupPolicy *policy, Error *err)
{
    StoredPolicy stored;
    return stored_policy_find(cluster_state(node->cluster, arena), id, &stored, err) &&
           backup_policy_read(stored.body, arena, policy, err);
}

static bool retain(Node *node, Str id, Task *task, Error *err)
{
    BackupPolicy policy;
    BackupList all;
    if (!find_policy(node, id, task->arena, &policy, err) ||
        (!policy.retention.expire_millis && !policy.retention.max_count))
        return true;
    if (!backups_list(node, policy.repository, (StrList){0}, task, &all, err))
        return false;
    StrList names = find_expired(node, id, policy.retention, all, task->arena);
    if (names.len == 0)
        return true;
    bool ok = backups_delete(node, policy.repository, names, true, err);
    if (!ok && err->kind == ERR_SNAPSHOT_MISSING) /* Another deletion came first. */
        return true;
    policies_amend(
        node, id, add_outcome,
        &(Outcome){ok ? POLICY_DELETED : POLICY_DELETION_FAILED, .amount = (int64_t)names.len});
    return ok;
}

bool schedule_apply_retention(Node *node, Task *task, Error *err)
{
    const ClusterState *state = cluster_state(node->cluster, task->arena);
    bool ok = true;
    Error later;
    VEC_FOR_EACH(definition, state->definitions[DEFINITION_SNAPSHOT_POLICY])
        ok &= retain(node, (*definition)->name, task, ok ? err : &later);
    return ok;
}

typedef struct Execution {
    Node *node;
    Task task;
    Str id, name;
    int64_t start_millis;
    int64_t served_millis; /* 0 for a run that was asked for. */
    Taking *taking;
} Execution;

/* `failure` is NULL after a success. */
static void note_run(const Execution *execution, const char *failure)
{
    bool is_cut_short = failure && execution->node->stopping;
    policies_amend(execution->node, execution->id, add_outcome,
                   &(Outcome){failure ? POLICY_FAILED : POLICY_TAKEN, 1, execution->name,
                              str_from(failure), execution->start_millis,
                              is_cut_short ? 0 : execution->served_millis});
}

static bool is_stopping(void *node)
{
    return ((Node *)node)->stopping;
}

static Execution *execution_create(Node *node, Str id)
{
    Execution *execution = memory_new(Execution);
    *execution = (Execution){node, .start_millis = clock_epoch_millis()};
    node_begin_task(node, &execution->task);
    execution->task.abandoned = is_stopping;
    execution->task.abandoned_context = node;
    execution->id = arena_copy_str(execution->task.arena, id);
    return execution;
}

static void execution_free(Execution *execution)
{
    execution->node->backups->scheduled -= execution->served_millis != 0;
    task_end(&execution->task);
    free(execution);
}

/* Frees the execution on failure. */
static bool begin(Execution *execution, Error *err)
{
    Node *node = execution->node;
    Arena *arena = execution->task.arena;
    BackupPolicy policy;
    if (find_policy(node, execution->id, arena, &policy, err) &&
        backup_policy_name(&policy, arena, &execution->name, err) &&
        (execution->taking = backup_begin(node, policy.repository, execution->name, &policy.request,
                                          execution->id, err)))
        return true;
    log_warn("snapshot policy [%.*s] cannot run: %s", STR_ARG(execution->id), err->reason);
    note_run(execution, err->reason);
    execution_free(execution);
    return false;
}

static void finish(void *subject)
{
    Execution *execution = subject;
    Node *node = execution->node;
    Backup summary;
    Error err;
    bool ok = backup_finish(execution->taking, execution->task.arena, &summary, &err);
    note_run(execution, !ok                               ? err.reason
                        : summary.state == BACKUP_PARTIAL ? "some shards could not be saved"
                                                          : NULL);
    if (!node->stopping && !retain(node, execution->id, &execution->task, &err))
        log_warn("the expired snapshots of policy [%.*s] stay for now: %s", STR_ARG(execution->id),
                 err.reason);
    execution_free(execution);
}

bool schedule_execute(Node *node, Str id, Arena *arena, Str *name, Error *err)
{
    if (!stored_policy_find(cluster_state(node->cluster, arena), id, &(StoredPolicy){0}, err))
        return false;
    Execution *execution = execution_create(node, id);
    if (!begin(execution, err))
        return false;
    *name = arena_copy_str(arena, execution->name);
    run_in_background(node, finish, execution);
    return true;
}

static void execute_alone(void *execution)
{
    Error logged;
    if (begin(execution, &logged))
        finish(execution);
}

/* Whether nothing works on the last due time any more, though it has no outcome. A run has no entry
 * at its very start and end, so this node's own are counted too. */
static bool was_dropped(Node *node, const StoredPolicy *stored, const ClusterState *state)
{
    if (!stored->is_unfinished || node->backups->scheduled > 0)
        return false;
    Arena *scratch = arena_create(NULL);
    RunEntries runs = runs_on(state, json_get(stored->body, "repository")->text, scratch);
    bool is_running = false;
    VEC_FOR_EACH(run, &runs)
        is_running |= str_equals(run->policy, stored->id);
    arena_free(scratch);
    return !is_running;
}

typedef struct Serving {
    Node *node;
    int64_t millis;
} Serving;

static bool mark_served(StoredPolicy *stored, const ClusterState *state, void *context,
                        Arena *scratch UNUSED)
{
    Serving *serving = context;
    serving->millis = MAX(clock_epoch_millis(), stored->served_millis);
    if (policies_are_stopped(state) || (stored_policy_due(stored, state) > serving->millis &&
                                        !was_dropped(serving->node, stored, state)))
        return false;
    stored->served_millis = serving->millis;
    stored->is_unfinished = true;
    return true;
}

static void serve_policy(Node *node, Str id)
{
    Serving serving = {.node = node};
    if (!policies_amend(node, id, mark_served, &serving))
        return;
    Execution *execution = execution_create(node, id);
    execution->served_millis = serving.millis;
    node->backups->scheduled++;
    run_in_background(node, execute_alone, execution);
}

int64_t schedule_serve(Node *node, const ClusterState *state)
{
    int64_t next = INT64_MAX;
    if (policies_are_stopped(state))
        return next;
    VEC_FOR_EACH(definition, state->definitions[DEFINITION_SNAPSHOT_POLICY]) {
        StoredPolicy stored = stored_policy_of(*definition);
        int64_t due = stored_policy_due(&stored, state), now = clock_epoch_millis();
        if (due <= now || was_dropped(node, &stored, state))
            serve_policy(node, stored.id);
        next = MIN(next, due <= now ? now + RETRY_MILLIS : due);
        if (stored.is_unfinished)
            next = MIN(next, now + RETRY_MILLIS);
    }
    return next;
}
