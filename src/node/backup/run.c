#include "node/backup/run.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "node/backup/state.h"
#include "node/change.h"

enum { RUNS_MAX = 100, REPORT_MILLIS = 5000 };

static void describe(void *subject, Buf *out)
{
    const Run *run = subject;
    buf_format(out, "snapshot [%.*s:%.*s]", STR_ARG(run->repository.name), STR_ARG(run->snapshot));
}

static const TaskKind task_kinds[] = {
    [RUN_SNAPSHOT] = {"cluster:admin/snapshot/create", true, .describe = describe},
    [RUN_RESTORE] = {"cluster:admin/snapshot/restore", true, .describe = describe},
    [RUN_SWEEP] = {"cluster:admin/snapshot/delete", true, .describe = describe},
};

static RunEntry entry_of(const Definition *definition)
{
    const Json *body = definition->body;
    return (RunEntry){definition->name,
                      json_get(body, "repository")->text,
                      json_get(body, "snapshot")->text,
                      json_get(body, "policy")->text,
                      json_get(body, "node")->text,
                      json_get(body, "session")->text,
                      json_get(body, "restores")->boolean,
                      json_get(body, "start_millis")->integer};
}

static bool has_session(const ClusterState *state, const RunEntry *entry)
{
    const Member *member = members_find(state->members, entry->node);
    return member && str_equals(member->session, entry->session);
}

static const Definition *find_entry(const ClusterState *state, Str id)
{
    return definitions_find(state->definitions[DEFINITION_SNAPSHOT_RUN], id);
}

bool run_is_live(const ClusterState *state, Str id)
{
    const Definition *found = find_entry(state, id);
    if (!found)
        return false;
    RunEntry entry = entry_of(found);
    return has_session(state, &entry);
}

RunEntries runs_on(const ClusterState *state, Str repository, Arena *arena)
{
    RunEntries entries = {0};
    VEC_FOR_EACH(definition, state->definitions[DEFINITION_SNAPSHOT_RUN]) {
        RunEntry entry = entry_of(*definition);
        if (str_equals(entry.repository, repository) && has_session(state, &entry))
            vec_push(arena, &entries, entry);
    }
    return entries;
}

static bool is_abandoned(void *subject)
{
    Run *run = subject;
    Arena *scratch = arena_create(NULL);
    bool is_gone = !find_entry(cluster_state(run->node->cluster, scratch), str_from(run->id));
    arena_free(scratch);
    return run->node->stopping || (is_gone && run->is_entered);
}

Run *run_create(Node *node, RunKind kind, Str repository, Str snapshot, Error *err)
{
    Run *run = memory_new(Run);
    *run = (Run){.node = node, .kind = kind};
    random_uuid(run->id);
    node_begin_task(node, &run->task);
    run->task.abandoned = is_abandoned;
    run->task.abandoned_context = run;
    run->snapshot = arena_copy_str(run->task.arena, snapshot);
    pthread_mutex_lock(&node->backups->lock);
    vec_push(NULL, &node->backups->runs, run);
    pthread_mutex_unlock(&node->backups->lock);
    if (!repository_open(&run->repository, node, repository, &run->task, err)) {
        run_free(run);
        return NULL;
    }
    run->listed = (ListedTask){.kind = &task_kinds[kind], .subject = run, .task = &run->task};
    tasks_enter(node->tasks, &run->listed);
    return run;
}

static bool check_entering(const Run *run, const Change *change, Error *err)
{
    Str name = run->repository.name;
    const Definition *now =
        definitions_find(change->state->definitions[DEFINITION_REPOSITORY], name);
    if (!now || !str_equals(now->body->text, run->repository.definition))
        return error_set(err, ERR_CONCURRENT_SNAPSHOT, "[%.*s] has just been changed; try again",
                         STR_ARG(name));
    RunEntries others = runs_on(change->state, name, change->scratch);
    VEC_FOR_EACH(other, &others)
        if (run->kind == RUN_SNAPSHOT && !other->restores &&
            str_equals(other->snapshot, run->snapshot))
            return error_set(err, ERR_SNAPSHOT_NAME_IN_USE,
                             "[%.*s:%.*s] Invalid snapshot name, snapshot with the same name is "
                             "already in-progress",
                             STR_ARG(name), STR_ARG(run->snapshot));
    return others.len < RUNS_MAX ||
           error_set(err, ERR_CONCURRENT_SNAPSHOT,
                     "[%.*s] has [%d] snapshots and restores under way, which is the limit",
                     STR_ARG(name), RUNS_MAX);
}

bool run_enter(Run *run, Str policy, Error *err)
{
    Node *node = run->node;
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_bool(&out, "restores", run->kind == RUN_RESTORE);
    json_put_string(&out, "repository", run->repository.name);
    json_put_string(&out, "snapshot", run->snapshot);
    json_put_string(&out, "policy", policy);
    json_put_text(&out, "node", node->id);
    json_put_text(&out, "session", node->session);
    json_put_int(&out, "start_millis", clock_epoch_millis());
    json_end_object(&out);
    Change change = change_begin(node);
    run->is_entered = check_entering(run, &change, err) &&
                      cluster_commit_definition(node->cluster, DEFINITION_SNAPSHOT_RUN,
                                                str_from(run->id), buf_str(&out.buf), err);
    run->revision = cluster_revision(node->cluster);
    change_end(&change);
    buf_free(&out.buf);
    return run->is_entered;
}

