/* Writes to primaries on other nodes. */
#pragma once
#include "node/transport/transport.h"
#include "node/write/plan.h"

/* Sends every shard's parcel, runs the plan meanwhile, and sets the fates and the outcomes. */
void forward_and_run(Plan *plan);

/* Writes only to primaries that are here in the very terms that the call names. */
extern const PeerAction write_action;
