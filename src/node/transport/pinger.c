#include "node/transport/pinger.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/wait.h"
#include "node/transport/actions.h"
#include "node/transport/flight.h"

enum {
    ROUND_MILLIS = 50,
    /* A longer round means that this process was held up, which is no fault of the peer's. */
    LONGEST_ROUND_MILLIS = 4 * ROUND_MILLIS,
    RETRY_MILLIS = 100,
    HASTY_TIMEOUT_MILLIS = 200,
    IDLE_LINK_MILLIS = 60000,
    REMOTE_RETRY_MILLIS = 500,
    /* So that a link is found again even if it has become far slower than it was. */
    REMOTE_PATIENT_MILLIS = 30000,
};

/* TCP retries ever more slowly, so a patient ping would notice a mended network late. A peer that
 * is down also gets hasty ones, each on a new connection. Only the patient one reaches far. */
enum { PATIENT, HASTY, PING_KINDS };

typedef struct Ping {
    Flight flight; /* Under way while it has a peer. */
    int64_t due_millis;
} Ping;

typedef struct Pinger {
    struct Pinger *next;
    Peer *peer;
    Ping pings[PING_KINDS];
    bool doubting;
    int64_t unanswered_millis;
    Error last_failure;
} Pinger;

struct Pingers {
    int64_t patience_millis;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t woken;
    bool stopping;
    Pinger *added; /* Under the lock, until the thread adopts them. */
    Pinger *own;
    VEC(Flight *) flying;
};

static void free_pinger(Pinger *pinger)
{
    for (size_t kind = 0; kind < PING_KINDS; kind++)
        flight_land(&pinger->pings[kind].flight);
    peer_release(pinger->peer);
    free(pinger);
}

/* Returns whether the peer answered. */
static bool collect(Pinger *pinger, Ping *ping)
{
    if (!ping->flight.peer)
        return false;
    FrameKind outcome = flight_take_frame(&ping->flight).kind;
    if (outcome == FRAME_ERROR)
        pinger->last_failure = ping->flight.error;
    if (outcome != FRAME_INCOMPLETE)
        flight_land(&ping->flight);
    return outcome == FRAME_LAST;
}

static void launch(Pinger *pinger, Ping *ping, int64_t timeout_millis, int64_t now)
{
    if (ping->flight.peer || now < ping->due_millis)
        return;
    ping->due_millis = now + (pinger->peer->realm->remote ? REMOTE_RETRY_MILLIS : RETRY_MILLIS);
    PeerCall call = {.action = &ping_action, .timeout_millis = timeout_millis};
    flight_start(&ping->flight, pinger->peer, &call, NULL);
}

static const char *kind_of(const Peer *peer)
{
    return peer->realm->remote ? "the remote node" : "node";
}

static void trust(Pinger *pinger)
{
    Peer *peer = pinger->peer;
    pinger->doubting = false;
    if (!peer->down)
        return;
    for (size_t kind = 0; kind < PING_KINDS; kind++)
        flight_land(&pinger->pings[kind].flight);
    peer->down = false;
    log_info("%s [%s] answers again", kind_of(peer), peer->address.id.ptr);
}

static void give_up(Pinger *pinger)
{
    Peer *peer = pinger->peer;
    peer->down = true;
    peer->outages++;
    peer_close_idle(peer, 0, 0);
    log_warn("%s [%s] does not answer: %s", kind_of(peer), peer->address.id.ptr,
             pinger->last_failure.reason);
}

