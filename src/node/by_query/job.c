#include "base/clock.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "node/admin/create.h"
#include "node/by_query/state.h"
#include "node/login/logins.h"
#include "node/node.h"
#include "node/search/paging/pinning.h"
#include "node/search/prepare.h"
#include "node/survey.h"
#include "node/tasks/results.h"
#include "node/veil/veil.h"
#include "security/warrant.h"
#include <time.h>

enum { NAP_NANOS = 20 * NANOS_PER_MILLI, MAX_AUTO_SLICES = 20, MAX_WAIT_SECONDS = 3600 };

Job *job_create(Node *node)
{
    Job *job = memory_new(Job);
    job->node = node;
    node_begin_task(node, &job->task);
    job->task.caller = caller_hold(warrant_now().caller, job->task.arena);
    job->views = arena_create_child(job->task.arena);
    job->failures.buf.budget = &job->task.budget;
    pthread_mutex_init(&job->lock, NULL);
    return job;
}

Arena *job_arena(Job *job)
{
    return job->task.arena;
}

void job_free(Job *job)
{
    VEC_FOR_EACH(slice, &job->slices)
        tasks_leave(&slice->listed);
    tasks_leave(&job->listed);
    VEC_FOR_EACH(slice, &job->slices)
        task_end(&slice->task);
    buf_free(&job->failures.buf);
    warrant_end_task(&job->task);
    pthread_mutex_destroy(&job->lock);
    free(job);
}

/* With the lock held. */
static int64_t next_round_nanos(const Job *job)
{
    double seconds = MIN((double)job->round_docs / job->per_second, (double)MAX_WAIT_SECONDS);
    return job->round_nanos + (int64_t)(seconds * 1e9);
}

/* A faster pace applies at once, and a slower one after the present wait. */
static bool rethrottle(void *subject, double per_second)
{
    Job *job = subject;
    pthread_mutex_lock(&job->lock);
    job->per_second = per_second;
    job->due_nanos = MIN(job->due_nanos, next_round_nanos(job));
    pthread_mutex_unlock(&job->lock);
    return true;
}

static void describe_job(void *subject, Buf *out)
{
    buf_append_str(out, ((const Job *)subject)->description);
}

static void describe_slice(void *subject, Buf *out)
{
    describe_job(((const Slice *)subject)->job, out);
}

#define KINDS(action)                                               \
    {                                                               \
        {action, true, describe_job, job_write_status, rethrottle}, \
        {                                                           \
            action, true, describe_slice, slice_write_status, NULL  \
        }                                                           \
    }

static const struct {
    TaskKind whole, slice;
} task_kinds[] = {
    [JOB_UPDATE] = KINDS("indices:data/write/update/byquery"),
    [JOB_DELETE] = KINDS("indices:data/write/delete/byquery"),
    [JOB_REINDEX] = KINDS("indices:data/write/reindex"),
};

static Str description_of(const JobSpec *spec, Arena *arena)
{
    static const char *const openings[] = {"update-by-query", "delete-by-query", "reindex from"};
    Buf text = {0};
    buf_format(&text, "%s [", openings[spec->kind]);
    if (spec->remote)
        buf_format(&text, "%s][", spec->remote->origin.url.ptr);
    VEC_FOR_EACH(name, &spec->target.indices)
        buf_format(&text, "%s%.*s", name == spec->target.indices.items ? "" : ", ", STR_ARG(*name));
    buf_append_char(&text, ']');
    if (spec->kind == JOB_REINDEX)
        buf_format(&text, " to [%.*s]", STR_ARG(spec->destination.index));
    return buf_move_to_arena(&text, arena);
}

/* Each write is checked too, but a job that can only fail should not start. */
static bool check_privileges(Job *job, Error *err)
{
    if (!job->task.caller)
        return true;
    const ClusterState *state = cluster_state(job->node->cluster, job->task.arena);
    VEC_FOR_EACH(shard, &job->snapshot)
        loans_add(&job->loans, job->task.caller, state, shard->index_name, job->task.arena);
    if (job->spec.kind == JOB_REINDEX)
        return warrant_check(state, NEED_CREATE_DOC, job->spec.destination.index, err);
    Need need = job->spec.kind == JOB_DELETE ? NEED_DELETE_DOC : NEED_UPDATE_DOC;
    VEC_FOR_EACH(shard, &job->snapshot)
        if (!warrant_check(state, need, shard->index_name, err))
            return false;
    return true;
}

