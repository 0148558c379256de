#include "base/cpu.h"
#include "base/memory.h"
#include "cluster/resolve.h"
#include "node/copy/primary_state.h"
#include "node/copy/reconcile.h"
#include "node/steward.h"
#include "shard/write.h"
#include <stdio.h>

enum { POLL_MILLIS = 100, CONFIRM_MILLIS = 10000 };

Shard *primary_shard(const Primary *primary)
{
    return primary->shard;
}

bool primary_leads(const Primary *primary, const ShardRoute *route)
{
    return route->term == primary->term && str_is(route->primary, primary->id) &&
           str_is(route->session, primary->node->session);
}

Checkpoints primary_public_checkpoints(const Primary *primary)
{
    int64_t global = MIN(primary->checkpoints.global, primary->synced);
    /* Should a follower take over, this copy will ask it for what comes after `global`. */
    return (Checkpoints){global, INT64_MAX, MIN(primary->checkpoints.wanted, global + 1)};
}

void primary_advance(Primary *primary)
{
    if (primary->ended)
        return;
    Checkpoints next = CHECKPOINTS_ALONE;
    VEC_FOR_EACH(slot, &primary->followers) {
        const Follower *follower = *slot;
        if (follower->retired)
            continue;
        next.global = follower->required ? MIN(next.global, follower->synced) : next.global;
        next.needed = follower->holds_log ? MIN(next.needed, follower->lacks_from) : next.needed;
        next.wanted = MIN(next.wanted, follower->lacks_from);
    }
    /* A copy that is joining has all of this before it is in the set. */
    next.global = MAX(next.global, primary_public_checkpoints(primary).global);
    if (memcmp(&next, &primary->checkpoints, sizeof next) != 0)
        shard_set_checkpoints(primary->shard, next);
    primary->checkpoints = next;
    VEC_FOR_EACH(follower, &primary->followers)
        follower_wake(*follower);
    if (primary->waiters)
        pthread_cond_broadcast(&primary->progressed);
}

void primary_end_term(Primary *primary)
{
    primary->ended = true;
    primary->task.cancelled = true;
    pthread_cond_broadcast(&primary->progressed);
    pthread_cond_broadcast(&primary->wanted);
}

static Follower *find_follower(const Primary *primary, Str id)
{
    VEC_FOR_EACH(follower, &primary->followers)
        if (str_is(id, (*follower)->id))
            return *follower;
    return NULL;
}

static void follow_copy(Primary *primary, const Copy *copy, const Member *member)
{
    Follower *follower = find_follower(primary, copy->id);
    if (!follower) {
        follower = memory_new(Follower);
        *follower = (Follower){.primary = primary, .synced = -1};
        snprintf(follower->id, sizeof follower->id, "%.*s", STR_ARG(copy->id));
        snprintf(follower->node, sizeof follower->node, "%.*s", STR_ARG(copy->node));
        vec_push(NULL, &primary->followers, follower);
    }
    /* A restart has cost it its checkpoints, without which it can neither flush nor trim. */
    if (member && !str_is(member->session, follower->session)) {
        snprintf(follower->session, sizeof follower->session, "%.*s", STR_ARG(member->session));
        follower->connected = false;
    }
    /* It has taken itself out, having failed. */
    if (follower->in_sync && !copy->in_sync)
        follower->required = follower->connected = false;
    follower->in_sync = copy->in_sync;
    follower->required |= copy->in_sync;
}

static void follow_copies(Primary *primary, const ShardRoute *route)
{
    Arena *scratch = arena_create(NULL);
    const Members *members = cluster_state(primary->node->cluster, scratch)->members;
    primary->route_revision = route->revision;
    VEC_FOR_EACH(copy, &route->copies)
        if (!str_is(copy->id, primary->id))
            follow_copy(primary, copy, members_find(members, copy->node));
    arena_free(scratch);
    size_t kept = 0;
    VEC_FOR_EACH(slot, &primary->followers) {
        Follower *follower = *slot;
        follower->retired |= !route_copy(route, str_from(follower->id));
        if (follower->retired && !follower->running && !follower->queued)
            follower_free(follower);
        else
            primary->followers.items[kept++] = follower;
    }
    primary->followers.len = kept;
}

