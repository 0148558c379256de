#include "base/cpu.h"
#include "base/random.h"
#include "base/wait.h"
#include "cluster/cluster_internal.h"
#include "cluster/keys.h"

enum { FOLLOW_MILLIS = 5000 };

static void publish(Cluster *cluster, ClusterState *next)
{
    ClusterState *previous = cluster->state;
    ClusterListener listener = cluster->listener;
    if (listener.prepare)
        listener.prepare(listener.context, next);
    pthread_mutex_lock(&cluster->state_lock);
    cluster->state = next;
    pthread_mutex_unlock(&cluster->state_lock);
    if (listener.follow)
        listener.follow(listener.context, previous, next);
    cluster_state_release(previous);
}

static void on_news(void *context, const StoreNews *news)
{
    Cluster *cluster = context;
    const StoreEntry *lock = news->is_whole ? &(StoreEntry){0} : NULL;
    bool changes_state = news->is_whole;
    pthread_mutex_lock(&cluster->news_lock);
    VEC_FOR_EACH(entry, &news->entries) {
        if (str_equals(entry->key, LOCK_KEY))
            lock = entry;
        else
            changes_state = true;
        if (str_equals(entry->key, CLUSTER_KEY) && entry->value.ptr && !cluster->uuid.ptr)
            cluster->uuid = arena_copy_str(cluster->arena, entry->value);
    }
    if (changes_state)
        publish(cluster, cluster_state_after(cluster->state, news, &cluster->known_indices,
                                             &cluster->unreadable));
    pthread_mutex_unlock(&cluster->news_lock);

    pthread_mutex_lock(&cluster->state_lock);
    if (lock) {
        cluster->lock_revision = lock->value.ptr ? lock->revision : 0;
        cluster->lock_is_ours = str_equals(lock->value, cluster->session);
    }
    cluster->revision = news->revision;
    pthread_cond_broadcast(&cluster->advanced);
    pthread_mutex_unlock(&cluster->state_lock);
}

static bool check_start(Cluster *cluster, bool *has_uuid, Error *err)
{
    pthread_mutex_lock(&cluster->news_lock);
    *err = cluster->unreadable;
    *has_uuid = cluster->uuid.ptr != NULL;
    pthread_mutex_unlock(&cluster->news_lock);
    return err->kind == ERR_NONE;
}

/* Of nodes that start together, the first names the cluster. */
static bool found_cluster(Cluster *cluster, Error *err)
{
    char uuid[UUID_LEN + 1];
    random_uuid(uuid);
    StoreGuard absent = {CLUSTER_KEY, 0};
    StoreEntry entry = {.key = CLUSTER_KEY, .value = str_from(uuid)};
    return cluster_commit_keys(cluster, &(StoreCommit){{&absent, 1, 1}, {&entry, 1, 1}}, err) ||
           err->kind == ERR_VERSION_CONFLICT;
}

Cluster *cluster_open(Store *store, Str session, Error *err)
{
    Arena *arena = arena_create(NULL);
    Cluster *cluster = arena_new(arena, Cluster);
    cluster->arena = arena;
    cluster->store = store;
    cluster->session = arena_copy_str(arena, session);
    cluster->state = cluster_state_edited(NULL, (IndexEdits){0});
    pthread_mutex_init(&cluster->news_lock, NULL);
    pthread_mutex_init(&cluster->state_lock, NULL);
    pthread_mutex_init(&cluster->edit_lock, NULL);
    timed_condition_init(&cluster->advanced);
    bool has_uuid;
    if (store->type->watch(store, on_news, cluster, err) && check_start(cluster, &has_uuid, err) &&
        (has_uuid || found_cluster(cluster, err)))
        return cluster;
    cluster_close(cluster);
    return NULL;
}

