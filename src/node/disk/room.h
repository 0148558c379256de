/* Whether a node's disk may take a shard's files. */
#pragma once
#include "node/node.h"

/* Fails with ERR_DISK_FULL if `bytes` more would pass the high watermark. */
bool disk_check_room(Node *node, int64_t bytes, Arena *scratch, Error *err);
