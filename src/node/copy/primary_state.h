/* The inside of a Primary, for the files of this folder.
 *
 * Each other copy in the route is a follower. While there is something to send it, one errand, its
 * pump, greets it, brings it up to date, and enters it in the in-sync set or takes it out. */
#pragma once
#include "base/wait.h"
#include "node/copy/primary.h"
#include "node/index/internal.h"
#include "shard/replica/copies.h"
#include "shard/replica/log_reader.h"

enum { DRAIN_MILLIS = 3000 };

typedef struct Follower {
    Primary *primary;
    char id[UUID_LEN + 1], node[UUID_LEN + 1];

    /* The primary's lock guards these. */
    bool retired;               /* The route no longer has it. */
    char session[UUID_LEN + 1]; /* Of its node, as last seen. */
    bool running, queued;
    bool connected;
    bool in_sync;
    /* Writes wait for it. True from before it can be in the store's set until it is surely out. */
    bool required;
    bool holds_log;     /* It is being sent the log, or soon will be. */
    int64_t synced;     /* The last operation that it is known to have. */
    int64_t lacks_from; /* The log that it may yet ask for. */
    uint64_t confirmations;
    Checkpoints told;
    int64_t resume_millis; /* Until then, it is neither greeted nor entered in the set. */

    /* These belong to the pump. */
    bool may_be_in_set;
    unsigned failures;
    uint64_t link;
    int64_t route_revision;
    LogReader *reader;
} Follower;

struct Primary {
    LocalCopy *copy;
    Node *node;
    Shard *shard;
    int64_t term;
    char id[UUID_LEN + 1];
    _Atomic uint32_t references;
    Task task; /* Of the calls to followers. Cancelled when the term ends. */
    /* Of the latest route in which it leads, and of one that a handover may yet replace. */
    _Atomic int64_t route_revision, offered_revision;

    pthread_mutex_t lock;
    pthread_cond_t progressed; /* For those who wait for followers, users or pumps. */
    pthread_cond_t wanted;     /* For pumps. */
    bool admits, ended;
    unsigned users, waiters;
    int64_t position, synced; /* The last operation to send, and the last on its own disk. */
    uint64_t confirmations;   /* A count of the times that its term was in doubt. */
    Checkpoints checkpoints;
    VEC(Follower *) followers;
};

/* primary.c */

Primary *primary_start(LocalCopy *copy, const ShardRoute *route);
/* Ends the term, waits for its users and pumps, and releases it. */
void primary_stop(Primary *primary);
void primary_release(Primary *primary);
bool primary_leads(const Primary *primary, const ShardRoute *route);
/* Brings the followers into line with the current route. */
void primary_follow_route(Primary *primary);
/* Makes it a user until `holder` is freed, unless it admits none. */
bool primary_enter(Primary *primary, Arena *holder);
void primary_admit(Primary *primary, bool admits);
bool primary_await_idle(Primary *primary, int64_t until_millis);
/* Whether its lease proves that no later term has begun. A promotion that was planned while the
 * node was away, or a handover of unknown outcome, can still land until the route is written again.
 */
bool primary_is_secure(Primary *primary);
/* Makes sure that no later term has begun. */
bool primary_confirm(Primary *primary, Error *err);

/* With the lock held. */
void primary_end_term(Primary *primary);
/* With the lock held, after any change: moves the checkpoints, and wakes whoever that concerns. */
void primary_advance(Primary *primary);
/* With the lock held: what followers are told. */
Checkpoints primary_public_checkpoints(const Primary *primary);

static inline bool follower_is_behind(const Follower *follower)
{
    return follower->synced < follower->primary->position ||
           follower->confirmations < follower->primary->confirmations;
}

/* pump.c */

/* With the lock held: starts its pump if it has work. */
void follower_wake(Follower *follower);
void follower_free(Follower *follower);
/* Takes it out of the in-sync set, so that writes no longer wait for it. */
bool follower_expel(Follower *follower, const Error *cause, Error *err);

/* sender.c: a pump's calls. */

/* Greets it, and sends it files if the log will not do. Its reader is then open. */
bool follower_connect(Follower *follower, Error *err);

typedef enum ShipFlags { SHIP_THROTTLED = 1, SHIP_LAST_OF_RECOVERY = 2 } ShipFlags;

/* Sends it the next run of the log, which may be empty, and the checkpoints. */
bool follower_ship(Follower *follower, unsigned flags, Error *err);
