/* How the latest run of the lifecycles went. Only the leader runs them, so other nodes ask it. */
#pragma once
#include "node/lifecycle/runner.h"
#include "node/transport/transport.h"

/* The result lives in `arena`. */
bool lifecycle_report(Node *node, Arena *arena, LifecycleReport *report, Error *err);

extern const PeerAction lifecycle_report_action;
