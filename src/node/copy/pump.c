/* What a follower needs next: a greeting, more of the log, a place in the in-sync set, or to lose
 * that place so that writes can go on. */
#include "base/log.h"
#include "base/memory.h"
#include "node/copy/primary_state.h"
#include "node/copy/reconcile.h"

enum {
    LINGER_MILLIS = 20, /* A checkpoint waits this long for a write to travel with. */
    RETRY_MILLIS = 100,
    RETRY_DOUBLINGS_MAX = 6,
    /* Writes begin to wait for a recovering copy once it is this near. */
    NEAR_OPERATIONS = 5000,
    FAILURES_RECORDED_MAX = 5,
    CONFLICTS_MAX = 8,
};

void follower_free(Follower *follower)
{
    log_reader_close(follower->reader);
    free(follower);
}

static bool is_fault_of_network(const Error *err)
{
    return err->kind == ERR_NODE_UNREACHABLE || err->kind == ERR_NODE_LOST ||
           err->kind == ERR_NO_LEADER || err->kind == ERR_CANCELLED ||
           err->kind == ERR_SHARD_UNAVAILABLE;
}

/* A draft of the current route; NULL if the term has ended. */
static ShardRoute *draft_route(Primary *primary, Arena *arena, Error *err)
{
    const ShardRoute *route = index_route(primary->copy->index, primary->copy->number, arena);
    if (primary_leads(primary, route))
        return route_draft(route, arena);
    error_set(err, ERR_NOT_PRIMARY, "its term has ended");
    return NULL;
}

static bool check_store(const Primary *primary, Error *err)
{
    return cluster_store_status(primary->node->cluster).reachable_millis > 0 ||
           error_set(err, ERR_NO_LEADER, "etcd cannot be reached");
}

/* The route is written even if it seems right, which bars an earlier attempt to enter the copy. */
static bool record_expulsion(Follower *follower, const Error *cause, Error *err)
{
    Primary *primary = follower->primary;
    Arena *scratch = arena_create(NULL);
    ShardRoute *draft = draft_route(primary, scratch, err);
    Copy *copy = draft ? route_copy(draft, str_from(follower->id)) : NULL;
    if (copy) {
        copy->in_sync = false;
        copy->failures += cause && !is_fault_of_network(cause);
        copy->failure =
            cause ? arena_format(scratch, "%.*s", FAILURE_TEXT_MAX, cause->reason) : STR_NONE;
    }
    bool ok =
        draft &&
        (!copy || (check_store(primary, err) && copy_commit_route(primary->copy, draft, err)));
    arena_free(scratch);
    return ok;
}

bool follower_expel(Follower *follower, const Error *cause, Error *err)
{
    Primary *primary = follower->primary;
    pthread_mutex_lock(&primary->lock);
    bool is_in_set = follower->in_sync || follower->may_be_in_set;
    pthread_mutex_unlock(&primary->lock);
    /* A route that this node no longer follows, such as a deleted index's, conflicts for ever. */
    for (int tries = 1; is_in_set && !record_expulsion(follower, cause, err); tries++)
        if (err->kind != ERR_VERSION_CONFLICT || tries == CONFLICTS_MAX)
            return false;
    if (is_in_set)
        log_warn("[%.*s][%d] goes on without its copy on node [%s]: %s",
                 STR_ARG(primary->copy->index->name), primary->copy->number, follower->node,
                 cause ? cause->reason : "it needs files");
    follower->may_be_in_set = false;
    pthread_mutex_lock(&primary->lock);
    follower->in_sync = follower->required = false;
    primary_advance(primary);
    pthread_mutex_unlock(&primary->lock);
    return true;
}

static int64_t lag_of(const Follower *follower)
{
    return shard_position(follower->primary->shard, NULL) - log_reader_position(follower->reader);
}

static bool ship_all_so_far(Follower *follower, unsigned flags, Error *err)
{
    int64_t target = shard_position(follower->primary->shard, NULL);
    while (log_reader_position(follower->reader) < target)
        if (!follower_ship(follower, flags, err))
            return false;
    return true;
}