void primary_follow_route(Primary *primary)
{
    Arena *scratch = arena_create(NULL);
    pthread_mutex_lock(&primary->lock);
    /* Read under the lock, so that an older route never follows a newer. */
    const ShardRoute *route = index_route(primary->copy->index, primary->copy->number, scratch);
    if (primary_leads(primary, route))
        follow_copies(primary, route);
    else
        primary_end_term(primary);
    primary_advance(primary);
    pthread_mutex_unlock(&primary->lock);
    arena_free(scratch);
}

Primary *primary_start(LocalCopy *copy, const ShardRoute *route)
{
    Primary *primary = memory_new(Primary);
    *primary = (Primary){.copy = copy,
                         .node = copy->index->node,
                         .shard = copy->shard,
                         .term = route->term,
                         .references = 1,
                         .admits = true,
                         .position = shard_position(copy->shard, NULL),
                         .checkpoints = shard_checkpoints(copy->shard)};
    memcpy(primary->id, copy->id, sizeof primary->id);
    task_begin(&primary->task, NULL, INT64_MAX);
    pthread_mutex_init(&primary->lock, NULL);
    timed_condition_init(&primary->progressed);
    timed_condition_init(&primary->wanted);
    Error failure; /* It is the shard's, and its writes will meet it. */
    primary->synced = shard_sync(copy->shard, &failure) ? primary->position : -1;
    shard_lead(copy->shard, route->term);
    follow_copies(primary, route);
    VEC_FOR_EACH(follower, &primary->followers)
        if ((*follower)->in_sync && primary->checkpoints.global != INT64_MAX)
            (*follower)->synced = MIN(primary->checkpoints.global, primary->position);
    return primary;
}

void primary_release(Primary *primary)
{
    if (atomic_fetch_sub(&primary->references, 1) != 1)
        return;
    VEC_FOR_EACH(follower, &primary->followers)
        follower_free(*follower);
    free(primary->followers.items);
    task_end(&primary->task);
    pthread_cond_destroy(&primary->wanted);
    pthread_cond_destroy(&primary->progressed);
    pthread_mutex_destroy(&primary->lock);
    free(primary);
}

static bool is_in_use(const Primary *primary)
{
    VEC_FOR_EACH(follower, &primary->followers)
        if ((*follower)->running)
            return true;
    return primary->users > 0;
}

void primary_stop(Primary *primary)
{
    bool held = cpu_pause();
    pthread_mutex_lock(&primary->lock);
    primary_end_term(primary);
    while (is_in_use(primary))
        pthread_cond_wait(&primary->progressed, &primary->lock);
    if (primary->followers.len)
        shard_set_checkpoints(primary->shard, primary_public_checkpoints(primary));
    pthread_mutex_unlock(&primary->lock);
    cpu_resume(held);
    primary_release(primary);
}

static void leave(void *context)
{
    Primary *primary = context;
    pthread_mutex_lock(&primary->lock);
    if (--primary->users == 0 && (primary->ended || !primary->admits))
        pthread_cond_broadcast(&primary->progressed);
    pthread_mutex_unlock(&primary->lock);
    primary_release(primary);
}

bool primary_enter(Primary *primary, Arena *holder)
{
    pthread_mutex_lock(&primary->lock);
    bool admitted = primary->admits && !primary->ended;
    primary->users += admitted;
    pthread_mutex_unlock(&primary->lock);
    if (admitted) {
        atomic_fetch_add(&primary->references, 1);
        arena_defer(holder, leave, primary);
    }
    return admitted;
}

void primary_admit(Primary *primary, bool admits)
{
    pthread_mutex_lock(&primary->lock);
    primary->admits = admits;
    pthread_mutex_unlock(&primary->lock);
}

bool primary_await_idle(Primary *primary, int64_t until_millis)
{
    pthread_mutex_lock(&primary->lock);
    while (primary->users > 0 && clock_millis() < until_millis)
        timed_condition_wait(&primary->progressed, &primary->lock, until_millis);
    bool is_idle = primary->users == 0;
    pthread_mutex_unlock(&primary->lock);
    return is_idle;
}

