/* The first step of a bulk: each document goes through its pipelines. */
#pragma once
#include "node/write/bulk.h"

/* Rewrites items in place. A dropped item is given a stand-in error, so that the later steps leave
 * it alone. */
void run_pipelines(Node *node, Bulk *bulk, Task *task);
/* After those steps: turns the dropped items into noops. */
void settle_dropped(Bulk *bulk);
/* Whether pipe_updated will have a pipeline to run for the item. */
bool result_is_piped(Node *node, const BulkItem *item, Arena *scratch);
/* For an item that `pipes_result`, once its update has made `document`. The new source is in
 * `arena`. */
bool pipe_updated(Node *node, Str index, Document *document, bool *is_dropped, Task *task,
                  Arena *arena, Error *err);