/* If it cannot gain on the writers, they are made to wait for it all the same. */
static bool draw_near(Follower *follower, Error *err)
{
    unsigned flags = SHIP_THROTTLED;
    for (int64_t lag = lag_of(follower), before = INT64_MAX; lag > NEAR_OPERATIONS && lag < before;
         lag = lag_of(follower)) {
        if (!ship_all_so_far(follower, flags, err))
            return false;
        before = flags ? INT64_MAX : lag - lag / 8;
        flags = 0;
    }
    return true;
}

static void pause_follower(Follower *follower)
{
    Primary *primary = follower->primary;
    unsigned doublings = MIN(follower->failures, (unsigned)RETRY_DOUBLINGS_MAX);
    pthread_mutex_lock(&primary->lock);
    follower->resume_millis = clock_millis() + ((int64_t)RETRY_MILLIS << doublings);
    pthread_mutex_unlock(&primary->lock);
    copy_reconcile_later(primary->copy);
}

/* The route is read before the last shipment, so a failure that the copy reports wins. */
static bool enter_set(Follower *follower, Arena *scratch, Error *err)
{
    Primary *primary = follower->primary;
    ShardRoute *draft = draft_route(primary, scratch, err);
    if (!draft || !ship_all_so_far(follower, 0, err) ||
        !follower_ship(follower, SHIP_LAST_OF_RECOVERY, err))
        return false;
    Copy *copy = route_copy(draft, str_from(follower->id));
    if (copy) {
        *copy = (Copy){copy->id, copy->node, .in_sync = true, .replaces = copy->replaces};
        follower->may_be_in_set = true;
        if (copy_commit_route(primary->copy, draft, err))
            follower->failures = 0;
        else if (err->kind != ERR_VERSION_CONFLICT)
            pause_follower(follower);
    }
    primary_follow_route(primary);
    return true;
}

static bool join(Follower *follower, bool is_required, Error *err)
{
    Primary *primary = follower->primary;
    if (!is_required && !draw_near(follower, err))
        return false;
    if (!check_store(primary, err)) {
        pause_follower(follower);
        return follower_ship(follower, 0, err);
    }
    pthread_mutex_lock(&primary->lock);
    follower->required = true;
    primary_advance(primary);
    pthread_mutex_unlock(&primary->lock);
    Arena *scratch = arena_create(NULL);
    bool ok = enter_set(follower, scratch, err);
    arena_free(scratch);
    return ok;
}

static bool take_step(Follower *follower, bool is_connected, Error *err)
{
    if (!is_connected && !follower_connect(follower, err))
        return false;
    pthread_mutex_lock(&follower->primary->lock);
    bool joins = !follower->in_sync && clock_millis() >= follower->resume_millis;
    bool is_required = follower->required;
    pthread_mutex_unlock(&follower->primary->lock);
    return joins ? join(follower, is_required, err) : follower_ship(follower, 0, err);
}

static void settle_failure(Follower *follower, bool was_connected, const Error *cause)
{
    Primary *primary = follower->primary;
    log_reader_close(follower->reader); /* It would keep a trimmed file's space. */
    follower->reader = NULL;
    pthread_mutex_lock(&primary->lock);
    follower->connected = follower->holds_log = false;
    if (cause->kind == ERR_NOT_PRIMARY)
        primary_end_term(primary);
    bool holds_up = follower->required && follower_is_behind(follower);
    bool is_recovering = !follower->required, is_over = primary->ended || follower->retired;
    primary_advance(primary);
    pthread_mutex_unlock(&primary->lock);
    /* A copy that has restarted, or whose connection broke, may need no more than a greeting. */
    if (is_over || was_connected)
        return;
    Error err;
    bool is_its_fault = !is_fault_of_network(cause);
    if (is_its_fault && is_recovering && follower->failures < FAILURES_RECORDED_MAX) {
        log_warn("[%.*s][%d] cannot recover on node [%s]: %s", STR_ARG(primary->copy->index->name),
                 primary->copy->number, follower->node, cause->reason);
        record_expulsion(follower, cause, &err);
    }
    follower->failures += is_its_fault;
    pause_follower(follower);
    if (!holds_up || follower_expel(follower, cause, &err))
        return;
    primary_follow_route(primary);
    pthread_mutex_lock(&primary->lock);
    for (int64_t until = clock_millis() + RETRY_MILLIS; !primary->ended && clock_millis() < until;)
        timed_condition_wait(&primary->wanted, &primary->lock, until);
    pthread_mutex_unlock(&primary->lock);
}

