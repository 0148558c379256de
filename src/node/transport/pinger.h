/* One thread pings the peers that calls suspect, marks those that stay silent as down, looks for
 * their return, and closes connections that have long been idle. A healthy peer gets no pings. */
#pragma once
#include "node/transport/peer.h"

typedef struct Pingers Pingers;

Pingers *pingers_start(int64_t patience_millis, Error *err);
/* Holds the peer until it is gone. */
void pingers_add(Pingers *pingers, Peer *peer);
void pingers_stop(Pingers *pingers);
