#include "cluster/store/etcd/etcd_store.h"
#include "base/log.h"
#include "base/wait.h"
#include "cluster/store/etcd/admission.h"
#include "cluster/store/etcd/internal.h"
#include <signal.h>
#include <unistd.h>

enum { FIRST_TRY_MILLIS = 1000, TRY_MAX_MILLIS = 8000, RETRY_PAUSE_MICROS = 50000 };

static bool etcd_watch(Store *base, StoreWatcher watcher, void *context, Error *err)
{
    return etcd_follower_start(((EtcdStore *)base)->follower, watcher, context, err);
}

static void etcd_leave(Store *base)
{
    EtcdStore *store = (EtcdStore *)base;
    pthread_mutex_lock(&store->lock);
    bool had_left = store->has_left;
    store->has_left = true;
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->lock);
    if (had_left)
        return;
    for (size_t i = 0; i < LANE_COUNT; i++)
        link_interrupt(&store->lanes[i].link);
    lease_stop(store);
}

static void etcd_close(Store *base)
{
    EtcdStore *store = (EtcdStore *)base;
    etcd_leave(base);
    if (store->follower)
        etcd_follower_free(store->follower);
    for (size_t i = 0; i < LANE_COUNT; i++)
        link_close(&store->lanes[i].link);
    link_close(&store->lease.link);
    gateway_free(store->gateway);
    pthread_cond_destroy(&store->changed);
    pthread_mutex_destroy(&store->lock);
    arena_free(store->arena);
}

static const StoreType etcd_store_type = {
    .watch = etcd_watch,
    .commit = etcd_commit,
    .status = etcd_status,
    .leave = etcd_leave,
    .close = etcd_close,
};

static EtcdStore *create_store(Gateway *gateway, Str cluster_name, const char *writer)
{
    Arena *arena = arena_create(NULL);
    EtcdStore *store = arena_new(arena, EtcdStore);
    store->base.type = &etcd_store_type;
    store->arena = arena;
    store->gateway = gateway;
    store->cluster_name = arena_copy_str(arena, cluster_name);
    pthread_mutex_init(&store->lock, NULL);
    timed_condition_init(&store->changed);
    link_open(&store->lease.link, gateway, cluster_name, arena);
    for (size_t i = 0; i < LANE_COUNT; i++) {
        link_open(&store->lanes[i].link, gateway, cluster_name, arena);
        store->lanes[i].receipt_key =
            arena_format(arena, "%s%s.%zu", RECEIPTS_FOLDER.ptr, writer, i);
    }
    return store;
}

/* A server holds these signals back until it has started. */
static bool is_asked_to_stop(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

static bool await_admission(EtcdStore *store, Mirror *mirror, int64_t patience, Arena *arena,
                            Contents *contents, Error *err)
{
    Epoch founding = {0};
    int64_t deadline = clock_millis() + patience, allowed = FIRST_TRY_MILLIS;
    for (bool has_said = false;; allowed = MIN(2 * allowed, TRY_MAX_MILLIS)) {
        int64_t until = MIN(deadline, clock_millis() + allowed);
        if (admit_starting(&store->lanes[0].link, mirror, &founding, until, arena, contents, err))
            return true;
        if (err->kind != ERR_NO_LEADER && err->kind != ERR_VERSION_CONFLICT)
            return false;
        if (!has_said && err->kind == ERR_NO_LEADER) {
            log_info("waiting up to %.1f s for etcd: %s", (double)patience / 1000, err->reason);
            has_said = true;
        }
        arena_reset(arena);
        usleep(RETRY_PAUSE_MICROS);
        if (clock_millis() >= deadline || is_asked_to_stop()) {
            Error cause = *err;
            return error_set(err, ERR_NO_LEADER, "cannot join the cluster: %s", cause.reason);
        }
    }
}

Store *etcd_store_open(const Settings *settings, Str cluster_name, const char *mirror_folder,
                       Error *err)
{
    Gateway *gateway = gateway_create(settings, err);
    Mirror *mirror = gateway ? mirror_open(mirror_folder, err) : NULL;
    if (!mirror) {
        if (gateway)
            gateway_free(gateway);
        return NULL;
    }
    EtcdStore *store = create_store(gateway, cluster_name, mirror_writer(mirror));
    store->lease.wanted_millis = setting_int(&setting_cluster_lease, settings);
    store->lease.disk_timeout_millis = setting_int(&setting_disk_timeout, settings);
    int64_t patience = setting_int(&setting_etcd_startup_timeout, settings);
    Arena *arena = arena_create(NULL);
    Contents contents;
    if (await_admission(store, mirror, patience, arena, &contents, err)) {
        store->epoch_value = arena_copy_str(store->arena, contents.epoch_value);
        store->follower = etcd_follower_create(store, mirror, &contents, arena);
        if (etcd_follower_save(store->follower, err) &&
            lease_start(store, clock_millis() + patience, err))
            return &store->base;
    } else {
        mirror_close(mirror);
        arena_free(arena);
    }
    etcd_close(&store->base);
    return NULL;
}
