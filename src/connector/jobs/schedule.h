/* Turns the schedules of Trawl's own connectors into jobs. A job is committed together with the
 * note that its time has been served, so each time gives one job, whichever node leads. */
#pragma once
#include "node/node.h"

/* Adds the jobs that are due. Returns when the next is, in epoch milliseconds, or INT64_MAX. */
int64_t schedules_serve(Node *node, const ClusterState *state);