bool primary_is_secure(Primary *primary)
{
    int64_t revision = primary->route_revision;
    return revision > primary->offered_revision && node_is_member_since(primary->node, revision);
}

/* What a waiter needs of every required follower. */
typedef struct Goal {
    int64_t seq_no;
    uint64_t confirmations;
} Goal;

static Goal raise_goal(Primary *primary, bool doubts_term)
{
    pthread_mutex_lock(&primary->lock);
    primary->position = shard_position(primary->shard, NULL);
    Goal goal = {primary->position, doubts_term ? ++primary->confirmations : 0};
    if (doubts_term && primary->followers.len)
        copy_reconcile_later(primary->copy);
    VEC_FOR_EACH(follower, &primary->followers)
        follower_wake(*follower);
    pthread_mutex_unlock(&primary->lock);
    return goal;
}

void primary_ship(Primary *primary)
{
    raise_goal(primary, false);
}

static bool is_reached(const Primary *primary, Goal goal)
{
    VEC_FOR_EACH(slot, &primary->followers) {
        const Follower *follower = *slot;
        if (follower->required && !follower->retired &&
            (follower->synced < goal.seq_no || follower->confirmations < goal.confirmations))
            return false;
    }
    return true;
}

static bool give_up(const Primary *primary, ErrorKind kind, const char *why, Error *err)
{
    Str name = primary->copy->index->name;
    error_set(err, kind, "[%.*s][%d] %s, so the write may or may not have been made", STR_ARG(name),
              primary->copy->number, why);
    return error_locate(err, name, primary->copy->number);
}

/* With the lock held. */
static bool await_goal(Primary *primary, Goal goal, Task *task, int64_t until_millis, Error *err)
{
    bool ok = true;
    primary->waiters++;
    primary_advance(primary);
    while (ok && !is_reached(primary, goal)) {
        if (primary->copy->index->unlisted)
            ok = error_index_not_found(err, primary->copy->index->name);
        else if (primary->ended)
            ok = give_up(primary, ERR_NODE_LOST, "has changed its primary", err);
        else if (clock_millis() > until_millis || primary->node->stopping ||
                 (task && task->cancelled))
            ok = give_up(primary, ERR_UNAVAILABLE_SHARDS,
                         "can neither reach a replica nor have it removed", err);
        else
            timed_condition_wait(&primary->progressed, &primary->lock,
                                 clock_millis() + POLL_MILLIS);
    }
    primary->waiters--;
    return ok;
}

bool primary_await_copies(Primary *primary, Task *task, int64_t until_millis, Arena *arena,
                          StrList *replicas, Error *err)
{
    Goal goal = raise_goal(primary, !primary_is_secure(primary));
    *replicas = (StrList){0};
    if (!shard_sync(primary->shard, err))
        return false;
    pthread_mutex_lock(&primary->lock);
    primary->synced = MAX(primary->synced, goal.seq_no);
    bool ok = await_goal(primary, goal, task, until_millis, err);
    if (ok && primary->followers.len)
        replicas->items = arena_array(arena, Str, primary->followers.len);
    VEC_FOR_EACH(follower, &primary->followers)
        if (ok && (*follower)->required && !(*follower)->retired)
            replicas->items[replicas->len++] = arena_copy_str(arena, str_from((*follower)->node));
    pthread_mutex_unlock(&primary->lock);
    return ok;
}

bool primary_confirm(Primary *primary, Error *err)
{
    if (primary_is_secure(primary))
        return true;
    Goal goal = {-1, raise_goal(primary, true).confirmations};
    bool held = cpu_pause();
    pthread_mutex_lock(&primary->lock);
    bool ok = await_goal(primary, goal, NULL, clock_millis() + CONFIRM_MILLIS, err);
    pthread_mutex_unlock(&primary->lock);
    cpu_resume(held);
    return ok || error_set(err, ERR_NOT_PRIMARY, "[%.*s][%d] cannot confirm that it is the primary",
                           STR_ARG(primary->copy->index->name), primary->copy->number);
}
