/* A sync's bulks. */
#pragma once
#include "connector/sync/stage/state.h"
#include "node/write/bulk.h"

/* Begins a task for one bulk or a few, which ends when the sync stops. */
void delivery_begin(Sync *sync, Task *task);
/* An item with the target's address and pipeline. */
BulkItem delivery_item(const Sync *sync, WriteAction action, Str id);
/* As bulk_execute, but items that meet overload are sent again after a pause. It fails for an error
 * that is not one document's own; the other outcomes are good even then. Call without a CPU slot.
 */
bool deliver(Sync *sync, BulkItem *items, size_t count, Task *task, Error *err);
/* Whether the item failed through a fault of its own. */
bool delivery_was_refused(const BulkItem *item);