typedef enum Need { NEED_NOTHING, NEED_CHECKPOINTS, NEED_RECOVERY, NEED_WRITES } Need;

static bool is_member(const Follower *follower)
{
    Arena *scratch = arena_create(NULL);
    bool found = members_find(cluster_state(follower->primary->node->cluster, scratch)->members,
                              str_from(follower->node));
    arena_free(scratch);
    return found;
}

static Need need_of(Follower *follower)
{
    Primary *primary = follower->primary;
    if (primary->ended || follower->retired || primary->node->stopping ||
        primary->copy->index->unlisted)
        return NEED_NOTHING;
    if (follower_is_behind(follower) &&
        (follower->connected || (follower->required && primary->waiters)))
        return NEED_WRITES;
    if (!follower->connected || !follower->in_sync) {
        if (clock_millis() < follower->resume_millis)
            copy_reconcile_later(primary->copy);
        else if ((follower->required && follower_is_behind(follower)) || is_member(follower))
            return NEED_RECOVERY;
    }
    Checkpoints due = primary_public_checkpoints(primary);
    return follower->connected && memcmp(&due, &follower->told, sizeof due) != 0 ? NEED_CHECKPOINTS
                                                                                 : NEED_NOTHING;
}

/* Called with the lock held, and drops it meanwhile. */
static void step(Follower *follower)
{
    bool was_connected = follower->connected;
    pthread_mutex_unlock(&follower->primary->lock);
    Error err;
    if (!take_step(follower, was_connected, &err))
        settle_failure(follower, was_connected, &err);
    pthread_mutex_lock(&follower->primary->lock);
}

static void stop_running(Follower *follower)
{
    follower->running = false;
    follower_wake(follower);
    if (follower->primary->ended)
        pthread_cond_broadcast(&follower->primary->progressed);
}

static void run_pump(void *context)
{
    Follower *follower = context;
    Primary *primary = follower->primary;
    pthread_mutex_lock(&primary->lock);
    for (int64_t until = clock_millis() + LINGER_MILLIS; !primary->ended;) {
        Need need = need_of(follower);
        bool has_lingered = clock_millis() >= until;
        if (need == NEED_WRITES || (need == NEED_CHECKPOINTS && has_lingered)) {
            step(follower);
            until = clock_millis() + LINGER_MILLIS;
        } else if (need == NEED_RECOVERY || has_lingered) {
            break;
        } else {
            timed_condition_wait(&primary->wanted, &primary->lock, until);
        }
    }
    stop_running(follower);
    pthread_mutex_unlock(&primary->lock);
    primary_release(primary);
}

static void run_recovery(void *context)
{
    Follower *follower = context;
    Primary *primary = follower->primary;
    pthread_mutex_lock(&primary->lock);
    follower->queued = false;
    if (!follower->running && need_of(follower) == NEED_RECOVERY) {
        follower->running = true;
        step(follower);
        stop_running(follower);
    } else {
        follower_wake(follower);
    }
    pthread_mutex_unlock(&primary->lock);
    primary_release(primary);
}

/* Recoveries queue, as a node that returns may need thousands. Writes never do. */
void follower_wake(Follower *follower)
{
    Primary *primary = follower->primary;
    if (follower->running) {
        if (follower_is_behind(follower))
            pthread_cond_broadcast(&primary->wanted);
        return;
    }
    Need need = need_of(follower);
    if (need == NEED_NOTHING || (need == NEED_RECOVERY && follower->queued))
        return;
    atomic_fetch_add(&primary->references, 1);
    if (need == NEED_RECOVERY) {
        follower->queued = true;
        backlog_add(&primary->node->recovering, run_recovery, follower);
    } else {
        follower->running = true;
        errand_start(&primary->node->shipping, run_pump, follower);
    }
}
