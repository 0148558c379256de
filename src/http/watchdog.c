#include "http/watchdog.h"
#include "base/clock.h"
#include "base/memory.h"
#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>

enum { SLOWEST_BYTES_PER_MILLI = 1000, CHECKS_PER_STALL = 8 };

#define IDLE 0
#define BUSY INT64_MAX

struct Watched {
    GList link;
    Watchdog *watchdog;
    int fd;
    HttpClientInfo client;
    _Atomic int64_t deadline_nanos; /* Or IDLE or BUSY. */
};

struct Watchdog {
    int64_t stall_nanos;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop_asked;
    bool stopping;
    GQueue connections;
    int64_t opened;
};

static void sleep_locked(Watchdog *watchdog, int64_t nanos)
{
    int64_t until = clock_nanos() + nanos, second = 1000LL * NANOS_PER_MILLI;
    pthread_cond_timedwait(&watchdog->stop_asked, &watchdog->lock,
                           &(struct timespec){until / second, until % second});
}

/* Returns how many connections have a request under way. */
static size_t drop_stalled_locked(Watchdog *watchdog)
{
    size_t active = 0;
    int64_t now = clock_coarse_nanos();
    for (GList *link = watchdog->connections.head; link; link = link->next) {
        Watched *watched = link->data;
        int64_t deadline = watched->deadline_nanos;
        active += deadline != IDLE;
        if (deadline == IDLE || deadline > now)
            continue;
        /* With no lingering, closing also discards what the client has not read. */
        struct linger none = {.l_onoff = 1};
        setsockopt(watched->fd, SOL_SOCKET, SO_LINGER, &none, sizeof none);
        shutdown(watched->fd, SHUT_RDWR);
    }
    return active;
}

static void *patrol(void *argument)
{
    Watchdog *watchdog = argument;
    pthread_setname_np(pthread_self(), "watchdog");
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->stopping) {
        drop_stalled_locked(watchdog);
        sleep_locked(watchdog, watchdog->stall_nanos / CHECKS_PER_STALL);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

Watchdog *watchdog_start(int64_t stall_millis)
{
    Watchdog *watchdog = memory_new(Watchdog);
    watchdog->stall_nanos = MIN(stall_millis, INT32_MAX) * NANOS_PER_MILLI;
    pthread_mutex_init(&watchdog->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&watchdog->stop_asked, &monotonic);
    if (pthread_create(&watchdog->thread, NULL, patrol, watchdog) == 0)
        return watchdog;
    free(watchdog);
    return NULL;
}

void watchdog_await_idle(Watchdog *watchdog, int64_t millis)
{
    int64_t until = clock_nanos() + millis * NANOS_PER_MILLI;
    pthread_mutex_lock(&watchdog->lock);
    while (drop_stalled_locked(watchdog) && clock_nanos() < until)
        sleep_locked(watchdog, NANOS_PER_MILLI);
    pthread_mutex_unlock(&watchdog->lock);
}

HttpCensus watchdog_census(Watchdog *watchdog, Arena *arena)
{
    pthread_mutex_lock(&watchdog->lock);
    HttpCensus census = {.open = watchdog->connections.length, .opened = watchdog->opened};
    for (GList *link = watchdog->connections.head; link; link = link->next) {
        const Watched *watched = link->data;
        census.active += watched->deadline_nanos != IDLE;
        if (arena)
            vec_push(arena, &census.clients, watched->client);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return census;
}

void watchdog_stop(Watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    watchdog->stopping = true;
    pthread_cond_broadcast(&watchdog->stop_asked);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
    pthread_cond_destroy(&watchdog->stop_asked);
    pthread_mutex_destroy(&watchdog->lock);
    free(watchdog);
}

Watched *watchdog_add(Watchdog *watchdog, int fd)
{
    Watched *watched = memory_new(Watched);
    *watched = (Watched){.link.data = watched, .watchdog = watchdog, .fd = fd};
    pthread_mutex_lock(&watchdog->lock);
    watched->client = (HttpClientInfo){++watchdog->opened, clock_epoch_millis()};
    g_queue_push_tail_link(&watchdog->connections, &watched->link);
    pthread_mutex_unlock(&watchdog->lock);
    return watched;
}

void watchdog_remove(Watched *watched)
{
    Watchdog *watchdog = watched->watchdog;
    pthread_mutex_lock(&watchdog->lock);
    g_queue_unlink(&watchdog->connections, &watched->link);
    pthread_mutex_unlock(&watchdog->lock);
    free(watched);
}

int watched_fd(const Watched *watched)
{
    return watched->fd;
}

static void set_deadline(Watched *watched, int64_t nanos)
{
    atomic_store_explicit(&watched->deadline_nanos, nanos, memory_order_relaxed);
}

void watched_awaits_client(Watched *watched, size_t bytes)
{
    int64_t transfer_nanos = (int64_t)(bytes / SLOWEST_BYTES_PER_MILLI) * NANOS_PER_MILLI;
    set_deadline(watched, clock_coarse_nanos() + watched->watchdog->stall_nanos + transfer_nanos);
}

void watched_is_busy(Watched *watched)
{
    set_deadline(watched, BUSY);
}

void watched_is_idle(Watched *watched)
{
    set_deadline(watched, IDLE);
}