static bool check_destination(Job *job, Error *err)
{
    Arena *scratch = arena_create_child(job->task.arena);
    SingleIndex target;
    /* Whatever else is wrong with the destination is reported by the writes. */
    bool exists = node_resolve_single(job->node, job->spec.destination.index, ACCESS_WRITE, false,
                                      scratch, &target, err);
    bool ok = exists || node_may_auto_create_index(job->node, job->spec.destination.index, err);
    VEC_FOR_EACH(shard, &job->snapshot)
        if (exists && str_equals(shard->meta->name, index_name(target.index)))
            ok = error_invalid_request(err,
                                       "reindex cannot write into an index its reading "
                                       "from [%.*s]",
                                       STR_ARG(shard->meta->name));
    arena_free(scratch);
    return ok;
}

static int slice_count(const Job *job)
{
    if (job->spec.slices != SLICES_AUTO)
        return job->spec.slices;
    int fewest = job->snapshot.len ? MAX_AUTO_SLICES : 1;
    VEC_FOR_EACH(shard, &job->snapshot)
        fewest = MIN(fewest, shard->meta->shard_count);
    return fewest;
}

static bool cut_slices(Job *job, Error *err)
{
    Arena *arena = job->task.arena;
    int count = slice_count(job);
    vec_reserve(arena, &job->slices, count);
    for (int i = 0; i < count; i++) {
        Slice *slice = &job->slices.items[job->slices.len++];
        *slice = (Slice){.job = job, .number = i, .snapshot = job->snapshot};
        task_begin(&slice->task, &job->task.budget, job->task.budget.limit);
        slice->task.caller = job->task.caller;
        Slicing slicing = {.id = i, .max = count > 1 ? count : 0};
        if (!(job->feed ||
              snapshot_cut(&slice->snapshot, &slicing, true, &job->task, job->views, err)) ||
            !task_check(&job->task, err))
            return false;
    }
    return true;
}

static void list_tasks(Job *job)
{
    job->listed = (ListedTask){.kind = &task_kinds[job->spec.kind].whole,
                               .subject = job,
                               .task = &job->task,
                               .opaque_id = job->spec.opaque_id};
    tasks_enter(job->node->tasks, &job->listed);
    if (job->slices.len == 1)
        return;
    VEC_FOR_EACH(slice, &job->slices) {
        slice->listed = (ListedTask){.kind = &task_kinds[job->spec.kind].slice,
                                     .subject = slice,
                                     .task = &slice->task,
                                     .parent = job->listed.id,
                                     .opaque_id = job->spec.opaque_id};
        tasks_enter(job->node->tasks, &slice->listed);
    }
}

/* Documents written back would lose their hidden fields. */
static bool check_sees_all(Job *job, Error *err)
{
    Arena *arena = job->task.arena;
    VEC_FOR_EACH(shard, &job->snapshot) {
        Veil veil = veil_of(job->node, shard->meta, &job->task, arena);
        if (!veil_forbid(&veil, "an update by query", err))
            return false;
    }
    return true;
}

static bool open_remote(Job *job, Error *err)
{
    const JobSpec *spec = &job->spec;
    Buf names = {0};
    VEC_FOR_EACH(name, &spec->target.indices)
        buf_format(&names, "%s%.*s", names.len ? "," : "", STR_ARG(*name));
    job->feed = feed_create(spec->remote, buf_move_to_arena(&names, job->task.arena),
                            &job->node->settings, job->task.arena, err);
    return job->feed != NULL;
}

bool job_open(Job *job, const JobSpec *spec, Error *err)
{
    Arena *arena = job->task.arena;
    job->spec = *spec;
    job->description = description_of(spec, arena);
    job->per_second = spec->per_second;
    job->allowance = spec->max_docs == ALL_DOCS ? INT64_MAX : spec->max_docs;
    job->order =
        (SearchOrder){.scope = {.request = &job->spec.search, .scrolling = true},
                      .form = spec->kind == JOB_DELETE ? HITS_AS_ADDRESSES : HITS_AS_SOURCES};
    PinSpec held = {&spec->target, spec->search.routable_query, .slicing = spec->search.slicing};
    if ((spec->script &&
         !(job->script = script_compile(spec->script, SCRIPT_FOR_UPDATE, arena, err))) ||
        !(spec->remote
              ? open_remote(job, err)
              : snapshot_hold(job->node, &held, &job->task, job->views, &job->snapshot, err)) ||
        !check_privileges(job, err) || (spec->kind == JOB_UPDATE && !check_sees_all(job, err)) ||
        (spec->kind == JOB_REINDEX && !check_destination(job, err)) ||
        !(spec->remote || search_prepare(job->node, &spec->target, &job->snapshot, &job->task,
                                         arena, &job->order, err)) ||
        !cut_slices(job, err))
        return false;
    list_tasks(job);
    return true;
}