void cluster_leave(Cluster *cluster)
{
    pthread_mutex_lock(&cluster->state_lock);
    bool had_left = cluster->has_left;
    cluster->has_left = true;
    pthread_cond_broadcast(&cluster->advanced);
    pthread_mutex_unlock(&cluster->state_lock);
    if (!had_left)
        cluster->store->type->leave(cluster->store);
}

void cluster_close(Cluster *cluster)
{
    cluster_leave(cluster);
    cluster->store->type->close(cluster->store);
    cluster_state_release(cluster->state);
    pthread_cond_destroy(&cluster->advanced);
    pthread_mutex_destroy(&cluster->edit_lock);
    pthread_mutex_destroy(&cluster->state_lock);
    pthread_mutex_destroy(&cluster->news_lock);
    arena_free(cluster->arena);
}

Str cluster_uuid(const Cluster *cluster)
{
    return cluster->uuid;
}

StoreStatus cluster_store_status(Cluster *cluster)
{
    return cluster->store->type->status(cluster->store);
}

static void release_held(void *state)
{
    cluster_state_release(state);
}

const ClusterState *cluster_state(Cluster *cluster, Arena *arena)
{
    pthread_mutex_lock(&cluster->state_lock);
    ClusterState *state = cluster->state;
    atomic_fetch_add(&state->references, 1);
    pthread_mutex_unlock(&cluster->state_lock);
    arena_defer(arena, release_held, state);
    return state;
}

void cluster_listen(Cluster *cluster, ClusterListener listener)
{
    pthread_mutex_lock(&cluster->news_lock);
    cluster->listener = listener;
    if (listener.prepare) {
        listener.prepare(listener.context, cluster->state);
        listener.follow(listener.context, NULL, cluster->state);
    }
    pthread_mutex_unlock(&cluster->news_lock);
}

int64_t cluster_revision(Cluster *cluster)
{
    return cluster->revision;
}

bool cluster_await_revision(Cluster *cluster, int64_t revision, int64_t timeout_millis)
{
    if (cluster->revision >= revision)
        return true;
    int64_t until = clock_millis() + timeout_millis;
    bool held = cpu_pause();
    pthread_mutex_lock(&cluster->state_lock);
    while (cluster->revision < revision && !cluster->has_left && clock_millis() < until)
        timed_condition_wait(&cluster->advanced, &cluster->state_lock, until);
    pthread_mutex_unlock(&cluster->state_lock);
    cpu_resume(held);
    return cluster->revision >= revision;
}

bool cluster_commit_and_follow(Cluster *cluster, const StoreCommit *commit, int64_t *revision,
                               Error *err)
{
    bool held = cpu_pause();
    bool ok = cluster->store->type->commit(cluster->store, commit, revision, err);
    cpu_resume(held);
    if (!ok && err->kind != ERR_VERSION_CONFLICT)
        return false;
    return cluster_await_revision(cluster, *revision, FOLLOW_MILLIS)
               ? ok
               : error_set(err, ERR_NO_LEADER,
                           "this node has lost track of the cluster's metadata");
}

bool cluster_commit_keys(Cluster *cluster, const StoreCommit *commit, Error *err)
{
    int64_t revision;
    return cluster_commit_and_follow(cluster, commit, &revision, err);
}

bool cluster_commit_routes(Cluster *cluster, RouteEdits edits, int64_t leader_revision, Error *err)
{
    Arena *scratch = arena_create(NULL);
    StoreCommit commit = {0};
    if (leader_revision)
        vec_push(scratch, &commit.guards, (StoreGuard){LEADER_KEY, leader_revision});
    VEC_FOR_EACH(edit, &edits) {
        Str key = shard_key(scratch, edit->index, edit->number);
        vec_push(scratch, &commit.guards, (StoreGuard){key, edit->route->revision});
        vec_push(scratch, &commit.entries,
                 (StoreEntry){.key = key, .value = route_encode(edit->route, scratch)});
    }
    bool ok = cluster_commit_keys(cluster, &commit, err);
    arena_free(scratch);
    return ok;
}