/* An entry that cannot be removed now becomes a stray. */
bool run_leave(Run *run)
{
    if (!atomic_exchange(&run->is_entered, false))
        return true;
    Error ignored;
    Change change = change_begin(run->node);
    bool was_there = find_entry(change.state, str_from(run->id)) != NULL;
    if (was_there)
        cluster_commit_definition(run->node->cluster, DEFINITION_SNAPSHOT_RUN, str_from(run->id),
                                  STR_NONE, &ignored);
    change_end(&change);
    run->task.cancelled = false;
    return was_there;
}

/* With the lock held. */
static Run **find_own(Backups *backups, Str id)
{
    VEC_FOR_EACH(run, &backups->runs)
        if (str_is(id, (*run)->id))
            return run;
    return NULL;
}

void run_free(Run *run)
{
    Backups *backups = run->node->backups;
    run_leave(run);
    tasks_leave(&run->listed);
    pthread_mutex_lock(&backups->lock);
    Run **place = find_own(backups, str_from(run->id));
    *place = backups->runs.items[--backups->runs.len];
    pthread_mutex_unlock(&backups->lock);
    task_end(&run->task);
    free(run);
}

void run_in_background(Node *node, void (*work)(void *subject), void *subject)
{
    errand_start(&node->backups->errands, work, subject);
}

static bool on_report(PeerRequest *request, Error *err)
{
    Backups *backups = request->node->backups;
    Str id = wire_get_str(&request->in);
    if (!peer_check_read(&request->in, err))
        return false;
    pthread_mutex_lock(&backups->lock);
    Run **run = find_own(backups, id);
    bool ok = run && (*run)->progress
                  ? record_encode(RECORD_SUMMARY, (*run)->progress, request->out, err)
                  : error_set(err, ERR_NOT_FOUND, "no such snapshot is under way");
    pthread_mutex_unlock(&backups->lock);
    return ok;
}

const PeerAction backup_report_action = {"backup/report", on_report, 0};

void runs_report(Node *node, Str repository, Task *task, BackupList *backups)
{
    Arena *arena = task->arena;
    RunEntries entries = runs_on(cluster_state(node->cluster, arena), repository, arena);
    VEC_FOR_EACH(entry, &entries) {
        if (entry->restores)
            continue;
        Buf body = {0};
        wire_put_str(&body, entry->id);
        PeerCall call = {entry->node, &backup_report_action,
                         .body = buf_move_to_arena(&body, arena), .task = task,
                         .timeout_millis = REPORT_MILLIS};
        Backup backup;
        Error err;
        if (peer_call(node, &call, arena, &err) &&
            record_decode(RECORD_SUMMARY, call.reply, arena, &backup, &err))
            vec_push(arena, backups, backup);
        else if (err.kind != ERR_NOT_FOUND)
            vec_push(arena, backups,
                     (Backup){entry->snapshot, entry->id, .policy = entry->policy,
                              .reason = arena_copy_str(arena, str_from(err.reason)),
                              .start_millis = entry->start_millis});
    }
}

static bool is_stray(Node *node, const ClusterState *state, bool leads, const RunEntry *entry)
{
    if (!str_is(entry->session, node->session))
        return leads && !has_session(state, entry);
    pthread_mutex_lock(&node->backups->lock);
    bool is_running = find_own(node->backups, entry->id) != NULL;
    pthread_mutex_unlock(&node->backups->lock);
    return !is_running;
}

bool runs_have_strays(Node *node, const ClusterState *state, bool leads)
{
    VEC_FOR_EACH(definition, state->definitions[DEFINITION_SNAPSHOT_RUN]) {
        RunEntry entry = entry_of(*definition);
        if (is_stray(node, state, leads, &entry))
            return true;
    }
    return false;
}

bool runs_remove_strays(Node *node, bool leads, void (*note)(Node *node, const RunEntry *entry))
{
    Arena *scratch = arena_create(NULL);
    RunEntries lost = {0};
    MetadataEdits edits = {0};
    Error ignored;
    Change change = change_begin(node);
    const ClusterState *state = cluster_state(node->cluster, scratch);
    VEC_FOR_EACH(definition, state->definitions[DEFINITION_SNAPSHOT_RUN]) {
        RunEntry entry = entry_of(*definition);
        if (!is_stray(node, state, leads, &entry))
            continue;
        vec_push(scratch, &edits.definitions,
                 (DefinitionEdit){DEFINITION_SNAPSHOT_RUN, entry.id, STR_NONE});
        if (!str_is(entry.session, node->session))
            vec_push(scratch, &lost, entry);
    }
    bool ok = !edits.definitions.len || cluster_commit_edits(node->cluster, &edits, &ignored);
    change_end(&change);
    for (size_t i = 0; ok && i < lost.len; i++) {
        const RunEntry *entry = &lost.items[i];
        log_warn("[%.*s:%.*s] the node that was %s it has gone", STR_ARG(entry->repository),
                 STR_ARG(entry->snapshot), entry->restores ? "restoring" : "taking");
        note(node, entry);
    }
    arena_free(scratch);
    return ok;
}
