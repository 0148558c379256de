/* Slows the guessing of passwords. Each address has one attempt at a time, and a failed one keeps
 * the turn for a pause that grows. It knows nothing of users, so it can lock none out and tell of
 * none. Call it without a CPU slot. */
#pragma once
#include "base/arena.h"

typedef struct Throttle Throttle;

Throttle *throttle_create(Arena *arena);
/* Ends every wait, now and later. */
void throttle_interrupt(Throttle *throttle);

/* `peer` is an address, as bytes. Fails with ERR_REJECTED if its turn does not come soon. */
bool throttle_enter(Throttle *throttle, Str peer, Error *err);
/* Pauses first, if the attempt has failed. */
void throttle_leave(Throttle *throttle, Str peer, bool has_failed);
/* A short pause that holds up no other attempt. */
void throttle_pause(Throttle *throttle);

/* The pause after so many failures with no quiet minute between them. */
int64_t throttle_pause_millis(unsigned failures);
