/* Open scrolls and points in time: snapshots that stay between requests, until they are closed or
 * expire. Safe from any thread. */
#pragma once
#include "base/random.h"
#include "node/search/snapshot.h"

typedef enum PinKind { PIN_SCROLL, PIN_POINT_IN_TIME } PinKind;

typedef struct Pin {
    PinKind kind;
    Arena *arena;
    Str id;
    Snapshot snapshot;
    void *state; /* A scroll's, for the request that has claimed it. */

    /* Private. */
    _Atomic uint32_t references;
    bool claimed;
    int64_t keep_alive_millis, expiry_nanos;
} Pin;

typedef struct Pins Pins;

/* Starts the thread that closes expired pins. */
Pins *pins_start(void);
void pins_stop(Pins *pins);

bool pin_check_keep_alive(Node *node, int64_t millis, Error *err);
/* Here and below, the pin is held by `arena`. */
Pin *pin_create(Node *node, PinKind kind, Arena *arena);
/* Opens a pin that has its snapshot. It starts out claimed. */
bool pin_open(Node *node, Pin *pin, Error *err);
/* Waits until no other request has claimed it. A claimed pin does not expire. */
Pin *pin_claim(Node *node, PinKind kind, Str id, Arena *arena, Error *err);
/* Keeps the pin for the longest time asked for so far, or closes it if that is negative. */
void pin_unclaim(Node *node, Pin *pin, int64_t keep_alive_millis);

/* Closes one pin, or all of the kind for `_all`, and adds their shards to `freed`. */
bool pins_close(Pins *pins, PinKind kind, Str id, size_t *freed, Error *err);
void pins_drop_index(Pins *pins, Str uuid);
