/* The documents that a connector's syncs could not ingest cleanly, and why. */
#pragma once
#include "base/task.h"
#include "node/node.h"

/* For when the connector is deleted. With or without a CPU slot. */
bool sync_failures_forget(Node *node, Str connector_id, Task *task, Error *err);
