/* All of a shard's documents, for an index that is built from it on this node. */
#pragma once
#include "node/index/index.h"
#include "node/transport/transport.h"

/* A refreshed view of the copy that is here, or else of the primary, whose segments are then
 * fetched in pieces. Each passes through the file `path`, and takes room on its disk until `arena`,
 * which holds the view, is freed. */
const View *index_borrow_view(Index *index, int number, const char *path, Task *task, Arena *arena,
                              Error *err);

extern const PeerAction lend_view_action;
