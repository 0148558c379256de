#include "connector/jobs/attempt.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/wait.h"
#include "cluster/groups.h"
#include "connector/jobs/job.h"
#include "connector/record/configuration.h"
#include "connector/record/connector.h"
#include "connector/record/filtering.h"
#include "node/steward.h"
#include "node/tasks/registry.h"

enum {
    FIRST_SAVE_MILLIS = 400,
    SAVE_MILLIS_MAX = 15000,
    SETTLE_PAUSE_MILLIS = 500,
    RETRY_MILLIS_MAX = 10 * 60 * 1000,
    TAKEOVERS_MAX = 10, /* In case it is the job that brings its nodes down. */
    POSITION_BYTES_MAX = 64 * 1024,
};

struct Attempt {
    Node *node;
    Arena *arena;
    Str id;
    const Json *job, *connector;
    int64_t revision; /* At which this node was a member. */
    Task task;
    _Atomic bool suspended;
    int64_t save_millis, save_gap_millis;

    pthread_mutex_t lock;
    bool has_counts;
    SyncCounts counts;
    Buf checkpoint;
};

typedef struct Ending {
    bool ok;
    bool is_node_unfit; /* Another node may have what this one lacks. */
    Error failure;
    SyncOutcome outcome;
} Ending;

static bool all_have_declined(const Json *declined, const Members *members)
{
    VEC_FOR_EACH(member, members)
        if (!json_get_str(declined, member->session))
            return false;
    return true;
}

bool job_is_claimable(const Node *node, const Json *job, const Members *members,
                      int64_t *from_millis)
{
    *from_millis = json_int_of(record_internal(job, "retry_at"));
    const Member *holder = members_find(members, json_text_of(record_internal(job, "node")));
    /* The caller knows that it has no attempt, so a claim of this node's is a stray one. */
    if (job_is_finished(job) ||
        (job_is_running(job) && holder && !str_is(holder->id, node->id) &&
         str_equals(holder->session, json_text_of(record_internal(job, "session")))))
        return false;
    const Json *declined = record_internal(job, "declined");
    return !json_get(declined, node->session) || all_have_declined(declined, members);
}

static void set_internal(Draft *job, const char *key, const Json *value)
{
    Draft internal = draft_within(job, RECORD_INTERNAL);
    draft_set(&internal, key, value);
    draft_nest(job, RECORD_INTERNAL, &internal);
}

static void end_with_error(Draft *job, Str reason)
{
    draft_set_str(job, "error", reason);
    job_set_status(job, JOB_ERROR);
}

static void take(Node *node, Draft *job, const Json *old, const Json *connector)
{
    Draft internal = draft_within(job, RECORD_INTERNAL);
    int64_t takeovers = json_int_of(draft_get(&internal, "takeovers")) + job_is_running(old);
    if (!connector || job_status(old) == JOB_CANCELING) {
        job_set_status(job, JOB_CANCELED);
    } else if (!connector_source(connector) || !json_get_text(connector, "index_name").len) {
        end_with_error(job, STR("the connector's [service_type] or [index_name] has changed"));
    } else if (takeovers > TAKEOVERS_MAX) {
        end_with_error(job, STR("too many nodes were lost while they ran this job"));
    } else {
        if (!json_is_same(draft_get(&internal, "epoch"), record_internal(connector, "epoch")))
            draft_set(&internal, "checkpoint", NULL);
        draft_set(&internal, "epoch", record_internal(connector, "epoch"));
        draft_set_int(&internal, "takeovers", takeovers);
        draft_set_text(&internal, "node", node->id);
        draft_set_text(&internal, "session", node->session);
        draft_set_str(&internal, "claim", record_new_id(job->arena));
        draft_nest(job, RECORD_INTERNAL, &internal);
        draft_set_str(job, "worker_hostname", node->name);
        job_set_connector(job, connector);
        job_set_status(job, JOB_IN_PROGRESS);
    }
}

static bool must_stop(void *attempt)
{
    return attempt_check_stop(attempt);
}

