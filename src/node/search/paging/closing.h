/* Closing pins, on whichever nodes have them. */
#pragma once
#include "node/search/pins.h"
#include "node/transport/transport.h"

typedef struct Freed {
    size_t shards;
    bool is_partial; /* A node did not answer. Its scrolls and points in time will expire. */
} Freed;

Freed pins_close_on(Node *node, StrList nodes, PinKind kind, Str id);
/* For an id that a client gave, or `_all`. Adds to `freed`. */
bool pins_close_everywhere(Node *node, PinKind kind, Str id, Freed *freed, Error *err);

extern const PeerAction pin_close_action;
