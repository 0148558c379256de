/* Views of this node's shards that stay between requests, until they are closed or expire: for
 * scrolls, points in time, and requests that run on other nodes. Safe from any thread. */
#pragma once
#include "base/random.h"
#include "node/search/snapshot.h"
#include "security/loans.h"

#define KEEP_ALIVE_MAX_MILLIS (INT64_MAX / 1000000 / 2)
/* Peers let go of a job's views when told, or when its node leaves. This is the last resort. */
enum { JOB_KEEP_ALIVE_MILLIS = 24 * 3600 * 1000 };

typedef struct Pin {
    PinKind kind;
    Arena *arena;
    Str id;                     /* Set before it is opened. */
    Str owner;                  /* The session of the node that it serves; empty for none. */
    const struct Caller *maker; /* No other caller can find it. */
    Snapshot snapshot;
    void *state; /* A scroll's, for the request that has claimed it. */

    /* Private. */
    Loans loans;
    _Atomic uint32_t references;
    bool claimed;
    unsigned users;
    int64_t keep_alive_millis, expiry_nanos;
} Pin;

typedef struct Pins Pins;

/* Starts the thread that closes expired pins. */
Pins *pins_start(void);
void pins_stop(Pins *pins);

bool pin_check_keep_alive(Node *node, int64_t millis, Error *err);
int64_t pin_default_keep_alive(Node *node);
/* Here and below, the pin is held by `arena`. */
Pin *pin_create(Node *node, PinKind kind, Arena *arena);
/* Opens a pin that has its snapshot. It starts out claimed. */
bool pin_open(Node *node, Pin *pin, Error *err);
/* Waits until no other request has claimed it. A claimed pin does not expire. */
Pin *pin_claim(Node *node, PinKind kind, Str id, Arena *arena, Error *err);
/* Keeps the pin for the longest time asked for so far, or closes it if that is negative. */
void pin_unclaim(Node *node, Pin *pin, int64_t keep_alive_millis);
/* For reading its views beside other requests. Its time starts anew once `arena` is freed. */
Pin *pin_use(Node *node, PinKind kind, Str id, int64_t keep_alive_millis, Arena *arena, Error *err);
/* Refuses a caller who may no longer read all of these shards. */
bool pin_check_readable(Node *node, const Snapshot *shards, Arena *arena, Error *err);
/* Returns false. */
bool error_pin_missing(Error *err, Str id);

/* Closes one of the caller's pins, or all of the kind for `_all`, which for one who manages the
 * cluster means everyone's. Returns the number of their shards. */
size_t pins_close(Pins *pins, PinKind kind, Str id);
void pins_drop_index(Pins *pins, Str uuid);
/* Closes those whose owner is no member. */
void pins_drop_orphans(Pins *pins, const Members *members);
