#include "node/copy/reconcile.h"
#include "base/log.h"
#include "node/copy/primary_state.h"
#include "node/steward.h"
#include <stdio.h>

typedef struct Reconciling {
    LocalCopy *copy;
    Node *node;
    Arena *scratch;
    const ShardRoute *route;
    const Copy *own; /* In the route; NULL for none. */
} Reconciling;

bool copy_commit_route(const LocalCopy *copy, const ShardRoute *draft, Error *err)
{
    RouteEdit edit = {copy->index->name, copy->number, draft};
    return cluster_commit_routes(copy->index->node->cluster, (RouteEdits){&edit, 1, 1}, 0, err);
}

/* Whether it succeeds or meets a conflict, the changed route brings another round. */
static bool propose(const Reconciling *work, const ShardRoute *draft)
{
    Error err;
    if (cluster_store_status(work->node->cluster).reachable_millis > 0 &&
        copy_commit_route(work->copy, draft, &err))
        return true;
    copy_reconcile_later(work->copy);
    return false;
}

static bool is_primary(const Reconciling *work)
{
    return work->own && str_equals(work->route->primary, work->own->id) &&
           str_is(work->route->session, work->node->session);
}

/* Files go only once as many other copies serve as the index asks for. */
static void drop_copy(const Reconciling *work)
{
    LocalCopy *copy = work->copy;
    const Members *members = cluster_state(work->node->cluster, work->scratch)->members;
    int active = route_count_active(work->route, members);
    Error err;
    if (active > index_meta(copy->index, work->scratch)->replica_count &&
        !copy_remove_files(copy, &err))
        log_warn("the files of a moved shard stay for now: %s", err.reason);
}

static void take_identity(const Reconciling *work)
{
    LocalCopy *copy = work->copy;
    Str id = work->own ? work->own->id : STR_NONE;
    if (str_is(id, copy->id))
        return;
    copy_close(copy, false);
    copy_forget_install(copy);
    copy_set_failure(copy, NULL);
    snprintf(copy->id, sizeof copy->id, "%.*s", STR_ARG(id));
    pthread_mutex_lock(&copy->index->lock);
    copy->opening = (ShardOpening){0};
    pthread_mutex_unlock(&copy->index->lock);
}

static void open_copy(const Reconciling *work)
{
    LocalCopy *copy = work->copy;
    Error cause, failure;
    bool is_new = is_primary(work) && route_count_in_sync(work->route) == 0;
    if (is_new ? copy_create(copy, work->own->id, &cause)
               : !work->own->in_sync || copy_open(copy, work->own->id, &cause))
        return;
    Str name = copy->index->name;
    error_set(&failure, ERR_SHARD_UNAVAILABLE, "shard [%.*s][%d] could not be opened: %s",
              STR_ARG(name), copy->number, cause.reason);
    error_locate(&failure, name, copy->number);
    log_error("%s", failure.reason);
    copy->distrusted = true;
    copy_set_failure(copy, &failure);
}

static void close_if_failed(LocalCopy *copy)
{
    Error failure;
    if (!copy->shard || shard_check(copy->shard, &failure))
        return;
    copy->distrusted |= failure.kind == ERR_CORRUPT;
    copy_set_failure(copy, &failure);
    copy_close(copy, false);
}

/* The last copy in sync stays so, and waits for a restart or for a request to try again. Any other
 * leaves the set, and recovers from the primary. */
static void report_failure(const Reconciling *work)
{
    LocalCopy *copy = work->copy;
    if (copy->failure_reported) {
        if (!str_is(work->own->failed_session, work->node->session)) {
            copy_set_failure(copy, NULL);
            copy_reconcile_soon(copy);
        }
        return;
    }
    ShardRoute *draft = route_draft(work->route, work->scratch);
    Copy *own = route_copy(draft, work->own->id);
    own->failures++;
    own->failure = arena_format(work->scratch, "%.*s", FAILURE_TEXT_MAX, copy->failure->reason);
    if (route_count_in_sync(draft) > (size_t)own->in_sync)
        own->in_sync = false;
    else
        own->failed_session = str_from(work->node->session);
    if (str_equals(draft->primary, own->id) && !own->failed_session.len)
        draft->primary = draft->session = draft->successor = STR_NONE;
    else if (own->in_sync)
        draft->session = STR_NONE;
    copy->failure_reported = propose(work, draft);
}

