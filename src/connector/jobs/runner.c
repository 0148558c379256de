#include "connector/jobs/runner.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/wait.h"
#include "connector/jobs/attempt.h"
#include "connector/jobs/job.h"
#include "connector/jobs/schedule.h"
#include "node/steward.h"

enum {
    BUSY_MILLIS = 100,
    RETRY_MILLIS = 1000,
    CLOCK_CHECK_MILLIS = 60 * 1000, /* The time of day may be set while we wait for one. */
    IDLE_MILLIS = 24 * 60 * 60 * 1000,
    SUSPEND_MILLIS = 3000,
};

struct JobRunner {
    Node *node;
    Errands threads;
    pthread_mutex_t lock;
    pthread_cond_t attempt_ended;
    bool stopping;
    VEC(Attempt *) attempts;
};

typedef struct Worker {
    JobRunner *runner;
    Attempt *attempt;
} Worker;

/* The jobs of a lane run one at a time, oldest first. */
static Str lane_of(const Json *job, Arena *arena)
{
    return arena_format(arena, "%d%.*s", job_type(job) == SYNC_ACCESS_CONTROL,
                        STR_ARG(job_connector_id(job)));
}

static void work(void *subject)
{
    Worker worker = *(Worker *)subject;
    free(subject);
    JobRunner *runner = worker.runner;
    attempt_run(worker.attempt);
    pthread_mutex_lock(&runner->lock);
    size_t at = 0;
    while (runner->attempts.items[at] != worker.attempt)
        at++;
    runner->attempts.items[at] = runner->attempts.items[--runner->attempts.len];
    pthread_cond_broadcast(&runner->attempt_ended);
    pthread_mutex_unlock(&runner->lock);
    attempt_free(worker.attempt);
}

static void launch(JobRunner *runner, Attempt *attempt)
{
    Worker *worker = memory_new(Worker);
    *worker = (Worker){runner, attempt};
    pthread_mutex_lock(&runner->lock);
    if (runner->stopping)
        attempt_suspend(attempt);
    vec_push(NULL, &runner->attempts, attempt);
    pthread_mutex_unlock(&runner->lock);
    errand_start(&runner->threads, work, worker);
}

/* An attempt whose job has just been settled is about to end, and a new job need not wait a tick
 * for that. */
static void await_settled(JobRunner *runner, const ClusterState *state)
{
    int64_t until = clock_millis() + BUSY_MILLIS;
    for (size_t i = 0; i < runner->attempts.len && clock_millis() < until;) {
        const Definition *job =
            definitions_find(state->definitions[DEFINITION_SYNC_JOB],
                             json_get_text(attempt_job(runner->attempts.items[i]), "id"));
        if (job && job_is_running(job->body))
            i++;
        else
            timed_condition_wait(&runner->attempt_ended, &runner->lock, until);
    }
}

/* Marks the lanes that this node's attempts hold, and returns how many more it may start. */
static int64_t review_attempts(JobRunner *runner, const ClusterState *state, Arena *scratch,
                               StrMap *lanes)
{
    int64_t most = node_setting_int(runner->node, &setting_connector_jobs);
    pthread_mutex_lock(&runner->lock);
    VEC_FOR_EACH(attempt, &runner->attempts)
        attempt_check_stop(*attempt);
    await_settled(runner, state);
    VEC_FOR_EACH(attempt, &runner->attempts)
        str_map_put(scratch, lanes, lane_of(attempt_job(*attempt), scratch), runner);
    int64_t room = runner->stopping ? 0 : most - (int64_t)runner->attempts.len;
    pthread_mutex_unlock(&runner->lock);
    return room;
}

/* Returns how long it may sleep. */
static int64_t dispatch(JobRunner *runner, const ClusterState *state, Arena *scratch)
{
    Node *node = runner->node;
    StrMap lanes = {0};
    int64_t room = review_attempts(runner, state, scratch, &lanes);
    int64_t sleep = lanes.len ? BUSY_MILLIS : IDLE_MILLIS;
    JobList jobs = jobs_in_order(state, true, scratch);
    VEC_FOR_EACH(job, &jobs) {
        Str lane = lane_of(*job, scratch);
        if (!job_is_local(*job) || str_map_get(&lanes, lane))
            continue;
        str_map_put(scratch, &lanes, lane, runner);
        int64_t from_millis, now = clock_epoch_millis();
        if (!job_is_claimable(node, *job, state->members, &from_millis))
            continue;
        sleep = MIN(sleep, from_millis > now ? MIN(from_millis - now, RETRY_MILLIS) : RETRY_MILLIS);
        if (from_millis > now || room <= 0 || !node_holds_lease(node))
            continue;
        Attempt *attempt;
        Error err;
        if (!attempt_claim(node, json_get_text(*job, "id"), &attempt, &err))
            log_warn("cannot claim job [%.*s]: %s", STR_ARG(json_get_text(*job, "id")), err.reason);
        if (attempt)
            launch(runner, attempt);
        room -= attempt != NULL;
    }
    return sleep;
}

static int64_t serve_schedules(Node *node, const ClusterState *state)
{
    if (!str_is(state->members->leader_session, node->session))
        return IDLE_MILLIS;
    if (!node_holds_lease(node))
        return RETRY_MILLIS;
    int64_t next = schedules_serve(node, state);
    return next == INT64_MAX ? IDLE_MILLIS : MIN(next - clock_epoch_millis(), CLOCK_CHECK_MILLIS);
}

static void run_forever(void *subject)
{
    JobRunner *runner = subject;
    Node *node = runner->node;
    while (!node->leaving) {
        Arena *scratch = arena_create(NULL);
        int64_t seen = cluster_revision(node->cluster);
        const ClusterState *state = cluster_state(node->cluster, scratch);
        int64_t sleep = dispatch(runner, state, scratch);
        int64_t until_schedule = serve_schedules(node, state);
        arena_free(scratch);
        cluster_await_revision(node->cluster, seen + 1, MIN(sleep, until_schedule));
    }
}

JobRunner *job_runner_start(Node *node)
{
    JobRunner *runner = memory_new(JobRunner);
    *runner = (JobRunner){node, ERRANDS_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};
    timed_condition_init(&runner->attempt_ended);
    errand_start(&runner->threads, run_forever, runner);
    return runner;
}

void job_runner_suspend(JobRunner *runner)
{
    int64_t until = clock_millis() + SUSPEND_MILLIS;
    pthread_mutex_lock(&runner->lock);
    runner->stopping = true;
    VEC_FOR_EACH(attempt, &runner->attempts)
        attempt_suspend(*attempt);
    while (runner->attempts.len && clock_millis() < until)
        timed_condition_wait(&runner->attempt_ended, &runner->lock, until);
    pthread_mutex_unlock(&runner->lock);
}

void job_runner_stop(JobRunner *runner)
{
    errands_await(&runner->threads);
    pthread_cond_destroy(&runner->attempt_ended);
    pthread_mutex_destroy(&runner->lock);
    free(runner->attempts.items);
    free(runner);
}