static Attempt *attempt_create(Node *node, const Json *job, const Json *connector, int64_t revision)
{
    Arena *arena = arena_create(NULL);
    Attempt *attempt = arena_new(arena, Attempt);
    *attempt = (Attempt){.node = node,
                         .arena = arena,
                         .id = arena_copy_str(arena, json_get_text(job, "id")),
                         .job = json_copy(arena, job),
                         .connector = json_copy(arena, connector),
                         .revision = revision,
                         .save_millis = clock_millis() + FIRST_SAVE_MILLIS,
                         .save_gap_millis = FIRST_SAVE_MILLIS,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    buf_append_str(&attempt->checkpoint, json_text_of(record_internal(job, "checkpoint")));
    node_begin_task(node, &attempt->task);
    attempt->task.abandoned = must_stop;
    attempt->task.abandoned_context = attempt;
    return attempt;
}

void attempt_free(Attempt *attempt)
{
    task_end(&attempt->task);
    buf_free(&attempt->checkpoint);
    pthread_mutex_destroy(&attempt->lock);
    arena_free(attempt->arena);
}

bool attempt_claim(Node *node, Str job_id, Attempt **attempt, Error *err)
{
    *attempt = NULL;
    Records records = records_begin(node);
    const ClusterState *state = records.change.state;
    const Json *old = record_find(state, DEFINITION_SYNC_JOB, job_id, err);
    int64_t from_millis;
    if (!old || !job_is_claimable(node, old, state->members, &from_millis) ||
        from_millis > clock_epoch_millis() || !node_is_member_since(node, state->revision))
        return records_end(&records, true, err);
    const Json *connector = connector_find(state, job_connector_id(old), err);
    if (connector && record_internal(old, "assumed"))
        connector = record_internal(old, "assumed");
    Draft job = draft_of(records.arena, old);
    take(node, &job, old, connector);
    const Json *taken = draft_finish(&job);
    bool ok = job_save(&records, &job, NULL, err) && records_commit(&records, err);
    if (ok && job_is_running(taken))
        *attempt = attempt_create(node, taken, connector, state->revision);
    return records_end(&records, ok, err);
}

const Json *attempt_job(const Attempt *attempt)
{
    return attempt->job;
}

/* NULL once the job is no longer this attempt's. */
static const Json *own_record(const Attempt *attempt, const ClusterState *state)
{
    const Definition *job = definitions_find(state->definitions[DEFINITION_SYNC_JOB], attempt->id);
    return job && job_is_running(job->body) &&
                   json_is_same(record_internal(job->body, "claim"),
                                record_internal(attempt->job, "claim"))
               ? job->body
               : NULL;
}

void attempt_suspend(Attempt *attempt)
{
    attempt->suspended = true;
    attempt->task.cancelled = true;
}

bool attempt_check_stop(Attempt *attempt)
{
    if (!node_is_member_since(attempt->node, attempt->revision))
        attempt_suspend(attempt);
    Arena *scratch = arena_create(NULL);
    const Json *job = own_record(attempt, cluster_state(attempt->node->cluster, scratch));
    if (!job || job_status(job) == JOB_CANCELING)
        attempt->task.cancelled = true;
    arena_free(scratch);
    return attempt->task.cancelled;
}

static void note_progress(Attempt *attempt, Draft *job)
{
    if (attempt->has_counts)
        job_set_counts(job, &attempt->counts);
    Json checkpoint = json_of_string(STR_NONE, buf_str(&attempt->checkpoint));
    set_internal(job, "checkpoint", checkpoint.text.len ? &checkpoint : NULL);
}

/* Ever more rarely, so a long job costs the store little and a crash loses a small part of it. A
 * failure to save is no reason to stop. */
static void save_progress(Attempt *attempt)
{
    Records records = records_begin(attempt->node);
    const Json *old = own_record(attempt, records.change.state);
    Draft job = draft_of(records.arena, old);
    note_progress(attempt, &job);
    Error ignored;
    records_end(&records, old && job_save(&records, &job, NULL, &ignored), &ignored);
    attempt->save_gap_millis = MIN(attempt->save_gap_millis * 2, SAVE_MILLIS_MAX);
    attempt->save_millis = clock_millis() + attempt->save_gap_millis;
}

static void set_counts(Attempt *attempt, const SyncCounts *counts)
{
    pthread_mutex_lock(&attempt->lock);
    attempt->counts = *counts;
    attempt->has_counts = true;
    pthread_mutex_unlock(&attempt->lock);
}

static bool report(void *context, const SyncCounts *counts, Str checkpoint, Error *err)
{
    Attempt *attempt = context;
    set_counts(attempt, counts);
    attempt->checkpoint.len = 0;
    if (checkpoint.len <= POSITION_BYTES_MAX)
        buf_append_str(&attempt->checkpoint, checkpoint);
    if (clock_millis() >= attempt->save_millis && !attempt_check_stop(attempt))
        save_progress(attempt);
    return !attempt_check_stop(attempt) || error_set(err, ERR_CANCELLED, "the job was stopped");
}

static Str written_index(const ClusterState *state, const Json *connector)
{
    Str name = json_get_text(connector, "index_name");
    const IndexGroup *alias = cluster_state_group(state, name);
    return alias && alias->writer ? alias->writer->index->name : name;
}

static bool shares_index(const Attempt *attempt)
{
    Arena *scratch = arena_create(NULL);
    const ClusterState *state = cluster_state(attempt->node->cluster, scratch);
    Str id = json_get_text(attempt->connector, "id");
    Str index = written_index(state, attempt->connector);
    bool shares = false;
    Error deleted;
    VEC_FOR_EACH(other, state->definitions[DEFINITION_CONNECTOR])
        shares |= !str_equals((*other)->name, id) &&
                  str_equals(written_index(state, (*other)->body), index) &&
                  connector_find(state, (*other)->name, &deleted);
    arena_free(scratch);
    return shares;
}

static SyncPlan make_plan(Attempt *attempt)
{
    const Json *job = attempt->job, *connector = attempt->connector;
    const Json *active = filtering_active(json_get(connector, "filtering"));
    const Json *advanced = json_get(json_get(active, "advanced_snippet"), "value");
    const Json *detection = json_get(connector, "change_detection");
    const Json *pipeline = json_get(connector, "pipeline");
    const Json *cursor = json_get(connector, "sync_cursor");
    SyncPlan plan = {
        .connector_id = json_get_text(connector, "id"),
        .job_id = attempt->id,
        .index = json_get_text(connector, "index_name"),
        .source = connector_source(connector),
        .advanced_rules = advanced->len ? advanced : NULL,
        .rules = json_get(active, "rules"),
        .pipeline = json_is_present(pipeline) ? pipeline : NULL,
        .never_skips = str_is(json_get_text(detection, "mode"), "off"),
        .shares_index = shares_index(attempt),
        .type = job_type(job),
        .force = json_is_true(json_get(job, "force")),
        .dry_run = json_is_true(json_get(job, "dry_run")),
        .confirm_deletes = json_is_true(json_get(job, "confirm_deletes")),
        .checkpoint = json_text_of(record_internal(job, "checkpoint")),
        .report = report,
        .context = attempt,
    };
    JsonWriter out = {0};
    if (json_is_present(cursor))
        json_value(&out, cursor);
    plan.cursor = buf_move_to_arena(&out.buf, attempt->arena);
    Error never;
    json_read_strings(json_get(detection, "fields"), attempt->arena, &plan.change_fields, &never);
    return plan;
}

/* Returns whether another member has yet to try. */
static bool decline(Records *records, Draft *job, const Error *failure)
{
    const Node *node = records->node;
    const Members *members = records->change.state->members;
    Draft declined = draft_of(job->arena, json_get(draft_get(job, RECORD_INTERNAL), "declined"));
    draft_set_str(
        &declined, node->session,
        arena_format(job->arena, "on node [%.*s]: %s", STR_ARG(node->name), failure->reason));
    const Json *all = draft_finish(&declined);
    set_internal(job, "declined", all);
    Buf reasons = {0};
    JSON_FOR_EACH(reason, all)
        if (reasons.len < POSITION_BYTES_MAX / 8)
            buf_format(&reasons, "%s%.*s", reasons.len ? "; " : "", STR_ARG(reason->text));
    Str joined = buf_move_to_arena(&reasons, job->arena);
    if (members->len > 1)
        draft_set_str(job, "error", joined);
    return !all_have_declined(all, members);
}

/* Returns whether it has a retry left. */
static bool back_off(Node *node, Draft *job)
{
    Draft internal = draft_within(job, RECORD_INTERNAL);
    int64_t retries = json_int_of(draft_get(&internal, "retries"));
    int64_t delay = node_setting_int(node, &setting_connector_retry_delay) << MIN(retries, 20);
    draft_set_int(&internal, "retries", retries + 1);
    draft_set_int(&internal, "retry_at", clock_epoch_millis() + MIN(delay, RETRY_MILLIS_MAX));
    draft_nest(job, RECORD_INTERNAL, &internal);
    return retries < node_setting_int(node, &setting_connector_retries);
}

static JobStatus judge(Attempt *attempt, Records *records, Draft *job, const Ending *ending)
{
    draft_set_text(job, "error", NULL);
    if (job_status(draft_finish(job)) == JOB_CANCELING)
        return JOB_CANCELED;
    if (ending->ok)
        return JOB_COMPLETED;
    if (attempt->suspended)
        return JOB_SUSPENDED;
    if (ending->failure.kind == ERR_CANCELLED)
        return JOB_CANCELED;
    draft_set_text(job, "error", ending->failure.reason);
    int status = error_kind_status(ending->failure.kind);
    bool goes_on = ending->is_node_unfit
                       ? decline(records, job, &ending->failure)
                       : (status == 429 || status == 503) && back_off(attempt->node, job);
    return goes_on ? JOB_SUSPENDED : JOB_ERROR;
}

/* NULL to keep the old one. */
static const Json *new_cursor(const SyncOutcome *outcome, Arena *arena)
{
    Error ignored;
    if (!outcome->cursor.ptr)
        return NULL;
    const Json *cursor = outcome->cursor.len && outcome->cursor.len <= POSITION_BYTES_MAX
                             ? json_parse(arena, outcome->cursor, &ignored)
                             : NULL;
    return cursor ? cursor : json_known(arena, "null");
}

static bool settle(Attempt *attempt, const Ending *ending, Error *err)
{
    Records records = records_begin(attempt->node);
    const Json *old = own_record(attempt, records.change.state);
    if (!old)
        return records_end(&records, true, err);
    Draft job = draft_of(records.arena, old);
    note_progress(attempt, &job);
    JobStatus status = judge(attempt, &records, &job, ending);
    job_set_status(&job, status);
    if (status != JOB_SUSPENDED)
        set_internal(&job, "checkpoint", NULL);
    if (ending->ok)
        draft_set_int(&job, "total_document_count", ending->outcome.total);
    if (status == JOB_ERROR)
        log_warn("job [%.*s] of connector [%.*s] failed: %s", STR_ARG(attempt->id),
                 STR_ARG(job_connector_id(old)), ending->failure.reason);
    const Json *cursor = new_cursor(&ending->outcome, records.arena);
    return records_end(&records, job_save(&records, &job, cursor, err), err);
}

static void describe(void *subject, Buf *out)
{
    buf_append_str(out, ((Attempt *)subject)->id);
}

static void write_status(void *subject, JsonWriter *out)
{
    Attempt *attempt = subject;
    Draft status = draft_of(arena_create(NULL), NULL);
    pthread_mutex_lock(&attempt->lock);
    if (attempt->has_counts)
        job_set_counts(&status, &attempt->counts);
    pthread_mutex_unlock(&attempt->lock);
    draft_write(&status, NULL, out);
    arena_free(status.arena);
}

static void sync_once(Attempt *attempt, Ending *ending)
{
    Error *err = &ending->failure;
    SyncPlan plan = make_plan(attempt);
    plan.values =
        configuration_open(attempt->node, plan.source, attempt->connector, attempt->arena, err);
    ending->ok =
        plan.values && sync_run(attempt->node, &plan, &attempt->task, &ending->outcome, err);
    /* A path that is not allowed here or is not here, or a key that is not. */
    ending->is_node_unfit =
        !ending->ok && (!plan.values || err->kind == ERR_FORBIDDEN || err->kind == ERR_NOT_FOUND);
    if (plan.values)
        set_counts(attempt, &ending->outcome.counts);
}

void attempt_run(Attempt *attempt)
{
    static const TaskKind kind = {SYNC_TASK_ACTION, .cancellable = true, .describe = describe,
                                  .write_status = write_status};
    Node *node = attempt->node;
    ListedTask listed = {.kind = &kind, .subject = attempt, .task = &attempt->task};
    tasks_enter(node->tasks, &listed);
    Ending ending = {0};
    sync_once(attempt, &ending);
    Error err;
    while (!settle(attempt, &ending, &err) && !node->leaving)
        cluster_await_revision(node->cluster, INT64_MAX, SETTLE_PAUSE_MILLIS);
    tasks_leave(&listed);
}