static void start_leading(const Reconciling *work)
{
    LocalCopy *copy = work->copy;
    History history;
    shard_position(copy->shard, &history);
    if (!work->own->in_sync || work->route->term <= history_last_term(&history)) {
        ShardRoute *draft = route_draft(work->route, work->scratch);
        *route_primary(draft) =
            (Copy){.id = work->own->id, .node = work->own->node, .in_sync = true};
        draft->term = MAX(draft->term, history_last_term(&history) + 1);
        propose(work, draft);
        return;
    }
    copy->link = 0;
    Primary *primary = primary_start(copy, work->route);
    pthread_mutex_lock(&copy->index->lock);
    copy->primary = primary;
    pthread_cond_broadcast(&copy->index->changed);
    pthread_mutex_unlock(&copy->index->lock);
}

/* No write is under way when the term ends, so none has an unknown outcome. False if there is
 * nobody to hand over to. */
static bool hand_over(const Reconciling *work)
{
    Primary *primary = work->copy->primary;
    const Members *members = cluster_state(work->node->cluster, work->scratch)->members;
    const Copy *successor = route_copy(work->route, work->route->successor);
    if (!successor || successor == work->own || !copy_is_active(successor, members))
        return false;
    ShardRoute *draft = route_draft(work->route, work->scratch);
    route_promote(draft, successor, members_find(members, successor->node)->session);
    primary_admit(primary, false);
    if (primary_await_idle(primary, clock_millis() + DRAIN_MILLIS)) {
        primary->offered_revision = draft->revision;
        if (propose(work, draft))
            return true;
    }
    primary_admit(primary, true);
    copy_reconcile_later(work->copy);
    return true;
}

/* Writing the route as it is bars any change that is still on its way. */
static void secure_term(const Reconciling *work)
{
    if (work->route->copies.len > 1 && node_holds_lease(work->node) &&
        !primary_is_secure(work->copy->primary))
        propose(work, work->route);
}

static void follow_route(const Reconciling *work)
{
    LocalCopy *copy = work->copy;
    close_if_failed(copy);
    if (copy->primary && !primary_leads(copy->primary, work->route))
        copy_step_down(copy);
    take_identity(work);
    if (!work->own) {
        drop_copy(work);
        return;
    }
    if (!copy->shard && !copy->failure)
        open_copy(work);
    if (copy->failure) {
        report_failure(work);
        return;
    }
    if (copy->shard && !copy->primary && is_primary(work))
        start_leading(work);
    if (copy->primary) {
        primary_follow_route(copy->primary);
        if (!hand_over(work))
            secure_term(work);
    }
}

void copy_reconcile(LocalCopy *copy)
{
    Reconciling work = {.copy = copy, .node = copy->index->node, .scratch = arena_create(NULL)};
    work.route = index_route(copy->index, copy->number, work.scratch);
    work.own = route_copy_on(work.route, str_from(work.node->id));
    if (!copy->index->unlisted && !work.node->stopping && work.route->revision)
        follow_route(&work);
    arena_free(work.scratch);
}

static void reconcile_queued(void *context)
{
    LocalCopy *copy = context;
    copy_take_turn(copy);
    copy->queued = false;
    copy_reconcile(copy);
    copy_end_turn(copy);
    index_release(copy->index);
}

void copy_reconcile_soon(LocalCopy *copy)
{
    if (atomic_exchange(&copy->queued, true))
        return;
    index_retain(copy->index);
    backlog_add(&copy->index->node->reconciling, reconcile_queued, copy);
}

void copy_reconcile_later(LocalCopy *copy)
{
    copy->wants_retry = true;
    copy->index->node->copies_want_retry = true;
}

void node_retry_copies(Node *node)
{
    if (!atomic_exchange(&node->copies_want_retry, false))
        return;
    pthread_mutex_lock(&node->indices_lock);
    VEC_FOR_EACH(index, &node->indices)
        for (int number = 0; number < (*index)->shard_count; number++)
            if (atomic_exchange(&(*index)->copies[number].wants_retry, false))
                copy_reconcile_soon(&(*index)->copies[number]);
    pthread_mutex_unlock(&node->indices_lock);
}
