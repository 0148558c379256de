/* Keeps this node's lease alive, and replaces one that has expired. */
#include "base/clock.h"
#include "base/log.h"
#include "base/stall.h"
#include "base/wait.h"
#include "cluster/store/etcd/etcd_store.h"
#include "cluster/store/etcd/internal.h"
#include "cluster/store/etcd/protocol/request.h"
#include <time.h>

enum { RENEW_MILLIS = 500, REVOKE_MILLIS = 1000, SILENCE_MILLIS = 2000, CLOCK_DRIFT_PARTS = 50 };

static int64_t boot_millis(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / NANOS_PER_MILLI;
}

StoreStatus etcd_status(Store *base)
{
    EtcdStore *store = (EtcdStore *)base;
    const Lease *lease = &store->lease;
    pthread_mutex_lock(&store->lock);
    int64_t now = boot_millis();
    int64_t safe_millis = lease->granted_millis - lease->granted_millis / CLOCK_DRIFT_PARTS;
    bool is_member = !store->has_left && !store->has_halted;
    StoreStatus status = {
        .holds_lease = is_member && lease->id && now < lease->renewal_sent + safe_millis,
        .leases_taken = lease->taken,
        .lease_millis = lease->granted_millis,
        .halt = store->has_halted ? &store->halt : NULL,
    };
    if (is_member && now - lease->answered < SILENCE_MILLIS)
        status.reachable_millis = now - lease->reachable_since + 1;
    pthread_mutex_unlock(&store->lock);
    return status;
}

static const Json *ask(EtcdLink *link, const char *path, const char *field, int64_t value,
                       int64_t deadline, Arena *arena, Error *err)
{
    EtcdRequest request = request_begin(link->prefix, arena);
    request_integer(&request, field, value);
    return link_call(link, &(EtcdCall){path, request_end(&request), .deadline = deadline}, arena,
                     err);
}

/* Takes a lease if there is none. Finding it expired is a success that leaves none. */
static bool renew(EtcdStore *store, int64_t deadline, Error *err)
{
    Lease *lease = &store->lease;
    Arena *arena = arena_create(NULL);
    int64_t sent = boot_millis(), seconds = (lease->wanted_millis + 999) / 1000;
    const Json *reply =
        lease->id ? ask(&lease->link, "lease/keepalive", "ID", lease->id, deadline, arena, err)
                  : ask(&lease->link, "lease/grant", "TTL", seconds, deadline, arena, err);
    if (reply) {
        int64_t granted = MIN(etcd_integer(reply, "TTL"), INT32_MAX);
        pthread_mutex_lock(&store->lock);
        int64_t now = boot_millis();
        if (now - lease->answered >= SILENCE_MILLIS)
            lease->reachable_since = now;
        lease->answered = now;
        lease->renewal_sent = sent;
        lease->taken += !lease->id;
        lease->id = granted > 0 ? etcd_integer(reply, "ID") : 0;
        if (granted > 0)
            lease->granted_millis = granted * 1000;
        pthread_cond_broadcast(&store->changed);
        pthread_mutex_unlock(&store->lock);
    }
    arena_free(arena);
    return reply != NULL;
}

/* False if the node has left or halted. Also waits until the watcher has had `revision`. */
static bool rest_until(EtcdStore *store, int64_t until, int64_t revision)
{
    pthread_mutex_lock(&store->lock);
    bool goes_on;
    while ((goes_on = !store->has_left && !store->has_halted)) {
        bool lags = store->delivered && store->delivered < revision;
        if (!lags && clock_millis() >= until)
            break;
        timed_condition_wait(&store->changed, &store->lock,
                             lags ? clock_millis() + RENEW_MILLIS : until);
    }
    pthread_mutex_unlock(&store->lock);
    return goes_on;
}

/* The watcher must hear that the old lease's keys have gone before a new lease counts, or the node
 * would think that it still had them. */
static bool catch_up(EtcdStore *store, Error *err)
{
    int64_t revision;
    return etcd_commit(&store->base, &(StoreCommit){0}, &revision, err) &&
           rest_until(store, 0, revision);
}

/* A node whose disk hangs still answers pings, so its peers would wait for it for ever. Without a
 * lease, its copies are replaced. */
static bool check_disk(const Lease *lease, Error *err)
{
    return stall_millis() < lease->disk_timeout_millis ||
           error_set(err, ERR_IO, "its disk has not answered within [%s]",
                     setting_disk_timeout.name);
}

static void *keep_lease(void *context)
{
    EtcdStore *store = context;
    Lease *lease = &store->lease;
    bool was_reachable = true;
    for (int64_t next = clock_millis() + RENEW_MILLIS; rest_until(store, next, 0);) {
        Error err;
        bool had_lease = lease->id != 0;
        next = clock_millis() + RENEW_MILLIS;
        bool ok = check_disk(lease, &err) && (had_lease || catch_up(store, &err)) &&
                  renew(store, clock_millis() + lease->granted_millis, &err);
        if (!rest_until(store, 0, 0))
            break;
        if (!ok && was_reachable)
            log_warn("cannot renew this node's lease: %s", err.reason);
        else if (ok && !was_reachable)
            log_info("this node's lease is renewed again");
        was_reachable = ok;
        if (had_lease && !lease->id) {
            log_warn("this node's lease has expired, so it takes a new one");
            next = 0;
        }
    }
    return NULL;
}

bool lease_start(EtcdStore *store, int64_t deadline, Error *err)
{
    Lease *lease = &store->lease;
    if (!renew(store, deadline, err))
        return false;
    lease->has_thread = pthread_create(&lease->thread, NULL, keep_lease, store) == 0;
    return lease->has_thread || error_set(err, ERR_INTERNAL, "cannot start a thread");
}

void lease_stop(EtcdStore *store)
{
    Lease *lease = &store->lease;
    link_interrupt(&lease->link);
    if (lease->has_thread)
        pthread_join(lease->thread, NULL);
    if (!lease->id)
        return;
    Arena *arena = arena_create(NULL);
    Error ignored; /* It expires by itself. */
    atomic_store(&lease->link.is_interrupted, false);
    ask(&lease->link, "lease/revoke", "ID", lease->id, clock_millis() + REVOKE_MILLIS, arena,
        &ignored);
    arena_free(arena);
}
