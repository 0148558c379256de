/* The thread that serves the schedule of snapshots, and clears up after runs that have ended. */
#pragma once
#include "node/node.h"

/* Sets `node->backups`, before any shard opens. */
void backups_create(Node *node);
void backups_start(Node *node);
/* Once the node is stopping: waits for what runs in the background. */
void backups_stop(Node *node);
