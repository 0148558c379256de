#include "node/backup/service.h"
#include "base/clock.h"
#include "node/backup/restore/staging.h"
#include "node/backup/run.h"
#include "node/backup/schedule/runner.h"
#include "node/backup/state.h"
#include "node/steward.h"
#include <stdlib.h>

/* The time of day may be set while we wait for one. */
enum { IDLE_MILLIS = 60 * 1000, RETRY_MILLIS = 250 };

/* Returns how long it may sleep. */
static int64_t serve(Node *node, const ClusterState *state)
{
    bool leads = str_is(state->members->leader_session, node->session);
    bool has_work = !staging_tidy(node), may_commit = node_holds_lease(node);
    if (runs_have_strays(node, state, leads))
        has_work |= !may_commit || !runs_remove_strays(node, leads, schedule_note_interruption);
    int64_t due_millis = leads && may_commit ? schedule_serve(node, state) : INT64_MAX;
    has_work |= leads && !may_commit;
    return MIN(due_millis - clock_epoch_millis(), (int64_t)(has_work ? RETRY_MILLIS : IDLE_MILLIS));
}

static void run_forever(void *subject)
{
    Node *node = subject;
    while (!node->leaving) {
        Arena *scratch = arena_create(NULL);
        int64_t seen = cluster_revision(node->cluster);
        int64_t sleep = serve(node, cluster_state(node->cluster, scratch));
        arena_free(scratch);
        cluster_await_revision(node->cluster, seen + 1, MAX(sleep, 1));
    }
}

static void free_backups(void *subject)
{
    Backups *backups = subject;
    VEC_FOR_EACH(staged, &backups->staged)
        free(*staged);
    free(backups->staged.items);
    free(backups->runs.items);
    pthread_mutex_destroy(&backups->lock);
}

void backups_create(Node *node)
{
    node->backups = arena_new(node->arena, Backups);
    *node->backups = (Backups){ERRANDS_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};
    arena_defer(node->arena, free_backups, node->backups);
}

void backups_start(Node *node)
{
    errand_start(&node->backups->errands, run_forever, node);
}

void backups_stop(Node *node)
{
    errands_await(&node->backups->errands);
}
