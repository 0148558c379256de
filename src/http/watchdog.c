#include "http/watchdog.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/wait.h"
#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SLOWEST_BYTES_PER_MILLI = 1000, CHECKS_PER_STALL = 8, FOLLOW_NANOS = 100 * NANOS_PER_MILLI };

#define IDLE 0
#define BUSY INT64_MAX
#define NEVER (BUSY - 1)

struct Watched {
    GList link;
    Watchdog *watchdog;
    int fd;
    size_t rank; /* The connections that were open once it was. */
    HttpClientInfo client;
    _Atomic int64_t deadline_nanos; /* Or IDLE or BUSY. */
    bool (*is_unwanted)(void *state);
    void *state;
};

struct Watchdog {
    int64_t stall_nanos;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping;
    size_t followed;   /* Connections. */
    bool is_following; /* So its sleep is short. */
    GQueue connections;
    int64_t opened;
};

static void sleep_locked(Watchdog *watchdog, int64_t nanos)
{
    int64_t until = clock_nanos() + nanos, second = 1000LL * NANOS_PER_MILLI;
    pthread_cond_timedwait(&watchdog->wake, &watchdog->lock,
                           &(struct timespec){until / second, until % second});
}

void watched_set_abortive(Watched *watched, bool is_abortive)
{
    struct linger linger = {.l_onoff = is_abortive};
    setsockopt(watched->fd, SOL_SOCKET, SO_LINGER, &linger, sizeof linger);
}

void watched_drop(Watched *watched)
{
    /* Connecting to no address resets at once, where a shutdown would first send an ordinary end.
     * If the kernel refuses that, the reset comes with the close. The call is made directly, as
     * ThreadSanitizer takes connect for the birth of a descriptor that no other thread may have. */
    watched_set_abortive(watched, true);
    struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    if (syscall(SYS_connect, watched->fd, &nowhere, sizeof nowhere) != 0)
        shutdown(watched->fd, SHUT_RDWR);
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
        if (deadline != IDLE && deadline != BUSY &&
            (deadline <= now || (watched->is_unwanted && watched->is_unwanted(watched->state))))
            watched_drop(watched);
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
        int64_t nanos = watchdog->stall_nanos / CHECKS_PER_STALL;
        watchdog->is_following = watchdog->followed > 0;
        sleep_locked(watchdog, watchdog->is_following ? MIN(nanos, (int64_t)FOLLOW_NANOS) : nanos);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

Watchdog *watchdog_start(int64_t stall_millis)
{
    Watchdog *watchdog = memory_new(Watchdog);
    watchdog->stall_nanos = MIN(stall_millis, INT32_MAX) * NANOS_PER_MILLI;
    pthread_mutex_init(&watchdog->lock, NULL);
    timed_condition_init(&watchdog->wake);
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
    pthread_cond_broadcast(&watchdog->wake);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
    pthread_cond_destroy(&watchdog->wake);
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
    watched->rank = watchdog->connections.length;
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

void watched_follow(Watched *watched, bool (*is_unwanted)(void *state), void *state)
{
    Watchdog *watchdog = watched->watchdog;
    if (!is_unwanted && !watched->is_unwanted)
        return;
    pthread_mutex_lock(&watchdog->lock);
    watchdog->followed += is_unwanted != NULL;
    watchdog->followed -= watched->is_unwanted != NULL;
    watched->is_unwanted = is_unwanted;
    watched->state = state;
    if (is_unwanted && !watchdog->is_following)
        pthread_cond_broadcast(&watchdog->wake);
    pthread_mutex_unlock(&watchdog->lock);
}

bool watched_is_beyond(const Watched *watched, size_t limit)
{
    if (watched->rank <= limit)
        return false;
    Watchdog *watchdog = watched->watchdog;
    pthread_mutex_lock(&watchdog->lock);
    size_t open = watchdog->connections.length;
    pthread_mutex_unlock(&watchdog->lock);
    return open > limit;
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

void watched_awaits_client_patiently(Watched *watched)
{
    set_deadline(watched, NEVER);
}

void watched_is_busy(Watched *watched)
{
    set_deadline(watched, BUSY);
}

void watched_is_idle(Watched *watched)
{
    set_deadline(watched, IDLE);
}
