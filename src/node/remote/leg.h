/* What a call to another cluster has beyond its Flight: the choice of a gateway, the next one if
 * the call certainly did not run, and the remote's deadline. For node/transport/call.c. */
#pragma once
#include "node/transport/flight.h"

typedef struct RemoteLeg RemoteLeg;

/* Starts `flight`, and may start it again later. `call` is copied. */
RemoteLeg *remote_leg_begin(const PeerCall *call, Flight *flight, Arena *arena);
/* Once the flight has landed. `leg` may be NULL. */
void remote_leg_end(RemoteLeg *leg);

/* These stand in for the flight's own. */
bool remote_leg_is_sending(RemoteLeg *leg);
Frame remote_leg_take_frame(RemoteLeg *leg);
