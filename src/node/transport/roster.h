/* The peers in one cluster, and the thread that finds out which of them are alive. */
#pragma once
#include "node/transport/peer.h"

typedef struct Roster Roster;

/* `realm` is copied. `patience_millis` is how long a peer may leave pings unanswered. */
Roster *roster_start(const PeerRealm *realm, int64_t patience_millis, Error *err);
/* No call may be running. */
void roster_free(Roster *roster);

/* Calls end to any peer that is not among these as it was. */
void roster_set(Roster *roster, const PeerAddress *addresses, size_t count);
/* Ends all calls, and finds no peer from now on. */
void roster_close(Roster *roster);
/* The caller releases it. */
Peer *roster_find(Roster *roster, Str id, Error *err);