static void tend(Pinger *pinger, int64_t patience_millis, int64_t now, int64_t elapsed)
{
    Peer *peer = pinger->peer;
    const Gauge *remote = peer->realm->remote;
    bool answered = collect(pinger, &pinger->pings[PATIENT]);
    answered |= collect(pinger, &pinger->pings[HASTY]);
    bool heard = atomic_exchange(&peer->heard, false);
    bool suspected = atomic_exchange(&peer->suspected, false);
    pinger->unanswered_millis = heard ? 0 : pinger->unanswered_millis + elapsed;
    if (answered) {
        trust(pinger);
    } else if (suspected && !pinger->doubting) {
        pinger->doubting = true;
        pinger->unanswered_millis = 0;
        error_set(&pinger->last_failure, ERR_NODE_LOST, "a ping got no reply");
    }
    if (pinger->doubting && !peer->down &&
        pinger->unanswered_millis >= gauge_allow_millis(remote, patience_millis))
        give_up(pinger);
    if (pinger->doubting)
        launch(pinger, &pinger->pings[PATIENT], remote ? REMOTE_PATIENT_MILLIS : patience_millis,
               now);
    if (peer->down)
        launch(pinger, &pinger->pings[HASTY], gauge_allow_millis(remote, HASTY_TIMEOUT_MILLIS),
               now);
    peer_close_idle(peer, IDLE_LINK_MILLIS, peer->warm_links);
}

static void run_round(Pingers *pingers, int64_t now, int64_t elapsed)
{
    pingers->flying.len = 0;
    for (Pinger **link = &pingers->own, *pinger; (pinger = *link);) {
        if (pinger->peer->gone) {
            *link = pinger->next;
            free_pinger(pinger);
            continue;
        }
        tend(pinger, pingers->patience_millis, now, elapsed);
        for (size_t kind = 0; kind < PING_KINDS; kind++)
            if (pinger->pings[kind].flight.link)
                vec_push(NULL, &pingers->flying, &pinger->pings[kind].flight);
        link = &pinger->next;
    }
    flights_wait(pingers->flying.items, pingers->flying.len, ROUND_MILLIS);
}

/* Sleeps unless the last round has waited. False once the thread must end. */
static bool begin_round(Pingers *pingers)
{
    pthread_mutex_lock(&pingers->lock);
    if (!pingers->stopping && pingers->flying.len == 0)
        timed_condition_wait(&pingers->woken, &pingers->lock, clock_millis() + ROUND_MILLIS);
    for (Pinger *pinger; (pinger = pingers->added);) {
        pingers->added = pinger->next;
        pinger->next = pingers->own;
        pingers->own = pinger;
    }
    bool goes_on = !pingers->stopping;
    pthread_mutex_unlock(&pingers->lock);
    return goes_on;
}

static void *run(void *argument)
{
    Pingers *pingers = argument;
    pthread_setname_np(pthread_self(), "pinger");
    for (int64_t before = clock_millis(); begin_round(pingers);) {
        int64_t now = clock_millis();
        run_round(pingers, now, MIN(now - before, LONGEST_ROUND_MILLIS));
        before = now;
    }
    for (Pinger *pinger; (pinger = pingers->own);) {
        pingers->own = pinger->next;
        free_pinger(pinger);
    }
    return NULL;
}

static void free_pingers(Pingers *pingers)
{
    pthread_cond_destroy(&pingers->woken);
    pthread_mutex_destroy(&pingers->lock);
    free(pingers->flying.items);
    free(pingers);
}

Pingers *pingers_start(int64_t patience_millis, Error *err)
{
    Pingers *pingers = memory_new(Pingers);
    pingers->patience_millis = patience_millis;
    pthread_mutex_init(&pingers->lock, NULL);
    timed_condition_init(&pingers->woken);
    if (pthread_create(&pingers->thread, NULL, run, pingers) == 0)
        return pingers;
    free_pingers(pingers);
    error_set(err, ERR_INTERNAL, "cannot start a thread");
    return NULL;
}

void pingers_add(Pingers *pingers, Peer *peer)
{
    Pinger *pinger = memory_new(Pinger);
    pinger->peer = peer_retain(peer);
    pthread_mutex_lock(&pingers->lock);
    pinger->next = pingers->added;
    pingers->added = pinger;
    pthread_mutex_unlock(&pingers->lock);
}

void pingers_stop(Pingers *pingers)
{
    pthread_mutex_lock(&pingers->lock);
    pingers->stopping = true;
    pthread_cond_signal(&pingers->woken);
    pthread_mutex_unlock(&pingers->lock);
    pthread_join(pingers->thread, NULL);
    free_pingers(pingers);
}
