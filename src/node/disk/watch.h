/* A thread that compares the data folder's disk with the watermarks. It blocks and frees this
 * node's indices (cluster/allocation/flood.h), and tells merges how much to leave free. */
#pragma once
#include "node/node.h"

DiskWatch *disk_watch_start(Node *node);
/* `watch` may be NULL. */
void disk_watch_stop(DiskWatch *watch);
