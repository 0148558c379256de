#include "node/lifecycle/runner.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/log.h"
#include "base/map.h"
#include "base/memory.h"
#include "node/lifecycle/schedule.h"
#include "node/lifecycle/steps.h"
#include "node/node.h"
#include "node/steward.h"

enum { NANOS_IN_SECOND = 1000 * NANOS_PER_MILLI };

struct LifecycleRunner {
    Node *node;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken, stopping;
    Arena *arena;    /* Holds `failures`. */
    StrMap failures; /* Of Error, by the id of the index. */
    LifecycleRuns runs;
};

static bool node_is_stopping(void *node)
{
    return ((Node *)node)->stopping;
}

static bool advance(Node *node, Str index, Error *err)
{
    Task task;
    node_begin_task(node, &task);
    task.abandoned = node_is_stopping;
    task.abandoned_context = node;
    cpu_acquire();
    bool ok = lifecycle_advance(node, index, &task, err);
    cpu_release();
    task_end(&task);
    return ok;
}

static void run_once(LifecycleRunner *runner, int64_t since_last_nanos)
{
    Node *node = runner->node;
    Arena *scratch = arena_create(NULL), *kept = arena_create(NULL);
    const ClusterState *state = cluster_state(node->cluster, scratch);
    StrMap failures = {0};
    int64_t start = clock_nanos();
    for (size_t i = 0; i < state->len && !node->stopping && node_is_leader(node); i++) {
        const IndexMeta *meta = state->items[i];
        Error err;
        if (manager_of(cluster_state_owner(state, meta->name), &meta->settings) == MANAGER_NONE ||
            advance(node, meta->name, &err))
            continue;
        const Error *earlier = str_map_get(&runner->failures, meta->uuid);
        if (!earlier || strcmp(earlier->reason, err.reason) != 0)
            log_warn("[%.*s] cannot advance in its lifecycle: %s", STR_ARG(meta->name), err.reason);
        str_map_put(kept, &failures, arena_copy_str(kept, meta->uuid),
                    arena_copy(kept, &err, sizeof err));
    }
    arena_free(scratch);
    pthread_mutex_lock(&runner->lock);
    arena_free(runner->arena);
    runner->arena = kept;
    runner->failures = failures;
    runner->runs =
        (LifecycleRuns){runner->runs.count + 1, (clock_nanos() - start) / NANOS_PER_MILLI,
                        since_last_nanos / NANOS_PER_MILLI};
    pthread_mutex_unlock(&runner->lock);
}

static int64_t next_run_nanos(Node *node, int64_t last_nanos)
{
    Arena *scratch = arena_create(NULL);
    const ClusterState *state = cluster_state(node->cluster, scratch);
    bool idle = state->definitions[DEFINITION_DATA_STREAM]->len == 0 &&
                state->definitions[DEFINITION_POLICY]->len == 0;
    arena_free(scratch);
    int64_t interval = MIN(node_setting_int(node, &setting_stream_poll_interval),
                           node_setting_int(node, &setting_ilm_poll_interval));
    if (idle || interval > (NEVER - last_nanos) / NANOS_PER_MILLI)
        return NEVER;
    return last_nanos + interval * NANOS_PER_MILLI;
}

static void *poll_forever(void *subject)
{
    LifecycleRunner *runner = subject;
    int64_t started = clock_nanos(), ended = started;
    for (bool stopping = false; !stopping;) {
        int64_t next = next_run_nanos(runner->node, ended), now = clock_nanos();
        if (now >= next) {
            run_once(runner, now - started);
            started = now;
            ended = clock_nanos();
        }
        pthread_mutex_lock(&runner->lock);
        struct timespec until = {next / NANOS_IN_SECOND, next % NANOS_IN_SECOND};
        if (!runner->stopping && !runner->woken)
            pthread_cond_clockwait(&runner->changed, &runner->lock, CLOCK_MONOTONIC, &until);
        runner->woken = false;
        stopping = runner->stopping;
        pthread_mutex_unlock(&runner->lock);
    }
    return NULL;
}

void lifecycle_start(Node *node)
{
    LifecycleRunner *runner = memory_new(LifecycleRunner);
    runner->node = node;
    runner->arena = arena_create(NULL);
    pthread_mutex_init(&runner->lock, NULL);
    pthread_cond_init(&runner->changed, NULL);
    node->lifecycle = runner;
    if (pthread_create(&runner->thread, NULL, poll_forever, runner) != 0)
        abort();
}

static void raise_flag(LifecycleRunner *runner, bool *flag)
{
    pthread_mutex_lock(&runner->lock);
    *flag = true;
    pthread_cond_signal(&runner->changed);
    pthread_mutex_unlock(&runner->lock);
}

void lifecycle_wake(LifecycleRunner *runner)
{
    if (runner)
        raise_flag(runner, &runner->woken);
}

void lifecycle_stop(LifecycleRunner *runner)
{
    if (!runner)
        return;
    raise_flag(runner, &runner->stopping);
    pthread_join(runner->thread, NULL);
    runner->node->lifecycle = NULL;
    pthread_cond_destroy(&runner->changed);
    pthread_mutex_destroy(&runner->lock);
    arena_free(runner->arena);
    free(runner);
}

LifecycleReport lifecycle_own_report(LifecycleRunner *runner, Arena *arena)
{
    LifecycleReport report = {0};
    if (!runner)
        return report;
    pthread_mutex_lock(&runner->lock);
    report.runs = runner->runs;
    VEC_FOR_EACH(entry, &runner->failures)
        str_map_put(arena, &report.failures, arena_copy_str(arena, entry->key),
                    arena_copy(arena, entry->value, sizeof(Error)));
    pthread_mutex_unlock(&runner->lock);
    return report;
}
