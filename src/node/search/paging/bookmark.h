/* Where a scroll stands in a cluster. One of the nodes that it reads keeps this in its pin, and the
 * node that serves a page reads it first and replaces it last. */
#pragma once
#include "node/transport/transport.h"

typedef struct Bookmark {
    uint64_t pages; /* Delivered so far. */
    Str bytes;
} Bookmark;

bool bookmark_load(Node *node, Str keeper, Str id, Task *task, Arena *arena, Bookmark *bookmark,
                   Error *err);
/* Fails with ERR_VERSION_CONFLICT unless it follows the one that is kept. */
bool bookmark_store(Node *node, Str keeper, Str id, Bookmark bookmark, int64_t keep_alive_millis,
                    Arena *arena, Error *err);

extern const PeerAction bookmark_load_action, bookmark_store_action;