static bool is_running(const Slice *slice)
{
    return !slice->done && !slice_is_stopped(slice);
}

static bool step_slice(void *context, size_t number, Error *err)
{
    Slice *slice = &((Job *)context)->slices.items[number];
    bool ok = !is_running(slice) || slice_step(slice, err);
    if (!is_running(slice))
        tasks_leave(&slice->listed);
    return ok;
}

static bool is_cancelled(const Job *job)
{
    VEC_FOR_EACH(slice, &job->slices)
        if (!slice_is_stopped(slice))
            return false;
    return true;
}

/* Sleeps, without a CPU slot, until the last round's documents are paid for. The last round is paid
 * for too, so that a series of small jobs keeps the pace. */
static void throttle(Job *job)
{
    pthread_mutex_lock(&job->lock);
    job->due_nanos = next_round_nanos(job);
    int64_t now = clock_nanos();
    while (now < job->due_nanos && !is_cancelled(job)) {
        struct timespec nap = {.tv_nsec = MIN(job->due_nanos - now, (int64_t)NAP_NANOS)};
        pthread_mutex_unlock(&job->lock);
        bool held = cpu_pause();
        nanosleep(&nap, NULL);
        cpu_resume(held);
        int64_t slept = clock_nanos() - now;
        now += slept;
        pthread_mutex_lock(&job->lock);
        job->throttled_nanos += slept;
        VEC_FOR_EACH(slice, &job->slices)
            slice->progress.throttled_nanos += slice->done ? 0 : slept;
    }
    job->due_nanos = 0;
    pthread_mutex_unlock(&job->lock);
}

/* The snapshot shows what its starter could read then. Writes go by what they may do now. */
static bool run_round(Job *job, Error *err)
{
    const Caller *starter = job->task.caller;
    if (!starter)
        return cpu_parallel(job->slices.len, step_slice, job, err);
    Arena *arena = arena_create(NULL);
    Warrant outer = warrant_now(), renewed = outer;
    bool ok =
        (renewed.caller = logins_renew(job->node->logins, starter, arena, err)) &&
        authorize_as_before(renewed.caller, starter, err) &&
        loans_check(&job->loans, renewed.caller, cluster_state(job->node->cluster, arena), err);
    warrant_swap(renewed);
    ok = ok && cpu_parallel(job->slices.len, step_slice, job, err);
    warrant_swap(outer);
    arena_free(arena);
    return ok;
}

static bool run_rounds(Job *job, Error *err)
{
    for (bool more = true; more;) {
        pthread_mutex_lock(&job->lock);
        job->round_nanos = clock_nanos();
        job->round_docs = 0;
        pthread_mutex_unlock(&job->lock);
        if (!run_round(job, err))
            return false;
        if (job->failure_status || job->timed_out || job->allowance == 0)
            break;
        throttle(job);
        more = false;
        VEC_FOR_EACH(slice, &job->slices)
            more |= is_running(slice);
    }
    return true;
}

static void refresh_written(Job *job)
{
    Arena *scratch = arena_create_child(job->task.arena);
    VEC_FOR_EACH(entry, &job->written) {
        Error err;
        Index *index = node_index(job->node, entry->key, scratch, &err);
        if (!index)
            continue;
        const IndexMeta *meta = index_meta(index, scratch);
        Survey survey = node_survey(job->node, (IndexMetaList){&meta, 1, 1},
                                    &(SurveyRequest){.steps = SURVEY_REFRESH}, NULL, scratch);
        if (survey_check(&survey, &err))
            continue;
        pthread_mutex_lock(&job->lock);
        job_note_failure(job, entry->key, STR_NONE, &err);
        pthread_mutex_unlock(&job->lock);
    }
    arena_free(scratch);
}

static bool run(Job *job, Error *err)
{
    bool ok = run_rounds(job, err);
    arena_free(job->views);
    refresh_written(job);
    return ok;
}

bool job_run(Job *job, JsonWriter *out, int *status, Error *err)
{
    if (!run(job, err))
        return false;
    *status = MAX(job->failure_status, job->timed_out ? 408 : 200);
    job_write_response(job, true, out);
    return true;
}

static void run_detached(void *subject)
{
    Job *job = subject;
    Error err;
    JsonWriter response = {0};
    bool ok = run(job, &err);
    if (ok)
        job_write_response(job, false, &response);
    task_result_store(job->node, job->listed.id, buf_str(&response.buf), ok ? NULL : &err);
    buf_free(&response.buf);
    job_free(job);
}

bool job_detach(Job *job, int64_t *id, Error *err)
{
    *id = job->listed.id;
    return tasks_spawn(job->node->tasks, run_detached, job, err);
}
