/* Finding a shard's primary, here or elsewhere. */
#include "base/cpu.h"
#include "cluster/resolve.h"
#include "node/copy/primary_state.h"

enum { POLL_MILLIS = 20 };

/* With a reference, or NULL. */
static Primary *current_primary(LocalCopy *copy)
{
    pthread_mutex_lock(&copy->index->lock);
    Primary *primary = copy->primary;
    if (primary)
        atomic_fetch_add(&primary->references, 1);
    pthread_mutex_unlock(&copy->index->lock);
    return primary;
}

static Primary *enter_primary(LocalCopy *copy, int64_t after_term, Arena *holder, bool *exists)
{
    Primary *primary = current_primary(copy);
    *exists = primary != NULL;
    bool entered = primary && primary->term > after_term && primary_enter(primary, holder);
    if (primary)
        primary_release(primary);
    return entered ? primary : NULL;
}

/* False if no copy is left that could lead without help. */
static bool may_get_primary(LocalCopy *copy, const ShardRoute *route, Error *err)
{
    Index *index = copy->index;
    const Copy *failed = NULL;
    VEC_FOR_EACH(other, &route->copies) {
        bool is_own = str_is(other->node, index->node->id);
        if (other->in_sync && !is_own && !other->failed_session.len)
            return true;
        failed = other->in_sync && !is_own ? other : failed;
    }
    pthread_mutex_lock(&index->lock);
    bool has_failed = copy->failure != NULL;
    if (has_failed)
        *err = *copy->failure;
    pthread_mutex_unlock(&index->lock);
    if (!has_failed && failed) {
        error_set(err, ERR_SHARD_UNAVAILABLE, "%.*s", STR_ARG(failed->failure));
        error_locate(err, index->name, copy->number);
    }
    return !has_failed && !failed;
}

typedef enum Outcome { FOUND, NOT_YET, NEVER } Outcome;

static Outcome look(LocalCopy *copy, PrimaryWait wait, Arena *holder, Arena *scratch,
                    PrimaryPlace *place, Error *err)
{
    Index *index = copy->index;
    const ShardRoute *route = index_route(index, copy->number, scratch);
    const Members *members = cluster_state(index->node->cluster, scratch)->members;
    const Copy *active = route_active_primary(route, members);
    int copies = route_count_active(route, members);
    bool exists;
    if (copies >= wait.least_copies || wait.least_copies <= 1) {
        Primary *local = enter_primary(copy, wait.after_term, holder, &exists);
        *place = (PrimaryPlace){local, str_from(index->node->id), local ? local->term : route->term,
                                route->revision};
        if (local)
            return FOUND;
        if (active && route->term > wait.after_term && !str_is(active->node, index->node->id)) {
            place->node = arena_copy_str(holder, active->node);
            return FOUND;
        }
    }
    if (index->unlisted)
        return error_index_not_found(err, index->name), NEVER;
    if (!may_get_primary(copy, route, err))
        return NEVER;
    if (active && copies < wait.least_copies)
        error_set(err, ERR_UNAVAILABLE_SHARDS,
                  "[%.*s][%d] Not enough active copies to meet shard count of [%d] (have %d, "
                  "needed %d)",
                  STR_ARG(index->name), copy->number, wait.least_copies, copies, wait.least_copies);
    else
        error_set(err, ERR_UNAVAILABLE_SHARDS, "[%.*s][%d] primary shard is not active",
                  STR_ARG(index->name), copy->number);
    error_locate(err, index->name, copy->number);
    return NOT_YET;
}

static bool await_change(Index *index, PrimaryWait wait, Error *err)
{
    if (clock_millis() >= wait.until_millis || index->node->stopping)
        return false;
    bool held = cpu_pause();
    pthread_mutex_lock(&index->lock);
    timed_condition_wait(&index->changed, &index->lock,
                         MIN(clock_millis() + POLL_MILLIS, wait.until_millis));
    pthread_mutex_unlock(&index->lock);
    cpu_resume(held);
    return !wait.task || task_check(wait.task, err);
}

bool index_locate_primary(Index *index, int number, PrimaryWait wait, Arena *holder,
                          PrimaryPlace *place, Error *err)
{
    LocalCopy *copy = &index->copies[number];
    bool exists;
    Primary *local =
        wait.least_copies <= 1 ? enter_primary(copy, wait.after_term, holder, &exists) : NULL;
    if (local) {
        *place = (PrimaryPlace){local, str_from(index->node->id), local->term, 0};
        return true;
    }
    Arena *scratch = arena_create(NULL);
    Outcome outcome;
    while ((outcome = look(copy, wait, holder, scratch, place, err)) == NOT_YET &&
           await_change(index, wait, err))
        arena_reset(scratch);
    arena_free(scratch);
    return outcome == FOUND;
}

Shard *index_latest_shard(Index *index, int number, Arena *holder, Error *err)
{
    LocalCopy *copy = &index->copies[number];
    bool exists;
    Primary *primary = enter_primary(copy, 0, holder, &exists);
    if (primary)
        return primary_confirm(primary, err) ? primary->shard : NULL;
    /* The only copy in sync needs no term to be read, as when a full disk cannot record one. */
    const ShardRoute *route = index_route(index, number, holder);
    const Copy *own = route_copy_on(route, str_from(index->node->id));
    if (!exists && own && own->in_sync && route_count_in_sync(route) == 1)
        return index_shard(index, number, holder, err);
    error_set(err, ERR_NOT_PRIMARY, "node [%.*s] does not have the primary of [%.*s][%d]",
              STR_ARG(index->node->name), STR_ARG(index->name), number);
    error_locate(err, index->name, number);
    return NULL;
}

void node_drain_primaries(Node *node)
{
    Arena *scratch = arena_create(NULL);
    const ClusterState *state = cluster_state(node->cluster, scratch);
    VEC(Primary *) draining = {0};
    for (size_t at = 0; state->members->len > 1 && at < state->len; at++) {
        Index *index = index_list_hold(node, state->items[at]->name, scratch);
        for (int number = 0; index && number < index->shard_count; number++) {
            Primary *primary = current_primary(&index->copies[number]);
            if (!primary)
                continue;
            primary_admit(primary, false);
            vec_push(scratch, &draining, primary);
        }
    }
    int64_t until_millis = clock_millis() + DRAIN_MILLIS;
    VEC_FOR_EACH(primary, &draining) {
        primary_await_idle(*primary, until_millis);
        primary_release(*primary);
    }
    arena_free(scratch);
}
