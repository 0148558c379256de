#include "security/throttle.h"
#include "base/hash.h"
#include "base/wait.h"

enum {
    LANE_COUNT = 1024, /* Addresses that hash alike share a lane. */
    NETWORK_BYTES = 8, /* Whoever has one IPv6 address has its whole /64. */
    MOST_WAITING = 512,
    TURN_MILLIS = 10000,
    FREE_FAILURES = 3,
    FIRST_PAUSE_MILLIS = 125,
    DOUBLINGS = 4,
    FORGET_MILLIS = 60000,
};

typedef struct Lane {
    pthread_cond_t freed;
    bool is_taken;
    unsigned waiting, failures;
    int64_t failed_millis;
} Lane;

struct Throttle {
    pthread_mutex_t lock;
    pthread_cond_t interruption;
    bool is_interrupted;
    Lane lanes[LANE_COUNT];
};

Throttle *throttle_create(Arena *arena)
{
    Throttle *throttle = arena_new(arena, Throttle);
    pthread_mutex_init(&throttle->lock, NULL);
    timed_condition_init(&throttle->interruption);
    for (size_t i = 0; i < LANE_COUNT; i++)
        timed_condition_init(&throttle->lanes[i].freed);
    return throttle;
}

void throttle_interrupt(Throttle *throttle)
{
    pthread_mutex_lock(&throttle->lock);
    throttle->is_interrupted = true;
    pthread_cond_broadcast(&throttle->interruption);
    for (size_t i = 0; i < LANE_COUNT; i++)
        pthread_cond_broadcast(&throttle->lanes[i].freed);
    pthread_mutex_unlock(&throttle->lock);
}

static Lane *lane_of(Throttle *throttle, Str peer)
{
    size_t len = MIN(peer.len, (size_t)NETWORK_BYTES);
    return &throttle->lanes[hash_bytes(peer.ptr, len, hash_table_seed()) % LANE_COUNT];
}

bool throttle_enter(Throttle *throttle, Str peer, Error *err)
{
    Lane *lane = lane_of(throttle, peer);
    int64_t until = clock_millis() + TURN_MILLIS;
    pthread_mutex_lock(&throttle->lock);
    if (++lane->waiting <= MOST_WAITING)
        while (lane->is_taken && !throttle->is_interrupted && clock_millis() < until)
            timed_condition_wait(&lane->freed, &throttle->lock, until);
    lane->waiting--;
    bool entered = !lane->is_taken;
    lane->is_taken = true;
    pthread_mutex_unlock(&throttle->lock);
    return entered || error_set(err, ERR_REJECTED,
                                "too many logins from this address are waiting; try again later");
}

int64_t throttle_pause_millis(unsigned failures)
{
    if (failures <= FREE_FAILURES)
        return 0;
    return (int64_t)FIRST_PAUSE_MILLIS << MIN(failures - FREE_FAILURES - 1, (unsigned)DOUBLINGS);
}

static void pause_locked(Throttle *throttle, int64_t millis)
{
    int64_t until = clock_millis() + millis;
    while (!throttle->is_interrupted && clock_millis() < until)
        timed_condition_wait(&throttle->interruption, &throttle->lock, until);
}

void throttle_leave(Throttle *throttle, Str peer, bool has_failed)
{
    Lane *lane = lane_of(throttle, peer);
    pthread_mutex_lock(&throttle->lock);
    if (has_failed) {
        bool is_forgotten = clock_millis() - lane->failed_millis > FORGET_MILLIS;
        lane->failures = is_forgotten ? 1 : lane->failures + 1;
        lane->failed_millis = clock_millis();
        pause_locked(throttle, throttle_pause_millis(lane->failures));
    }
    lane->is_taken = false;
    pthread_cond_signal(&lane->freed);
    pthread_mutex_unlock(&throttle->lock);
}

void throttle_pause(Throttle *throttle)
{
    pthread_mutex_lock(&throttle->lock);
    pause_locked(throttle, FIRST_PAUSE_MILLIS);
    pthread_mutex_unlock(&throttle->lock);
}
